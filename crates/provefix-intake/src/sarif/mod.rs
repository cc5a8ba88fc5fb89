//! SARIF 2.1.0, read leniently and written strictly.

mod format;
mod read;
mod rule;
mod uri;
mod write;

pub use read::Scan;
pub use write::{Entry, write};
