use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

impl File {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }

    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(&self.bytes).ok()
    }
}

/// Files to write (`Some`) or remove (`None`), by relative path with forward slashes.
pub type Edits = BTreeMap<String, Option<File>>;

/// One file before and after. A rename is a removal and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub before: Option<File>,
    pub after: Option<File>,
}

/// What a patch does to a tree, sorted by path. No file in it is unchanged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangeSet(Vec<FileChange>);

impl ChangeSet {
    pub fn files(&self) -> &[FileChange] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn edits(&self) -> Edits {
        self.0.iter().map(|change| (change.path.clone(), change.after.clone())).collect()
    }
}

impl FromIterator<FileChange> for ChangeSet {
    fn from_iter<I: IntoIterator<Item = FileChange>>(changes: I) -> Self {
        let mut changes: Vec<_> = changes.into_iter().filter(|change| change.before != change.after).collect();
        changes.sort_by(|left, right| left.path.cmp(&right.path));
        Self(changes)
    }
}

/// A fix and its regression test.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Who made it: `user`, or the name of a proposer.
    pub proposer: String,
    pub fix: ChangeSet,
    /// Test files and their data, whether given apart or carried by the patch.
    pub tests: ChangeSet,
    /// What the proposer wants a reviewer to know, such as the changes that a backport left out.
    pub notes: Vec<String>,
}
