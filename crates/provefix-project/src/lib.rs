//! Detects, installs and tests projects.

mod analysers;
pub mod archive;
pub mod c;
mod command;
mod compiled;
mod config;
mod dependencies;
mod error;
mod functions;
pub mod git;
mod go;
mod harness;
mod host;
mod language;
pub mod node;
mod other;
mod paths;
mod plan;
mod project;
pub mod python;
mod release;
mod results;
mod rust;
mod scope;
mod script;
mod snapshot;
mod surroundings;
mod test_folder;

pub use analysers::{Analyser, alerts};
pub use config::{AgentConfig, Application, CConfig, Command, Config, GateCommands, PythonConfig, Route};
pub use dependencies::{Concern, Dependencies, Exposure, Reinstalled, Remark, Standing, Upgraded};
pub use error::Error;
pub use functions::Functions;
pub use harness::{Fuzzed, Fuzzing, Harness, REPRODUCER, Response, Sample, Screening, is_reproducer, reproducer_path};
pub use language::{Language, detect_layout, download_release, prepare};
pub use plan::{Plan, Start, Stop, Swap, Watch};
pub use project::{Layout, Project, Role};
pub use results::{
    Call, CallResult, Ending, Failure, FailureKind, Form, Frame, Input, Observed, Raised, TestResult, TestRun,
};
pub use scope::{Reach, Scope, covers};
pub use script::{Script, Symptom};
pub use snapshot::{
    changed_links, changes_between, snapshot, snapshot_commit, snapshot_copy, snapshot_merge_base, snapshot_release,
};
pub use surroundings::Surroundings;
pub use test_folder::test_folder;

pub type Result<T, E = Error> = std::result::Result<T, E>;
