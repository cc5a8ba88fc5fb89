//! A temporary folder in which files from an untrusted listing become a tree.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use provefix_sandbox::{Store, Tree};
use tempfile::TempDir;

use crate::{Error, Result};

pub struct Staging {
    folder: TempDir,
    paths: Vec<String>,
}

impl Staging {
    pub fn new() -> Result<Self> {
        Ok(Self { folder: tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?, paths: Vec::new() })
    }

    pub fn add_file(&mut self, path: &str, bytes: &[u8], executable: bool) -> Result<()> {
        let place = self.place(path)?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).mode(if executable { 0o755 } else { 0o644 });
        options.open(&place).and_then(|mut file| file.write_all(bytes)).map_err(Error::io(&place))
    }

    pub fn add_link(&mut self, path: &str, target: &[u8]) -> Result<()> {
        let place = self.place(path)?;
        symlink(OsStr::from_bytes(target), &place).map_err(Error::io(&place))
    }

    pub fn import(self, store: &Store) -> Result<Tree> {
        super::import(store, self.folder.path(), self.paths)
    }

    fn place(&mut self, path: &str) -> Result<PathBuf> {
        let mut place = self.folder.path().to_owned();
        for component in Path::new(path).components() {
            fs::create_dir_all(&place).map_err(Error::io(&place))?;
            place.push(component);
            if !matches!(component, Component::Normal(_)) || place.is_symlink() {
                return Err(Error::UnsafePath(path.to_owned()));
            }
        }
        self.paths.push(path.to_owned());
        Ok(place)
    }
}
