//! Python projects.

pub(crate) mod layout;
pub(crate) mod pytest;
mod report;
pub mod setup;
