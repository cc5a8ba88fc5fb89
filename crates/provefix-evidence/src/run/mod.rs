//! The run folder: written as a run goes, sealed at its end, and checked later.

mod check;
mod checksums;
mod documents;
pub mod layout;
mod ledger;
mod store;
pub(crate) mod support;

pub use check::{Checked, StoredRun, check, read_object};
pub use documents::{Excerpt, Origin, Record};
pub use ledger::Event;
pub use store::Run;
