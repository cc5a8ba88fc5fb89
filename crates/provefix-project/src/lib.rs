//! Detects, installs and tests projects.

mod config;
mod error;
mod git;
pub mod python;
mod snapshot;

pub use config::{Config, PythonConfig};
pub use error::Error;
pub use snapshot::{changed_links, changes_between, snapshot, snapshot_merge_base};

pub type Result<T, E = Error> = std::result::Result<T, E>;
