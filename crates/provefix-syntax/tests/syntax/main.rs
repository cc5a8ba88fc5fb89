#![allow(clippy::unwrap_used)]

mod abilities;
mod meaning;
mod programs;
mod properties;
mod weakening;
