use serde::Serialize;
use similar::{Algorithm, DiffOp, DiffTag};

use super::quote::quote;
use super::{binary, line};
use crate::{ChangeSet, File, FileChange};

const CONTEXT_LINES: usize = 3;

impl ChangeSet {
    /// A git-style diff that depends on nothing but the changes.
    pub fn to_patch(&self) -> Vec<u8> {
        self.files().iter().flat_map(file_patch).collect()
    }
}

/// The size of a change to a text file.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct LineCounts {
    pub hunks: usize,
    pub added: usize,
    pub removed: usize,
}

impl LineCounts {
    /// `None` for a binary file.
    pub fn of(change: &FileChange) -> Option<Self> {
        let hunks = TextDiff::of(change)?.hunks;
        let changed = || hunks.iter().flatten().filter(|operation| operation.tag() != DiffTag::Equal);
        Some(Self {
            hunks: hunks.len(),
            added: changed().map(|operation| operation.new_range().len()).sum(),
            removed: changed().map(|operation| operation.old_range().len()).sum(),
        })
    }
}

fn file_patch(change: &FileChange) -> Vec<u8> {
    let (old_name, new_name) = (quote(&format!("a/{}", change.path)), quote(&format!("b/{}", change.path)));
    let mode = |file: &File| if file.executable { "100755" } else { "100644" };
    let modes = match (change.before.as_ref().map(mode), change.after.as_ref().map(mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let mut patch = format!("diff --git {old_name} {new_name}\n{modes}").into_bytes();
    let (old, new) = (bytes(&change.before), bytes(&change.after));
    if old.unwrap_or_default() == new.unwrap_or_default() {
        return patch;
    }
    match TextDiff::of(change) {
        None => patch.extend(binary::write(old, new)),
        Some(diff) => {
            let old_name = if old.is_some() { &old_name } else { "/dev/null" };
            let new_name = if new.is_some() { &new_name } else { "/dev/null" };
            patch.extend(format!("--- {old_name}\n+++ {new_name}\n").bytes());
            diff.hunks.iter().for_each(|hunk| diff.write_hunk(hunk, &mut patch));
        }
    }
    patch
}

fn bytes(file: &Option<File>) -> Option<&[u8]> {
    file.as_ref().map(|file| file.bytes.as_slice())
}

/// Lines end at LF alone, as they do for git. The text diff of `similar` would end one at a lone CR too.
struct TextDiff<'a> {
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    hunks: Vec<Vec<DiffOp>>,
}

impl<'a> TextDiff<'a> {
    fn of(change: &'a FileChange) -> Option<Self> {
        let [old, new] = [&change.before, &change.after].map(|file| bytes(file).unwrap_or_default());
        if old.contains(&0) || new.contains(&0) {
            return None;
        }
        let (old, new) = (line::split(old), line::split(new));
        let hunks = similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES);
        Some(Self { old, new, hunks })
    }

    fn write_hunk(&self, hunk: &[DiffOp], patch: &mut Vec<u8>) {
        // A hunk starts with context or at the top. Only for context are the indices of both sides reliable.
        let (old_start, new_start) = match hunk.first() {
            Some(DiffOp::Equal { old_index, new_index, .. }) => (*old_index, *new_index),
            _ => (0, 0),
        };
        let old = range(old_start, hunk.iter().map(|operation| operation.old_range().len()).sum());
        let new = range(new_start, hunk.iter().map(|operation| operation.new_range().len()).sum());
        patch.extend(format!("@@ -{old} +{new} @@\n").bytes());
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&self.old, &self.new)) {
            patch.extend(change.tag().to_string().bytes());
            patch.extend(change.value());
            if !change.value().ends_with(b"\n") {
                patch.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
}

fn range(start: usize, count: usize) -> String {
    match count {
        0 => format!("{start},0"),
        1 => format!("{}", start + 1),
        _ => format!("{},{count}", start + 1),
    }
}
