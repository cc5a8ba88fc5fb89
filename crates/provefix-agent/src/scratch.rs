//! A private temporary folder with a copy of a tree, for an agent to work in.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use provefix_evidence::{ChangeSet, File, FileChange};
use provefix_project::{changes_between, snapshot_copy};
use provefix_sandbox::{Store, Tree};
use tempfile::TempDir;

use crate::Error;

/// Files by which a folder is known as a build's.
const BUILD_MARKS: [&str; 3] = ["CMakeCache.txt", "build.ninja", "SOURCES.txt"];
const COMPILED: [&[u8]; 2] = [b"\x7fELF", b"!<arch>\n"];

/// Removed when dropped.
pub struct Scratch {
    folder: TempDir,
    tree: Tree,
}

impl Scratch {
    pub fn private_folder() -> Result<TempDir, Error> {
        let folder = tempfile::Builder::new().prefix("provefix-").permissions(Permissions::from_mode(0o700)).tempdir();
        folder.map_err(Error::io(&std::env::temp_dir()))
    }

    pub fn of(tree: &Tree) -> Result<Self, Error> {
        let scratch = Self { folder: Self::private_folder()?, tree: tree.clone() };
        let workspace = scratch.workspace();
        let copy = || {
            fs::create_dir(&workspace)?;
            scratch.files().try_for_each(|file| file.and_then(|(path, file)| write(&workspace.join(path), &file)))
        };
        copy().map_err(Error::io(&workspace))?;
        Ok(scratch)
    }

    /// As they were copied. Links are left out, since one could lead to any file of this machine.
    pub(crate) fn files(&self) -> impl Iterator<Item = io::Result<(&str, File)>> {
        let paths = self.tree.paths().filter(|path| !self.tree.is_link(path));
        paths.map(|path| Ok((path, self.tree.read(path)?.ok_or(io::ErrorKind::NotFound)?)))
    }

    pub fn workspace(&self) -> PathBuf {
        self.beside("workspace")
    }

    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// What has changed in the workspace, apart from what a build leaves behind.
    pub(crate) fn edits(&self) -> Result<ChangeSet, Error> {
        let edited = snapshot_copy(&Store::open(&self.beside("store"))?, &self.workspace(), &self.tree)?;
        let is_build_folder = |folder: &Path| {
            let is_new = |path: String| edited.contains(&path) && !self.tree.contains(&path);
            BUILD_MARKS.iter().any(|mark| is_new(format!("{}/{mark}", folder.display())))
        };
        let is_built = |change: &FileChange| {
            let is_compiled = |file: &File| COMPILED.iter().any(|start| file.bytes.starts_with(start));
            change.before.is_none()
                && (change.after.as_ref().is_some_and(is_compiled)
                    || Path::new(&change.path).ancestors().any(is_build_folder))
        };
        Ok(changes_between(&self.tree, &edited)?.files().iter().filter(|change| !is_built(change)).cloned().collect())
    }
}

fn write(path: &Path, file: &File) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mode = if file.executable { 0o755 } else { 0o644 };
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(&file.bytes)
}
