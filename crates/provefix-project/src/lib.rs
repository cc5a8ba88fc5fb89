//! Detects, installs and tests projects.

mod config;
mod dependencies;
mod error;
mod git;
mod plan;
mod project;
pub mod python;
mod results;
mod snapshot;
mod test_folder;

pub use config::{Config, PythonConfig};
pub use dependencies::{Concern, Dependencies, Exposure, Reinstalled, Remark, Standing, Upgraded};
pub use error::Error;
pub use plan::{Plan, Start, Stop, Swap, Watch};
pub use project::{Layout, Project, Role, detect_layout, prepare};
pub use results::{
    Call, CallResult, Ending, Failure, FailureKind, Frame, Input, Observed, Raised, TestResult, TestRun,
};
pub use snapshot::{changed_links, changes_between, snapshot, snapshot_merge_base};
pub use test_folder::test_folder;

pub type Result<T, E = Error> = std::result::Result<T, E>;
