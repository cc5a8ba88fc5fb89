//! Finds the files of a patch among mail headers, Markdown and prose.

use super::binary::BinaryHunk;
use super::header::Header;
use super::hunk::Hunk;
use super::line::{self, BYTE_ORDER_MARK, Cursor};
use super::{Content, FilePatch, Patch, SIZE_LIMIT};
use crate::{Error, Result};

impl Patch {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > SIZE_LIMIT {
            return Err(Error::PatchTooLarge);
        }
        let lines = line::split(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes));
        let mut cursor = Cursor { lines, position: 0 };
        let mut files: Vec<FilePatch> = Vec::new();
        let mut commit = 0;
        while cursor.peek(0).is_some() {
            if cursor.sees(0, "diff --git ") || cursor.sees_file_names(0) {
                files.push(read_file(&mut cursor, commit)?);
            } else if cursor.sees_commit(0) {
                commit += 1;
                skip_message(&mut cursor);
            } else {
                refuse_lost_change(&cursor, files.last().map(|file| file.names.new.as_str()))?;
                unindent_fence(&mut cursor);
                cursor.position += 1;
            }
        }
        if files.is_empty() { Err(Error::EmptyPatch) } else { Ok(Self { files }) }
    }
}

fn read_file(cursor: &mut Cursor<'_>, commit: usize) -> Result<FilePatch> {
    let header = Header::read(cursor);
    let names = header.names(cursor)?;
    let content = if cursor.take("GIT binary patch").is_some() {
        Content::Binary(BinaryHunk::read(cursor, &names.new, header.object_ids.clone())?)
    } else {
        let mut hunks = Vec::new();
        while cursor.sees(0, "@@") {
            hunks.push(Hunk::read(cursor, &names.new, hunks.len() + 1)?);
        }
        if hunks.is_empty() && !header.stands_alone() {
            refuse_lost_change(cursor, None)?;
            return Err(cursor.malformed(Some(&names.new), "a hunk should start here"));
        }
        Content::Text(hunks)
    };
    let operation = header.operation(&content);
    Ok(FilePatch { commit, names, operation, executable: header.executable(), content })
}

/// A commit message may quote a hunk, which is no part of the change.
fn skip_message(cursor: &mut Cursor<'_>) {
    cursor.position += 1;
    while cursor.peek(0).is_some_and(|line| line != b"---")
        && !(cursor.sees(0, "diff --") || cursor.sees_file_names(0) || cursor.sees_commit(0))
    {
        cursor.position += 1;
    }
}

/// Lines between files are skipped, unless one tells of a change that would be lost.
fn refuse_lost_change(cursor: &Cursor<'_>, last_path: Option<&str>) -> Result<()> {
    let line = String::from_utf8_lossy(cursor.peek(0).unwrap_or_default());
    let differing = |start| line.strip_prefix(start).and_then(|rest: &str| rest.strip_suffix(" differ"));
    if differing("Binary files ").is_some() {
        Err(Error::BinaryWithoutContent { notice: line.to_string() })
    } else if let Some(paths) = differing("Symbolic links ") {
        let path = paths.rsplit(" and ").next().unwrap_or(paths).to_owned();
        Err(Error::NotAFile { path, kind: "symbolic link" })
    } else if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
        Err(cursor.malformed(None, "the combined diff of a merge cannot be applied"))
    } else if line.starts_with("@@ ") {
        Err(cursor.malformed(last_path, "this hunk follows neither a file's names nor another hunk"))
    } else {
        Ok(())
    }
}

/// A fenced diff inside a Markdown list is indented as a whole.
fn unindent_fence(cursor: &mut Cursor<'_>) {
    let line = cursor.peek(0).unwrap_or_default();
    let (indent, fence) = line.split_at(line.len() - line.trim_ascii_start().len());
    let is_fence = |line: &[u8]| line.starts_with(b"```") || line.starts_with(b"~~~");
    let first = cursor.peek(1).and_then(|line| line.strip_prefix(indent)).unwrap_or_default();
    if indent.is_empty() || !is_fence(fence) || !(first.starts_with(b"diff ") || first.starts_with(b"--- ")) {
        return;
    }
    for line in &mut cursor.lines[cursor.position + 1..] {
        *line = line.strip_prefix(indent).unwrap_or(line);
        if is_fence(line) {
            break;
        }
    }
}
