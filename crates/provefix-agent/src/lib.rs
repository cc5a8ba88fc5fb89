//! Asks a coding agent for a patch. What it answers is untrusted, and is judged elsewhere.

mod agent;
mod assignment;
mod backend;
mod error;
mod group;
pub mod hermes;
mod scratch;
pub mod token;

pub use agent::{Agent, Reply};
pub use assignment::{Assignment, Objection, Remark, Round};
pub use backend::Backend;
pub use error::Error;
pub use group::Group;
pub use scratch::Scratch;
