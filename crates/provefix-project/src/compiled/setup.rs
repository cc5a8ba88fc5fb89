//! The layers below every build: the runner's own code, the downloaded packages, and the base's build.

use std::collections::BTreeMap;

use provefix_evidence::{Edits, File, Sha256};
use provefix_sandbox::{Access, Cancel, Checkpoint, Executor, Outcome, Step, Store, Tree, Trial};

use super::builds::Build;
use super::{Files, Toolchain, Tools};
use crate::command::{derivation_key, failure as step_failure, in_project, log as whole_log};
use crate::host::Host;
use crate::release::unpack;
use crate::{Config, Error, Result, Role};

const LOCK: &str = "setup/lock";
const ARCHIVE: &str = "setup/release.tar";
/// What a trial with a network sees of the project. None of it is kept, and none of it is code.
pub const MANIFESTS: &str = "tmp/manifests";
/// For builds with code of ours in them, which the project's lints were not written for.
pub const LENIENT: &[(&str, &str)] = &[("PROVEFIX_LENIENT", "1")];

pub struct Setup {
    pub toolchain: &'static dyn Toolchain,
    pub tree: Tree,
    pub config: Config,
    pub root: String,
    tools: Tools,
    /// The last layer that was made.
    checkpoint: Checkpoint,
    pub versions: Vec<String>,
    pub notes: Vec<String>,
    pub logs: Vec<String>,
}

impl Setup {
    pub fn new(
        toolchain: &'static dyn Toolchain,
        executor: &dyn Executor,
        tree: &Tree,
        config: &Config,
    ) -> Result<Self> {
        let (root, surroundings) = (executor.root().to_owned(), &config.surroundings);
        if surroundings.only_variables() != *surroundings {
            let setting = "`[setup]` or `[[services]]` for Rust and Go".to_owned();
            return Err(Error::NotSupported { file: "target.toml".to_owned(), setting });
        }
        let mut setup = Self {
            tools: toolchain.tools(&Host::current(), tree, config, &root)?,
            toolchain,
            tree: tree.clone(),
            config: config.clone(),
            root,
            checkpoint: Checkpoint::default(),
            versions: Vec::new(),
            notes: Vec::new(),
            logs: Vec::new(),
        };
        let guest = toolchain.facts().guest.iter().chain(&[("run.sh", include_str!("run.sh"))]);
        let file = |text: &str| Some(File { bytes: text.into(), executable: true });
        let files: Edits = guest.map(|(name, text)| (format!("setup/{name}"), file(text))).collect();
        let asked = setup.trial(&setup.checkpoint, files.clone(), &["versions"]);
        setup.versions = whole_log(&executor.run_one(&asked, &Cancel::default())?).lines().map(String::from).collect();
        let trial = setup.trial(&setup.checkpoint, files, &["support"]);
        let key = Sha256::of(format!("{:?} {}", setup.versions, derivation_key(&trial)));
        setup.derive(executor, key, &trial, |log| Error::Runner { log })?;
        Ok(setup)
    }

    fn own_environment(&self) -> BTreeMap<String, String> {
        self.tools.environment.clone().into_iter().chain([("PROVEFIX_ROOT".to_owned(), self.root.clone())]).collect()
    }

    pub fn step(&self, command: Vec<String>) -> Step {
        let environment = self.own_environment();
        let step = Step { command, directory: "project".to_owned(), environment, ..Step::default() };
        self.config.surroundings.with_variables(step, &self.root)
    }

    fn trial(&self, checkpoint: &Checkpoint, files: Edits, arguments: &[&str]) -> Trial {
        let tool = ["sh".to_owned(), format!("{}/setup/tool.sh", self.root)];
        let step = self.step(tool.into_iter().chain(arguments.iter().map(|word| (*word).to_owned())).collect());
        let (access, limits) = (self.access(false), self.config.setup_limits());
        Trial { checkpoint: checkpoint.clone(), files, steps: vec![step], access, limits, ..Trial::default() }
    }

    pub fn access(&self, network: bool) -> Access {
        Access { read_only: self.tools.read_only.clone(), network }
    }

    /// Writes only the files in which `edits` differ from those of `parent`, so that the rest stays built.
    pub fn trial_on(&self, parent: &Build, edits: &Edits, arguments: &[&str]) -> Trial {
        let mut files = edits.clone();
        for path in parent.edits.keys().filter(|path| !edits.contains_key(*path)) {
            files.insert(path.clone(), self.tree.read(path).ok().flatten());
        }
        files.retain(|path, file| parent.edits.get(path) != Some(file));
        let trial = self.trial(&parent.checkpoint, in_project(files).collect(), arguments);
        Trial { access: self.access(self.config.network), ..trial }
    }

