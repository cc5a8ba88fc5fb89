//! Reads findings from scanners, sanitizers and advisories.

mod identity;
mod repository;
pub mod sanitizer;

pub use identity::new_findings;
pub use repository::Repository;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// For the patterns in this crate's own source.
fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("the pattern is valid")
}
