//! The cache of layers. A layer appears by one rename and never changes afterwards.

mod edited;
mod import;
mod scratch;
mod stamp;
mod tree;

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use provefix_evidence::Sha256;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::import::Survey;
pub(crate) use self::scratch::Scratch;
pub use self::tree::Tree;
use crate::folder::Folder;
use crate::trial::{HOME, TEMPORARY};
use crate::{Checkpoint, Error, Outcome, Trial};

/// Changes with the layout, so that versions never read each other's layers.
const VERSION: &str = "sandbox-1";
const LAYERS: &str = "layers";
const LOCKS: &str = "locks";
const PARTIAL: &str = "partial";
const STAMPS: &str = "stamps";
const STAGE: &str = "stage";
/// In a layer's folder, what trials see. Beside it lies one record, named by the layer's kind.
pub(crate) const FILES: &str = "files";

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Tree,
    /// The upper folder of an overlay.
    Native,
    /// A whole copy of the root.
    Local,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Tree => "tree",
            Self::Native => "native",
            Self::Local => "local",
        }
    }
}

/// Safe to share between threads and processes.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn open(cache_dir: &Path) -> Result<Self, Error> {
        let folder = cache_dir.join(VERSION);
        let open = || {
            for part in [LAYERS, LOCKS, PARTIAL, STAMPS, STAGE] {
                DirBuilder::new().recursive(true).mode(0o700).create(folder.join(part))?;
            }
            fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
            folder.canonicalize()
        };
        let store = Self { folder: open().map_err(Error::cache(cache_dir))? };
        store.remove_abandoned()?;
        Ok(store)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn layers(&self) -> PathBuf {
        self.folder.join(LAYERS)
    }

    /// An empty folder, on which each sandbox builds its own root.
    pub(crate) fn stage(&self) -> PathBuf {
        self.folder.join(STAGE)
    }

    pub(crate) fn files(&self, layer: Sha256) -> PathBuf {
        self.layer(layer).join(FILES)
    }

    pub(crate) fn holds(&self, layer: Sha256, kind: Kind) -> bool {
        self.layer(layer).join(kind.name()).exists()
    }

    pub(crate) fn lock_file(&self, name: &str) -> Result<fs::File, Error> {
        let path = self.folder.join(LOCKS).join(name);
        fs::File::create(&path).map_err(Error::cache(&path))
    }

    /// Does [`crate::Executor::derive`], given a `run` that leaves the trial's files in [`FILES`] of a folder.
    pub(crate) fn derive(
        &self,
        kind: Kind,
        key: Sha256,
        trial: &Trial,
        run: impl FnOnce(&Path) -> Result<Outcome, Error>,
    ) -> Result<(Option<Checkpoint>, Outcome), Error> {
        let layer = Sha256::of_parts([kind.name().as_bytes(), trial.checkpoint.id().as_ref(), key.as_ref()]);
        let checkpoint = Some(trial.checkpoint.with_layer(layer));
        let _lock = self.lock(&layer.to_string())?;
        if let Some(outcome) = self.record(layer, kind)? {
            return Ok((checkpoint, outcome));
        }
        let scratch = self.scratch()?;
        let outcome = run(scratch.path())?;
        if !outcome.succeeded() {
            return Ok((None, outcome));
        }
        // Credentials for a package index may lie there.
        Folder::open(&scratch.path().join(FILES), None)
            .and_then(|files| files.remove(HOME).and(files.remove(TEMPORARY)))
            .map_err(Error::cache(scratch.path()))?;
        self.keep(scratch, layer, kind, &outcome)?;
        Ok((checkpoint, outcome))
    }

    fn layer(&self, layer: Sha256) -> PathBuf {
        self.layers().join(layer.to_string())
    }

    fn lock(&self, name: &str) -> Result<fs::File, Error> {
        let file = self.lock_file(name)?;
        file.lock().map_err(Error::cache(&self.folder))?;
        Ok(file)
    }

    fn record<T: DeserializeOwned>(&self, layer: Sha256, kind: Kind) -> Result<Option<T>, Error> {
        let path = self.layer(layer).join(kind.name());
        read_record(&path).map_err(Error::cache(&path))
    }

    /// The caller holds the layer's lock.
    fn keep(&self, scratch: Scratch, layer: Sha256, kind: Kind, record: &impl Serialize) -> Result<(), Error> {
        write_record(&scratch.path().join(kind.name()), record)
            .and_then(|()| fs::rename(scratch.path(), self.layer(layer)))
            .map_err(Error::cache(&self.folder))
    }
}

fn read_record<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    match fs::read(path) {
        Ok(bytes) => postcard::from_bytes(&bytes).map(Some).map_err(io::Error::other),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn write_record(path: &Path, record: &impl Serialize) -> io::Result<()> {
    fs::write(path, postcard::to_stdvec(record).map_err(io::Error::other)?)
}
