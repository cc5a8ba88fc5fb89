//! Writes a change to the user's own tree: all of it, or none.

use std::fs::{self, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::path::folders_above;
use crate::{ChangeSet, Error, File, FileChange, Result, relative_path};

impl ChangeSet {
    /// Refuses, with nothing written, unless every file is still as it was before the change.
    pub fn apply_to(&self, dir: &Path) -> Result<()> {
        let present = self.files().iter().map(|change| unchanged(dir, change)).collect::<Result<Vec<_>>>()?;
        // Inside the tree, so that files move in and out by renaming.
        let staging =
            tempfile::Builder::new().prefix(".provefix-").tempdir_in(dir).map_err(Error::io("write to", dir))?;
        for (index, (change, metadata)) in self.files().iter().zip(&present).enumerate() {
            if let Some(after) = &change.after {
                let staged = staging.path().join(index.to_string());
                stage(&staged, after, metadata.as_ref()).map_err(Error::io("write", &change.path))?;
            }
        }
        let mut journal = Journal::default();
        let Err(error) = self.swap(dir, staging.path(), &mut journal) else { return Ok(()) };
        match journal.undo() {
            Ok(()) => Err(error),
            Err(_) => Err(Error::NotRestored { originals: staging.keep().join(ORIGINALS), source: Box::new(error) }),
        }
    }

    /// All old files leave before a new one enters, since a file may take the place of a folder.
    fn swap(&self, dir: &Path, staging: &Path, journal: &mut Journal) -> Result<()> {
        for FileChange { path, .. } in self.files().iter().filter(|change| change.before.is_some()) {
            let original = staging.join(ORIGINALS).join(path);
            journal.rename(&dir.join(path), &original).map_err(Error::io("replace", path))?;
        }
        for (index, FileChange { path, after, .. }) in self.files().iter().enumerate() {
            if after.is_some() {
                let target = dir.join(path);
                let entered =
                    journal.clear(&target).and_then(|()| journal.rename(&staging.join(index.to_string()), &target));
                entered.map_err(Error::io("write", path))?;
            }
        }
        // As git does, drop the folders that were emptied. One that still holds something stays.
        for change in self.files().iter().filter(|change| change.after.is_none()) {
            let _ = folders_above(&change.path).rev().try_for_each(|folder| fs::remove_dir(dir.join(folder)));
        }
        Ok(())
    }
}

const ORIGINALS: &str = "originals";

/// The metadata of the file that the change replaces, once it is shown to be the expected one.
fn unchanged(dir: &Path, change: &FileChange) -> Result<Option<Metadata>> {
    let path = relative_path(&change.path)?;
    let mut metadata = None;
    for part in folders_above(&path).chain([path.as_str()]) {
        metadata = match fs::symlink_metadata(dir.join(part)) {
            Ok(found) if found.is_symlink() => return Err(Error::ThroughSymlink { path: part.to_owned() }),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            result => Some(result.map_err(Error::io("read", part))?),
        };
    }
    let metadata = metadata.filter(|metadata| !metadata.is_dir());
    let same = match (&metadata, &change.before) {
        (Some(metadata), Some(before)) => {
            metadata.is_file()
                && is_executable(metadata) == before.executable
                && fs::read(dir.join(&path)).map_err(Error::io("read", &path))? == before.bytes
        }
        (metadata, before) => metadata.is_none() && before.is_none(),
    };
    if same { Ok(metadata) } else { Err(Error::ChangedSince { path }) }
}

fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

fn stage(path: &Path, file: &File, replaced: Option<&Metadata>) -> io::Result<()> {
    let mode = if file.executable { 0o777 } else { 0o666 };
    let mut staged = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
    staged.write_all(&file.bytes)?;
    if let Some(replaced) = replaced {
        // Only root can give a file away; anyone else comes to own it, as with an editor.
        let _ = std::os::unix::fs::fchown(&staged, Some(replaced.uid()), Some(replaced.gid()));
        let mode = match (is_executable(replaced), file.executable) {
            (false, true) => replaced.mode() | 0o100 | (replaced.mode() & 0o444) >> 2,
            (true, false) => replaced.mode() & !0o111,
            _ => replaced.mode(),
        };
        staged.set_permissions(Permissions::from_mode(mode & 0o777))?;
    }
    staged.sync_all()
}

/// The steps taken so far, so that they can be taken back.
#[derive(Default)]
struct Journal(Vec<Step>);

enum Step {
    Renamed { from: PathBuf, to: PathBuf },
    MadeFolder(PathBuf),
    RemovedFolder(PathBuf, Permissions),
}

impl Journal {
    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = to.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder)?;
            self.0.push(Step::MadeFolder(folder.to_owned()));
        }
        fs::rename(from, to)?;
        self.0.push(Step::Renamed { from: from.to_owned(), to: to.to_owned() });
        Ok(())
    }

    /// Removes emptied folders at a new file's place, and fails on anything else that is there.
    fn clear(&mut self, place: &Path) -> io::Result<()> {
        if fs::symlink_metadata(place).is_err() {
            return Ok(());
        }
        for entry in walkdir::WalkDir::new(place).follow_root_links(false).contents_first(true) {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                return Err(io::Error::new(ErrorKind::AlreadyExists, "another file is in the way"));
            }
            let permissions = entry.metadata()?.permissions();
            fs::remove_dir(entry.path())?;
            self.0.push(Step::RemovedFolder(entry.into_path(), permissions));
        }
        Ok(())
    }

    fn undo(self) -> io::Result<()> {
        self.0.into_iter().rev().try_for_each(|step| match step {
            Step::Renamed { from, to } => fs::rename(to, from),
            Step::MadeFolder(folder) => fs::remove_dir(folder),
            Step::RemovedFolder(folder, permissions) => {
                fs::create_dir(&folder).and_then(|()| fs::set_permissions(&folder, permissions))
            }
        })
    }
}
