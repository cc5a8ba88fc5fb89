#![allow(clippy::unwrap_used)]

mod advisory;
mod properties;
mod sanitizer;
mod sarif;
