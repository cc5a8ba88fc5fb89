use provefix_sandbox::Tree;
use regex::Regex;

use super::manifest::{Manifest, read_text};
use crate::Result;

/// The oldest Python that a project says it supports: by its declared range, else by its classifiers, else 3.8.
pub fn oldest_python(tree: &Tree) -> Result<Vec<u64>> {
    let versions = |pattern: &str, text: &str| -> Vec<Vec<u64>> {
        let pattern = Regex::new(pattern).expect("the pattern is valid");
        pattern.captures_iter(text).map(|found| found[1].split('.').flat_map(str::parse).collect()).collect()
    };
    let range = Manifest::read(tree)?.requires_python().unwrap_or_default();
    let declared = versions(r"(?:>=?|~=|==)\s*(\d+(?:\.\d+)*)", &range).into_iter().max();
    let mut classified = Vec::new();
    for path in ["pyproject.toml", "setup.cfg", "setup.py"] {
        classified.extend(versions(r"Language :: Python :: (2|\d\.\d+)\b", &read_text(tree, path)?));
    }
    Ok(declared.or(classified.into_iter().min()).unwrap_or_else(|| vec![3, 8]))
}
