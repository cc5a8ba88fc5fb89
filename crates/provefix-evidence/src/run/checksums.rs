//! `SHA256SUMS`, in the format of `sha256sum`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::layout::{CHECKSUMS, OBJECTS};
use crate::path::folders_above;
use crate::{Error, Result, Sha256};

/// What is in a run folder now. Links are never followed.
pub(super) struct Inventory {
    /// Every regular file but the checksums.
    pub files: BTreeMap<String, Sha256>,
    /// Links, devices and empty folders, which no run has.
    pub strangers: BTreeSet<String>,
}

impl Inventory {
    pub fn of(run_dir: &Path) -> Result<Self> {
        let mut inventory = Self { files: BTreeMap::new(), strangers: BTreeSet::new() };
        for entry in WalkDir::new(run_dir).min_depth(1) {
            let entry = entry.map_err(|error| Error::io("read", run_dir)(error.into()))?;
            let name = entry.path().strip_prefix(run_dir).unwrap_or(entry.path());
            match name.to_str() {
                Some(OBJECTS) if entry.file_type().is_dir() => {}
                Some(CHECKSUMS) if entry.file_type().is_file() => {}
                Some(name) if entry.file_type().is_file() => {
                    let hash = fs::File::open(entry.path()).and_then(Sha256::of_reader);
                    inventory.files.insert(name.to_owned(), hash.map_err(Error::io("read", entry.path()))?);
                    for folder in folders_above(name) {
                        inventory.strangers.remove(folder);
                    }
                }
                _ => {
                    inventory.strangers.insert(name.to_string_lossy().into_owned());
                }
            }
        }
        Ok(inventory)
    }

    pub fn checksums(&self) -> String {
        self.files.iter().map(|(name, hash)| line(name, hash)).collect()
    }

    /// How the folder differs from these checksums. It is empty only when they are the same to the byte.
    pub fn differences(&self, checksums: &[u8]) -> Vec<String> {
        let mut problems = Vec::new();
        let mut listed = BTreeMap::new();
        for (index, text) in String::from_utf8_lossy(checksums).split_inclusive('\n').enumerate() {
            match read_line(text) {
                Some((name, hash)) => drop(listed.insert(name, hash)),
                None => problems.push(format!("{CHECKSUMS}: line {} is damaged", index + 1)),
            }
        }
        for (name, hash) in &self.files {
            match listed.remove(&escape(name)) {
                None => problems.push(format!("{name} is not listed in {CHECKSUMS}")),
                Some(stated) if stated != *hash => {
                    problems.push(format!("{name} differs from its hash in {CHECKSUMS}"))
                }
                Some(_) => {}
            }
        }
        problems.extend(listed.keys().map(|name| format!("{name} is listed in {CHECKSUMS}, but is missing")));
        if problems.is_empty() && checksums != self.checksums().as_bytes() {
            problems.push(format!("{CHECKSUMS} was altered"));
        }
        problems
    }
}

fn escape(name: &str) -> String {
    name.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r")
}

fn line(name: &str, hash: &Sha256) -> String {
    let escaped = escape(name);
    format!("{}{hash}  {escaped}\n", if escaped == name { "" } else { "\\" })
}

/// The name stays escaped.
fn read_line(text: &str) -> Option<(String, Sha256)> {
    let (hash, name) = text.strip_suffix('\n')?.trim_start_matches('\\').split_once("  ")?;
    Some((name.to_owned(), Sha256::try_from(hash.to_owned()).ok()?))
}
