//! Works out what a patch does to a tree, without writing to it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};

use super::hunk::Hunk;
use super::splice::splice;
use super::{Content, FilePatch, Operation, Patch, SIZE_LIMIT, strip};
use crate::path::folders_above;
use crate::{ChangeSet, Edits, Error, File, FileChange, Result};

impl Patch {
    /// `read` gives the file at a safe relative path, or `None` where there is none.
    pub fn apply(&self, read: &dyn Fn(&str) -> io::Result<Option<File>>) -> Result<ChangeSet> {
        let level = strip::level(&self.files, &|path| matches!(read(path), Ok(Some(_))));
        let mut tree =
            Tree { read, changes: BTreeMap::new(), before_commit: Edits::new(), folders: BTreeSet::new(), growth: 0 };
        for commit in self.files.chunk_by(|left, right| left.commit == right.commit) {
            tree.before_commit.clear();
            for file in commit {
                tree.apply(file, level)?;
            }
        }
        tree.refuse_folder_clashes()?;
        let changes: ChangeSet = tree.changes.into_values().collect();
        if changes.is_empty() { Err(Error::EmptyPatch) } else { Ok(changes) }
    }
}

/// The tree with the changes so far.
struct Tree<'a> {
    read: &'a dyn Fn(&str) -> io::Result<Option<File>>,
    changes: BTreeMap<String, FileChange>,
    /// The files that this commit has changed, as they were before it. A copy starts from those.
    before_commit: Edits,
    /// Paths that turned out to be folders.
    folders: BTreeSet<String>,
    growth: isize,
}

impl Tree<'_> {
    fn apply(&mut self, file: &FilePatch, level: usize) -> Result<()> {
        let (from, to) = self.paths(file, level)?;
        let before_commit =
            self.before_commit.get(&from).cloned().flatten().filter(|_| file.operation == Operation::Copy);
        let source = match (file.operation, before_commit.or(self.get(&from)?)) {
            (Operation::Create, _) => File::new([]),
            (_, Some(source)) => source,
            (Operation::Modify, None) if file.content.starts_from_nothing() => File::new([]),
            (Operation::Rename, None) if self.get(&to)?.is_some() => {
                return Err(mismatch(from, "it has its new name, so the patch looks already applied"));
            }
            (_, None) => return Err(mismatch(from, "there is no such file")),
        };
        let bytes = match &file.content {
            Content::Text(hunks) => splice(&from, &source.bytes, hunks)?,
            Content::Binary(hunk) => hunk.apply(&from, &source.bytes)?,
        };
        match file.operation {
            Operation::Delete if bytes.is_empty() => return self.set(from, None),
            Operation::Delete => return Err(mismatch(from, "it holds more than the lines that the patch deletes")),
            Operation::Rename => self.set(from, None)?,
            Operation::Modify | Operation::Create | Operation::Copy => {}
        }
        match self.get(&to)?.filter(|_| file.operation != Operation::Modify) {
            Some(present) if present.bytes == bytes => {
                Err(mismatch(to, "it exists, and the patch looks already applied"))
            }
            Some(_) => Err(mismatch(to, "the patch creates it, but it exists")),
            None => self.set(to, Some(File { bytes, executable: file.executable.unwrap_or(source.executable) })),
        }
    }

    /// Two names mean one file unless git says otherwise, as in `diff -u parser.py.orig parser.py`.
    fn paths(&mut self, file: &FilePatch, level: usize) -> Result<(String, String)> {
        let (old, new) = file.names.stripped(level)?;
        let path = match file.operation {
            Operation::Rename | Operation::Copy => return Ok((old, new)),
            Operation::Delete => old,
            Operation::Modify if self.get(&old)?.is_some() && (old.len() < new.len() || self.get(&new)?.is_none()) => {
                old
            }
            Operation::Modify | Operation::Create => new,
        };
        Ok((path.clone(), path))
    }

    fn get(&mut self, path: &str) -> Result<Option<File>> {
        if let Some(change) = self.changes.get(path) {
            return Ok(change.after.clone());
        }
        match (self.read)(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(error) if error.kind() == ErrorKind::IsADirectory => {
                self.folders.insert(path.to_owned());
                Ok(None)
            }
            result => result.map_err(Error::io("read", path)),
        }
    }

    fn set(&mut self, path: String, after: Option<File>) -> Result<()> {
        let previous = self.get(&path)?;
        let size = |file: &Option<File>| file.as_ref().map_or(0, |file| file.bytes.len() as isize);
        // Copies and compressed data let a small patch ask for any amount of memory.
        self.growth += size(&after) - size(&previous);
        if self.growth > SIZE_LIMIT as isize {
            return Err(Error::PatchTooLarge);
        }
        self.before_commit.entry(path.clone()).or_insert_with(|| previous.clone());
        self.changes.entry(path.clone()).or_insert(FileChange { path, before: previous, after: None }).after = after;
        Ok(())
    }

    fn refuse_folder_clashes(&self) -> Result<()> {
        let is_file = |path: &str| match self.changes.get(path) {
            Some(change) => change.after.is_some(),
            None => matches!((self.read)(path), Ok(Some(_))),
        };
        for FileChange { path, .. } in
            self.changes.values().filter(|change| change.before.is_none() && change.after.is_some())
        {
            if folders_above(path).any(is_file) {
                return Err(mismatch(path.clone(), "a file has the name of one of its folders"));
            }
            let is_inside = |other: &String| folders_above(other).any(|folder| folder == path);
            if self.folders.contains(path) && !self.changes.keys().any(is_inside) {
                return Err(mismatch(path.clone(), "it is a folder"));
            }
        }
        Ok(())
    }
}

impl Content {
    fn starts_from_nothing(&self) -> bool {
        matches!(self, Self::Text(hunks) if !hunks.is_empty() && hunks.iter().all(Hunk::starts_from_nothing))
    }
}

fn mismatch(path: String, problem: &'static str) -> Error {
    Error::FileMismatch { path, problem }
}
