//! Takes a job from its request to its run folder. Every interface of provefix calls this crate.

mod agent;
mod batch;
mod dataset;
mod doctor;
mod error;
mod home;
mod inputs;
mod job;
mod measure;
mod models;
mod preset;
mod reproduce;
mod reproducer;
mod request;
mod rerun;
mod research;
mod verify;
mod workspace;

pub use agent::{agent_token_file, context};
pub use batch::{Batch, fix};
pub use dataset::{Dataset, export_dataset, tuner};
pub use doctor::{Diagnosis, doctor};
pub use error::Error;
pub use job::{Finished, Observer};
pub use measure::{Measured, measure};
pub use models::ModelChoice;
pub use preset::Preset;
pub use provefix_verify::{ALLOWANCES, Showing};
pub use reproduce::reproduce;
pub use request::{PatchSource, Request, TestFile};
pub use rerun::rerun;
pub use verify::verify;
