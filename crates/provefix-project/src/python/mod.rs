//! Python projects.

mod django;
mod imports;
pub(crate) mod layout;
mod patched;
pub(crate) mod pytest;
mod report;
pub(crate) mod script;
pub mod setup;
