//! Proposers, and the search for a candidate that the gates verify.

mod advisory;
mod agent;
mod backport;
mod dataset;
mod go;
mod javascript;
mod model;
mod proposer;
mod python;
mod rules;
mod scope;
mod search;
mod triage;
mod upgrade;

pub use advisory::{judge_advised, repair_advised};
pub use agent::ask_agent;
pub use backport::Backport;
pub use dataset::{Examples, Lessons};
pub use model::search_with_models;
pub use proposer::{Brief, Proposal, Proposer};
pub use rules::{judge_with_own_test, repair};
pub use scope::suspects;
pub use search::{Search, search, turn_down};
pub use triage::{Tried, aims, try_to_show};
pub use upgrade::Upgrade;