    /// A trial with the manifests, and its key. The user's registry settings join it after the key is made.
    pub fn online(&self, arguments: &[&str]) -> (Sha256, Trial) {
        let place = |path: &str| format!("{MANIFESTS}/{path}");
        let manifests = self.tree.paths().filter(|path| self.toolchain.role(path) == Role::Manifest);
        let files = manifests.map(|path| (place(path), self.tree.read(path).ok().flatten())).collect();
        let mut trial = self.trial(&self.checkpoint, files, arguments);
        let (key, host) = (derivation_key(&trial), Host::current());
        let registry = self.toolchain.registry(&host);
        // A package manager may want the files that a manifest names to exist.
        let code = self.tree.paths().filter(|path| path.ends_with(self.toolchain.facts().extension));
        trial.files.extend(code.map(|path| (place(path), Some(File::new([])))).chain(registry.files));
        let connection = host.connection();
        let certificates = connection.iter().filter(|(name, _)| name.starts_with("SSL_")).map(|(_, path)| path.into());
        trial.access.read_only.extend(certificates.chain(registry.read_only));
        trial.access.network = true;
        // The repository's own variables could name a program to run, or another place to send a login to.
        trial.steps[0].environment = self.own_environment();
        trial.steps[0].environment.extend(connection.into_iter().chain(registry.environment));
        (key, trial)
    }

    fn derive(
        &mut self,
        executor: &dyn Executor,
        key: Sha256,
        trial: &Trial,
        failure: impl FnOnce(String) -> Error,
    ) -> Result<Outcome> {
        let (checkpoint, outcome) = executor.derive(key, trial)?;
        self.checkpoint = checkpoint.ok_or_else(|| failure(whole_log(&outcome)))?;
        self.logs.extend(Some(whole_log(&outcome)).filter(|log| !log.is_empty()));
        Ok(outcome)
    }

    /// Gives the text of the lock file.
    pub fn download(&mut self, executor: &dyn Executor) -> Result<String> {
        let lock = self.toolchain.facts().lock;
        if self.is_vendored() {
            return Ok(super::text_of(&self.tree, lock));
        }
        if !self.tree.contains(lock) {
            self.notes.push(format!("The project has no {lock}, so its dependencies are the newest that fit."));
        }
        let (key, mut trial) = self.online(&["download"]);
        trial.collect.push(LOCK.to_owned());
        let mut outcome = self.derive(executor, key, &trial, |log| Error::Dependencies { log })?;
        Ok(String::from_utf8_lossy(&outcome.files.remove(LOCK).unwrap_or_default()).into_owned())
    }

    pub fn is_vendored(&self) -> bool {
        let has_directory = |path: &str| super::text_of(&self.tree, path).contains("directory");
        self.tree.contains("vendor/modules.txt")
            || [".cargo/config.toml", ".cargo/config"].into_iter().any(has_directory)
    }

    pub fn build_base(&mut self, executor: &dyn Executor) -> Result<Build> {
        let unbuilt = Build { checkpoint: executor.with_tree(&self.checkpoint, &self.tree)?, ..Build::default() };
        let trial = self.trial_on(&unbuilt, &Edits::new(), &["build"]);
        let (checkpoint, outcome) = executor.derive(derivation_key(&trial), &trial)?;
        let built = Build { checkpoint: checkpoint.ok_or_else(|| step_failure(&trial, &outcome))?, ..unbuilt };
        self.logs.push(whole_log(&outcome));
        self.compile(executor, &built, &Files { tree: &self.tree, edits: Edits::new() }, &[], &[])
    }

    /// Builds tests. What does not compile is among the result's errors.
    pub fn compile(
        &self,
        executor: &dyn Executor,
        parent: &Build,
        files: &Files<'_>,
        targets: &[String],
        variables: &[(&str, &str)],
    ) -> Result<Build> {
        let arguments: Vec<&str> = ["tests"].into_iter().chain(targets.iter().map(String::as_str)).collect();
        let mut trial = self.trial_on(parent, &files.edits, &arguments);
        trial.steps[0]
            .environment
            .extend(variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        let (checkpoint, outcome) = executor.derive(derivation_key(&trial), &trial)?;
        Ok(Build {
            checkpoint: checkpoint.ok_or_else(|| step_failure(&trial, &outcome))?,
            inventory: self.toolchain.inventory(&whole_log(&outcome), files, &self.root),
            edits: files.edits.clone(),
            ..Build::default()
        })
    }
}

pub fn download_release(
    toolchain: &'static dyn Toolchain,
    (executor, store): (&dyn Executor, &Store),
    tree: &Tree,
    version: &str,
    config: &Config,
) -> Result<Tree> {
    let name = toolchain.package_name(tree).ok_or_else(|| Error::Unnamed { version: version.to_owned() })?;
    let failure = |log| Error::Release { name: name.clone(), version: version.to_owned(), log };
    let mut setup = Setup::new(toolchain, executor, tree, config)?;
    let (key, trial) = setup.online(&["release", &name, version]);
    setup.derive(executor, key, &trial, failure)?;
    unpack(executor, store, setup.trial(&setup.checkpoint, Edits::new(), &["versions"]), ARCHIVE)?.map_err(failure)
}
