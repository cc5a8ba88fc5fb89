//! Takes a job from its request to its run folder. Every interface of provefix calls this crate.

mod batch;
mod doctor;
mod error;
mod home;
mod inputs;
mod job;
mod preset;
mod reproducer;
mod request;
mod rerun;
mod research;
mod verify;
mod workspace;

pub use batch::{Batch, fix};
pub use doctor::{Diagnosis, doctor};
pub use error::Error;
pub use job::{Finished, Observer};
pub use preset::Preset;
pub use provefix_verify::ALLOWANCES;
pub use request::{PatchSource, Request, TestFile};
pub use rerun::rerun;
pub use verify::verify;
