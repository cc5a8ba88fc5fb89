//! Runs untrusted commands on throw-away copies of cached checkpoints.

mod error;
mod executor;
mod trial;

pub use error::Error;
pub use executor::{Cancel, Executor, WarmRunner};
pub use trial::{Access, Checkpoint, End, Fork, Limits, Outcome, Step, StepOutcome, Trial};
