//! Proposers, and the search for a candidate that the gates verify.

mod backport;
mod proposer;
mod search;

pub use backport::Backport;
pub use proposer::{Brief, Proposal, Proposer};
pub use search::{Search, search};
