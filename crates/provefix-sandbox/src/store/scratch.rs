//! Folders for work in progress. Each is locked while in use, so those of a killed process can be told apart.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{PARTIAL, Store};
use crate::Error;
use crate::folder::remove_folder;

/// Removed when dropped, unless it was renamed.
pub(crate) struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What stays is tried again when the store is next opened.
        remove_folder(&self.path).ok();
    }
}

impl Store {
    pub(crate) fn scratch(&self) -> Result<Scratch, Error> {
        // Between its creation and its lock, a folder looks abandoned.
        let _creating = self.lock(PARTIAL)?;
        let partial = self.folder.join(PARTIAL);
        let path = tempfile::tempdir_in(&partial).map_err(Error::cache(&partial))?.keep();
        let lock = File::open(&path).and_then(|lock| lock.lock().map(|()| lock)).map_err(Error::cache(&partial))?;
        Ok(Scratch { path, _lock: lock })
    }

    pub(super) fn remove_abandoned(&self) -> Result<(), Error> {
        let _no_creating = self.lock(PARTIAL)?;
        let partial = self.folder.join(PARTIAL);
        for entry in fs::read_dir(&partial).map_err(Error::cache(&partial))?.flatten() {
            if let Ok(lock) = File::open(entry.path())
                && lock.try_lock().is_ok()
            {
                drop(Scratch { path: entry.path(), _lock: lock });
            }
        }
        Ok(())
    }
}
