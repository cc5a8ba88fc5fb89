//! The answers that a lookup got, kept by the id. A cache that cannot be used is as good as an empty one.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use provefix_evidence::Sha256;

use crate::Sources;

const FRESH_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Kept(PathBuf);

impl Kept {
    /// The addresses are part of the name, so that one service's answer never stands for another's.
    pub fn new(folder: &Path, sources: &Sources, id: &str) -> Self {
        let addresses = [&sources.osv, &sources.github, &sources.nvd].map(|service| service.address());
        Self(folder.join(format!("{}.json", Sha256::of_parts(addresses.into_iter().chain([id])))))
    }

    pub fn is_fresh(&self) -> bool {
        let age = fs::metadata(&self.0).and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        age.is_some_and(|age| age < FRESH_FOR)
    }

    pub fn documents(&self) -> Vec<String> {
        fs::read(&self.0).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn keep(&self, documents: &[String]) {
        let write = || {
            let folder = self.0.parent()?;
            fs::create_dir_all(folder).ok()?;
            let file = tempfile::NamedTempFile::new_in(folder).ok()?;
            fs::write(&file, serde_json::to_vec(documents).ok()?).ok()?;
            file.persist(&self.0).ok()
        };
        write();
    }
}
