//! A real flaw in a published release, described by a folder of data. `presets/README.md` gives its files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use provefix_evidence::{ChangeSet, Event, FileChange, Sha256};
use provefix_project::python::setup::{Release, download_source};
use serde::Deserialize;

use crate::workspace::Workspace;
use crate::{Batch, Error, Observer, Request, TestFile};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    package: String,
    flawed: Pin,
    fixed: Pin,
    /// Each file of the folder, with its place in the tree.
    #[serde(default)]
    tests: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pin {
    version: String,
    sha256: Sha256,
}

impl Preset {
    /// Unpacks both releases into `folder`, and runs `fix` on the flawed one.
    pub fn fix(folder: &Path, request: Request, observer: Observer) -> Result<Batch, Error> {
        let path = folder.join("preset.toml");
        let preset: Self =
            toml::from_str(&fs::read_to_string(&path).map_err(Error::io(&path))?).map_err(Error::Preset)?;
        let mut workspace = Workspace::open(&Request { directory: folder.join("files"), ..request.clone() }, None)?;
        let (executor, _) = workspace.executor(request.jobs)?;
        let [flawed, fixed] = ["flawed", "fixed"].map(|name| folder.join(name));
        for (pin, target) in [(&preset.flawed, &flawed), (&preset.fixed, &fixed)] {
            observer(&Event::Stage { text: format!("downloading {} {}", preset.package, pin.version) });
            let release = Release { name: &preset.package, version: &pin.version, sha256: Some(pin.sha256) };
            let tree = download_source(&*executor, &workspace.store, &workspace.tree, release, &workspace.config)?;
            let mut files = BTreeMap::new();
            for (tree, path) in
                [&tree, &workspace.tree].into_iter().flat_map(|tree| tree.paths().map(move |path| (tree, path)))
            {
                files.insert(path.to_owned(), tree.read(path).map_err(Error::io(target))?);
            }
            fs::create_dir(target).map_err(Error::io(target))?;
            ChangeSet::from_iter(files.into_iter().map(|(path, after)| FileChange { path, before: None, after }))
                .apply_to(target)?;
        }
        let findings = Request::read_findings(&folder.join("advisory.yaml"), &flawed)?;
        let test = |(file, place): (String, String)| TestFile { file: folder.join(file), destination: Some(place) };
        let (tests, oracle) = (preset.tests.into_iter().map(test).collect(), Some(fixed.display().to_string()));
        crate::fix(&Request { directory: flawed, tests, oracle, ..request }, findings, None, observer)
    }
}
