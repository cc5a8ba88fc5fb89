//! Runs untrusted commands on throw-away copies of cached checkpoints.
//!
//! A program that uses [`Native`] or [`Local`], a test included, must call [`guest_main`] first.

mod budget;
mod connection;
mod diagnosis;
mod error;
mod executor;
mod folder;
mod guest;
mod local;
mod native;
mod owner;
mod probe;
mod protocol;
mod schedule;
mod store;
mod trial;

pub use budget::Budgeted;
pub use diagnosis::Obstacle;
pub use error::Error;
pub use executor::{Cancel, Executor, WarmRunner};
pub use guest::guest_main;
pub use local::Local;
pub use native::Native;
pub use store::{Store, Survey, Tree};
pub use trial::{Access, Checkpoint, End, Fork, Limits, Outcome, Step, StepOutcome, Trial};
