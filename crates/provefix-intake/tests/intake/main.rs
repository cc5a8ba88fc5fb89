#![allow(clippy::unwrap_used)]

mod properties;
mod sanitizer;
mod sarif;
