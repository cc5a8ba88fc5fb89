use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use provefix_evidence::{File, Sha256};
use serde::{Deserialize, Serialize};

use super::{Kind, Store};
use crate::Error;
use crate::trial::PROJECT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Mode {
    Plain,
    Executable,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Content {
    pub mode: Mode,
    pub hash: Sha256,
}

pub(super) type Manifest = BTreeMap<String, Content>;

pub(super) fn hash_of(manifest: &Manifest) -> Sha256 {
    Sha256::of_parts(
        manifest.iter().map(|(path, content)| [&[content.mode as u8], content.hash.as_ref(), path.as_bytes()].concat()),
    )
}

/// An immutable snapshot of a project's files.
#[derive(Clone, Debug)]
pub struct Tree {
    hash: Sha256,
    pub(super) store: Store,
    pub(super) folder: PathBuf,
    pub(super) manifest: Arc<Manifest>,
}

impl Store {
    /// A tree that was imported before, if it is still in the cache.
    pub fn tree(&self, hash: Sha256) -> Result<Option<Tree>, Error> {
        Ok(self.record(hash, Kind::Tree)?.map(|manifest| Tree::new(self, hash, manifest)))
    }
}

impl Tree {
    pub(super) fn new(store: &Store, hash: Sha256, manifest: Manifest) -> Self {
        Self { hash, store: store.clone(), folder: store.files(hash).join(PROJECT), manifest: Arc::new(manifest) }
    }

    /// Depends only on paths, modes and contents.
    pub fn hash(&self) -> Sha256 {
        self.hash
    }

    /// Of files and links, sorted.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.manifest.keys().map(String::as_str)
    }

    pub fn contains(&self, path: &str) -> bool {
        self.manifest.contains_key(path)
    }

    pub fn is_link(&self, path: &str) -> bool {
        self.manifest.get(path).is_some_and(|content| content.mode == Mode::Link)
    }

    /// Of a file's bytes, or of the path that a link holds.
    pub fn file_hash(&self, path: &str) -> Option<Sha256> {
        self.manifest.get(path).map(|content| content.hash)
    }

    /// `None` when there is no such file. A link, or a path through one, is an error.
    pub fn read(&self, path: &str) -> io::Result<Option<File>> {
        if let Some(link) = Path::new(path).ancestors().flat_map(Path::to_str).find(|part| self.is_link(part)) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, format!("{link} is a symbolic link")));
        }
        let Some(content) = self.manifest.get(path) else { return Ok(None) };
        Ok(Some(File { bytes: std::fs::read(self.folder.join(path))?, executable: content.mode == Mode::Executable }))
    }
}
