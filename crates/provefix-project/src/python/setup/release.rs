//! Gets the source of another release of the project.

use std::collections::BTreeMap;

use provefix_evidence::Sha256;
use provefix_sandbox::{Executor, Store, Tree};
use serde_json::json;

use super::Environment;
use super::layers::Layers;
use super::manifest::Manifest;
use super::packages::Packages;
use super::requirement::normalise;
use crate::release::unpack;
use crate::{Config, Error, Result};

const ARCHIVE: &str = "setup/release.tar";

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

    let reading = layers.trial(downloaded, Vec::new(), BTreeMap::new());
    unpack(executor, store, reading, ARCHIVE)?.map_err(failure)
}
