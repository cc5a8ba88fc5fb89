//! Installs a project's dependencies in layers that are apart from its source: first downloaded, then built offline.

use std::collections::BTreeSet;

use provefix_evidence::{Edits, File, Sha256};
use provefix_sandbox::{Cancel, Checkpoint, Executor, Limits, Outcome, Store, Tree, Trial};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::NodeLayout;
use super::manifest::Manifests;
use super::toolchain::{Registry, Toolchain};
use crate::host::Host;
use crate::{Config, Error, Layout, Result, Role, release};

const SCRIPTS: [(&str, &str); 3] = [
    ("setup/main.js", include_str!("setup/main.js")),
    ("setup/managers.js", include_str!("setup/managers.js")),
    ("setup/packages.js", include_str!("setup/packages.js")),
];
const RESULT: &str = "setup/result.json";
const LAST_LINES: usize = 25;

#[derive(Clone, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub needs: BTreeSet<String>,
}

#[derive(Clone, Deserialize)]
pub struct Inventory {
    pub toolchain: Vec<String>,
    /// What was done otherwise than the project's files ask.
    pub compromises: Vec<String>,
    pub packages: Vec<Package>,
}

/// Runs the jobs of `setup/main.js` on a copy of a tree's manifests.
#[derive(Clone)]
pub struct Installer {
    pub toolchain: Toolchain,
    pub config: Config,
    pub root: String,
}

pub struct Installation {
    pub installer: Installer,
    pub tree: Tree,
    pub manifests: Manifests,
    pub checkpoint: Checkpoint,
    pub inventory: Inventory,
    pub logs: Vec<String>,
}

pub fn log(outcome: &Outcome) -> String {
    outcome.steps.iter().map(|step| step.output.as_str()).collect()
}

pub fn last_lines(outcome: &Outcome) -> String {
    let log = log(outcome);
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
}

/// Names a layer by what its trial writes and runs.
pub fn key(trial: &Trial, more: &str) -> Sha256 {
    let files = trial.files.iter().map(|(path, file)| (path, file.as_ref().map(|file| Sha256::of(&file.bytes))));
    Sha256::of(format!("{:?} {} {more}", Vec::from_iter(files), json!(trial.steps)))
}

fn result<T: DeserializeOwned>(outcome: &Outcome) -> Option<T> {
    serde_json::from_slice(outcome.files.get(RESULT).filter(|_| outcome.succeeded())?).ok()
}

impl Installer {
    pub fn new(executor: &dyn Executor, tree: &Tree, config: &Config) -> Result<Self> {
        Ok(Self {
            toolchain: Toolchain::find(tree, executor.root())?,
            config: config.clone(),
            root: executor.root().to_owned(),
        })
    }

    pub fn trial(&self, checkpoint: &Checkpoint, job: &Value) -> Trial {
        // Limits that are tight enough for tests must not starve an installation.
        let (own, default) = (self.config.limits(), Limits::default());
        let limits =
            Limits { time: own.time.max(default.time), disk_bytes: own.disk_bytes.max(default.disk_bytes), ..default };
        Trial {
            checkpoint: checkpoint.clone(),
            files: SCRIPTS.iter().map(|(path, text)| ((*path).to_owned(), Some(File::new(*text)))).collect(),
            steps: vec![
                self.toolchain.step("tmp", &["node", &format!("{}/setup/main.js", self.root), &job.to_string()]),
            ],
            collect: vec![RESULT.to_owned()],
            access: self.toolchain.access(false),
            limits,
            is_extra: false,
        }
    }

    fn with_manifests(&self, tree: &Tree, job: &Value) -> Trial {
        let paths = tree.paths().filter(|path| NodeLayout.role(path) == Role::Manifest || path.ends_with(".patch"));
        let manifests: Edits =
            paths.map(|path| (format!("dependencies/{path}"), tree.read(path).ok().flatten())).collect();
        let mut trial = self.trial(&Checkpoint::default(), job);
        trial.files.extend(manifests);
        trial
    }

    /// A job with the user's registry, of which nothing is kept. `Err` has the end of its log.
    pub fn ask<T: DeserializeOwned>(
        &self,
        executor: &dyn Executor,
        tree: &Tree,
        job: &Value,
    ) -> Result<Result<T, String>> {
        let mut trial = self.with_manifests(tree, job);
        Registry::read(&Host::current()).connect(&mut trial);
        let outcome = executor.run_one(&trial, &Cancel::default())?;
        Ok(result(&outcome).ok_or_else(|| last_lines(&outcome)))
    }

    fn derive_online(&self, executor: &dyn Executor, mut trial: Trial) -> Result<(Option<Checkpoint>, Outcome)> {
        let registry = Registry::read(&Host::current());
        let key = key(&trial, &(registry.identity() + &self.toolchain.stamp()));
        registry.connect(&mut trial);
        Ok(executor.derive(key, &trial)?)
    }

    pub fn install(self, executor: &dyn Executor, tree: &Tree) -> Result<Installation> {
        let manifests = Manifests::read(tree)?;
        let (downloaded, first) =
            self.derive_online(executor, self.with_manifests(tree, &json!({ "job": "install" })))?;
        let (downloaded, inventory) =
            downloaded.zip(result(&first)).ok_or_else(|| Error::NodeDependencies { log: last_lines(&first) })?;
        let trial = self.trial(&downloaded, &json!({ "job": "rebuild" }));
        let (built, second) = executor.derive(key(&trial, ""), &trial)?;
        let checkpoint = built.ok_or_else(|| Error::NodeDependencies { log: last_lines(&second) })?;
        let logs = [first, second].iter().map(log).filter(|log| !log.is_empty()).collect();
        Ok(Installation { installer: self, tree: tree.clone(), manifests, checkpoint, inventory, logs })
    }
}

/// The published package of the project in `tree` at `version`. Nothing in it is run.
pub fn download_release(
    executor: &dyn Executor,
    store: &Store,
    tree: &Tree,
    version: &str,
    config: &Config,
) -> Result<Tree> {
    let manifests = Manifests::read(tree)?;
    let name = manifests.root()["name"].as_str().ok_or_else(|| Error::Unnamed { version: version.to_owned() })?;
    let failure = |log| Error::Release { name: name.to_owned(), version: version.to_owned(), log };
    let installer = Installer::new(executor, tree, config)?;
    let mut trial =
        installer.trial(&Checkpoint::default(), &json!({ "job": "download", "name": name, "version": version }));
    let (downloaded, outcome) = installer.derive_online(executor, trial.clone())?;
    (trial.checkpoint, trial.steps) = (downloaded.ok_or_else(|| failure(last_lines(&outcome)))?, Vec::new());
    release::unpack(executor, store, trial, "setup/release.tar")?.map_err(failure)
}
