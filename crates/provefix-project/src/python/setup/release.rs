//! Gets the source of another release of the project.

use std::collections::BTreeMap;
use std::io::Read;

use provefix_evidence::Sha256;
use provefix_sandbox::{Cancel, Executor, Store, Tree};
use serde_json::json;

use super::Environment;
use super::layers::Layers;
use super::manifest::Manifest;
use super::packages::Packages;
use super::requirement::normalise;
use crate::snapshot::Staging;
use crate::{Config, Error, Result};

const ARCHIVE: &str = "setup/release.tar";
const LARGEST_ARCHIVE_BYTES: u64 = 1 << 30;

/// The source distribution of the project in `tree` at `version`, from the user's index. Nothing in it is run.
pub fn download_release(
    executor: &dyn Executor,
    store: &Store,
    tree: &Tree,
    version: &str,
    config: &Config,
) -> Result<Tree> {
    let manifest = Manifest::read(tree)?;
    let name = match manifest.name() {
        Some(name) => Some(name),
        None => Environment::prepare(executor, tree, config, &|_| ())?.own_name,
    };
    let name = name.ok_or_else(|| Error::Unnamed { version: version.to_owned() })?;
    download_source(executor, store, tree, Release { name: &name, version, sha256: None }, config)
}

#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// Of the source distribution. With one, no other file is accepted.
    pub sha256: Option<Sha256>,
}

/// Any package's source distribution. `tree` only chooses the interpreter that downloads it.
pub fn download_source(
    executor: &dyn Executor,
    store: &Store,
    tree: &Tree,
    release: Release<'_>,
    config: &Config,
) -> Result<Tree> {
    let (manifest, name, version) = (Manifest::read(tree)?, normalise(release.name), release.version);
    let failure = |log| Error::Release { name: name.clone(), version: version.to_owned(), log };

    let layers = Layers::new(executor, &manifest, config, &mut Vec::new())?;
    let Packages { layers, checkpoint, .. } = Packages::start(executor, layers, Vec::new())?;
    let job = json!({ "name": name, "version": version, "sha256": release.sha256, "output": ARCHIVE });
    let trial = layers.trial(&checkpoint, Vec::new(), BTreeMap::new());
    let derived = layers.derive_online(executor, trial, "download_release.py", job)?;
    let downloaded = derived.checkpoint.as_ref().ok_or_else(|| failure(derived.log_tail()))?;

    let mut reading = layers.trial(downloaded, Vec::new(), BTreeMap::new());
    reading.collect = vec![ARCHIVE.to_owned()];
    reading.limits.output_bytes = LARGEST_ARCHIVE_BYTES;
    let archive = executor.run_one(&reading, &Cancel::default())?.files.remove(ARCHIVE).unwrap_or_default();
    let files = archived_files(&archive).map_err(|error| failure(error.to_string()))?;
    if files.is_empty() {
        return Err(failure("its archive is empty or too large".to_owned()));
    }
    let mut staging = Staging::new()?;
    for (path, file) in files {
        // Everything is below one folder that is named after the release.
        if let Some((_, path)) = path.split_once('/') {
            staging.add_file(path, &file.bytes, file.executable)?;
        }
    }
    staging.import(store)
}

fn archived_files(archive: &[u8]) -> std::io::Result<Vec<(String, provefix_evidence::File)>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        let mut file = provefix_evidence::File { bytes: Vec::new(), executable: entry.header().mode()? & 0o100 != 0 };
        entry.read_to_end(&mut file.bytes)?;
        files.push((entry.path()?.to_string_lossy().into_owned(), file));
    }
    Ok(files)
}
