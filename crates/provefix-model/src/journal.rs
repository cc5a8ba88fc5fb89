//! The replies of a command that has not finished, so that running it again pays for none of them twice.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use provefix_evidence::Sha256;
use tempfile::NamedTempFile;

use crate::Error;
use crate::wire::Completion;

pub struct Journal {
    folder: PathBuf,
    used: Mutex<Vec<PathBuf>>,
}

impl Journal {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, used: Mutex::default() }
    }

    pub fn recall(&self, key: Sha256) -> Option<Completion> {
        let path = self.folder.join(key.to_string());
        let completion = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        self.used.lock().unwrap_or_else(PoisonError::into_inner).push(path);
        Some(completion)
    }

    pub fn keep(&self, key: Sha256, completion: &Completion) -> Result<(), Error> {
        let path = self.folder.join(key.to_string());
        let write = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(completion)?)?;
            file.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        write().map_err(Error::io(&path))?;
        self.used.lock().unwrap_or_else(PoisonError::into_inner).push(path);
        Ok(())
    }

    pub fn forget(&self) {
        for path in self.used.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // One that stays is only used once more.
            let _ = fs::remove_file(path);
        }
    }
}
