//! Proposers, and the search for a candidate that the gates verify.

mod backport;
mod proposer;
mod search;
mod upgrade;

pub use backport::Backport;
pub use proposer::{Brief, Proposal, Proposer};
pub use search::{Search, search};
pub use upgrade::Upgrade;
