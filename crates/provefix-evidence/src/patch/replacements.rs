//! A patch as edits to numbered lines, for formats that have no diffs.

use super::hunk::Kind;
use super::{Content, Operation, Patch};

/// Whole lines that give way to others. Lines are numbered as in the file before the patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub path: String,
    pub first_line: u32,
    pub removed: String,
    pub added: String,
}

impl Patch {
    /// For a patch whose line numbers are exact, as those in a run folder are. `None` if edits to UTF-8 text cannot say
    /// all that it does.
    pub fn replacements(&self) -> Option<Vec<Replacement>> {
        let mut replacements = Vec::new();
        for file in &self.files {
            let Content::Text(hunks) = &file.content else { return None };
            if hunks.is_empty() || !matches!(file.operation, Operation::Modify | Operation::Create) {
                return None;
            }
            for hunk in hunks {
                let mut line = hunk.ranges?.0.start + usize::from(hunk.lines.iter().all(|it| it.kind == Kind::Added));
                for run in
                    hunk.lines.chunk_by(|left, right| (left.kind == Kind::Context) == (right.kind == Kind::Context))
                {
                    let text = |kind| {
                        let lines = run.iter().filter(|line| line.kind == kind);
                        String::from_utf8(lines.flat_map(|line| &line.bytes).copied().collect()).ok()
                    };
                    if run[0].kind != Kind::Context {
                        let (removed, added) = (text(Kind::Removed)?, text(Kind::Added)?);
                        let first_line = line.try_into().ok()?;
                        replacements.push(Replacement { path: file.names.new.clone(), first_line, removed, added });
                    }
                    line += run.iter().filter(|line| line.kind != Kind::Added).count();
                }
            }
        }
        Some(replacements)
    }
}
