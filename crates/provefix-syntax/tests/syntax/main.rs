#![allow(clippy::unwrap_used)]

mod abilities;
mod c;
mod javascript;
mod meaning;
mod programs;
mod properties;
mod weakening;
