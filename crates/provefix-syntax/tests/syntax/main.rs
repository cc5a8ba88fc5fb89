#![allow(clippy::unwrap_used)]

mod abilities;
mod c;
mod meaning;
mod programs;
mod properties;
mod weakening;
