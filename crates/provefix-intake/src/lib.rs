//! Reads findings from scanners, sanitizers and advisories.

mod advisory;
mod context;
mod error;
mod export;
mod files;
mod findings;
mod identity;
mod ingest;
mod repository;
pub mod sanitizer;
pub mod sarif;

pub use advisory::{Records, requirements};
pub use context::{Context, Passage, context, write_context};
pub use error::{Error, Result};
pub use export::{Exported, export_sarif, intact_run};
pub use findings::{Findings, LeftOut, read_findings};
pub use identity::new_findings;
pub use ingest::{Circumstances, Ingested, Written, bundled_reproducer, ingest_sanitizer, ingest_sarif, read_evidence};
pub use repository::Repository;

/// For the patterns in this crate's own source.
fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("the pattern is valid")
}
