#![allow(clippy::unwrap_used)]

mod abilities;
mod c;
mod compiled;
mod javascript;
mod meaning;
mod programs;
mod properties;
mod weakening;
