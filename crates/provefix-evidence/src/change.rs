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

impl FileChange {
    /// Where a line of the old text is in the new one. A changed line is taken to be in what replaced it.
    pub fn moved(&self, line: u32) -> u32 {
        let [before, after] = [&self.before, &self.after]
            .map(|file| Vec::from_iter(file.iter().flat_map(|file| file.bytes.split(|byte| *byte == b'\n'))));
        let index = line.saturating_sub(1) as usize;
        let steps = similar::capture_diff_slices(similar::Algorithm::Myers, &before, &after);
        steps.iter().find(|step| step.old_range().contains(&index)).map_or(line, |step| {
            let (old, new) = (step.old_range(), step.new_range());
            // Helpers and imports go in before the code that uses them, so count from the end.
            new.end.saturating_sub(old.end - index).max(new.start) as u32 + 1
        })
    }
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

    /// These changes and then `later` ones, as one.
    pub fn then(&self, later: &Self) -> Self {
        let mut changes: BTreeMap<&String, FileChange> = BTreeMap::new();
        for change in self.0.iter().chain(&later.0) {
            changes.entry(&change.path).or_insert_with(|| change.clone()).after = change.after.clone();
        }
        changes.into_values().collect()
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

impl Candidate {
    /// One that fixes nothing.
    pub fn of_tests(tests: ChangeSet) -> Self {
        Self { proposer: "none".to_owned(), fix: ChangeSet::default(), tests, notes: Vec::new() }
    }
}
