//! From an advisory's id to a finding with its brief: the user's own copies first, then OSV, GitHub, NVD and the web.

mod cache;
mod databases;
mod dump;
mod error;
mod researcher;
mod sources;
mod web;

pub use error::Error;
pub use researcher::{Researched, Researcher};
pub use sources::{Addresses, Sources};
