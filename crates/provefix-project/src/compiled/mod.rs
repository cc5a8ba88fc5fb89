//! A project whose tests are compiled into programs. Each build is a checkpoint, and each test a process of its own.

mod builds;
mod mutants;
mod notes;
mod packages;
mod reading;
mod setup;
mod toolchain;
mod trial;
mod watched;

use std::sync::Arc;

use provefix_evidence::{Edits, Sha256};
use provefix_sandbox::{Executor, Outcome, Step, Tree, Trial};

use self::builds::{Build, Builds};
use self::setup::Setup;
pub(crate) use self::setup::download_release;
pub(crate) use self::toolchain::{
    CompileError, Facts, Files, Inventory, Report, Said, Test, Toolchain, Tools, text_of,
};
use crate::{Config, Dependencies, Error, Layout, Plan, Project, Result, Start, TestRun};

pub(crate) struct CompiledProject {
    setup: Setup,
    /// The text of the lock file that the build uses.
    lock: String,
    base: Arc<Build>,
    builds: Builds,
}

impl CompiledProject {
    pub fn prepare(
        toolchain: &'static dyn Toolchain,
        executor: &dyn Executor,
        tree: &Tree,
        config: &Config,
        progress: &dyn Fn(&str),
    ) -> Result<Self> {
        progress("Building the project");
        let mut setup = Setup::new(toolchain, executor, tree, config)?;
        let lock = setup.download(executor)?;
        Self::build(setup, lock, executor)
    }

    fn build(mut setup: Setup, lock: String, executor: &dyn Executor) -> Result<Self> {
        let base = Arc::new(setup.build_base(executor)?);
        Ok(Self { setup, lock, base, builds: Builds::default() })
    }
}

impl Project for CompiledProject {
    fn tree(&self) -> &Tree {
        &self.setup.tree
    }

    fn layout(&self) -> &dyn Layout {
        self.setup.toolchain
    }

    fn id(&self) -> Sha256 {
        let config = &self.setup.config;
        Sha256::of(format!("{} {:?}", self.base.checkpoint.id(), (config.limits(), config.network)))
    }

    fn toolchain(&self) -> &[String] {
        &self.setup.versions
    }

    fn notes(&self) -> &[String] {
        &self.setup.notes
    }

    fn not_checked(&self) -> Vec<String> {
        self.setup.toolchain.facts().not_checked.iter().map(|text| (*text).to_owned()).collect()
    }

    fn setup_logs(&self) -> &[String] {
        &self.setup.logs
    }

    fn dependencies(&self) -> Option<&dyn Dependencies> {
        Some(self)
    }

    fn other_release(&self, executor: &dyn Executor, tree: &Tree) -> Result<Box<dyn Project>> {
        let release = Self::prepare(self.setup.toolchain, executor, tree, &self.setup.config, &|_| ());
        Ok(Box::new(release.map_err(|error| Error::OtherRelease(error.into()))?))
    }

    fn build_trial(&self, edits: &Edits) -> Trial {
        let files = self.files(&Start { edits: edits.clone(), ..Start::default() });
        self.setup.trial_on(&self.base, &files.edits, &["build"])
    }

    fn step(&self, command: Vec<String>) -> Step {
        self.setup.step(command)
    }

    fn build_tests(&self, executor: &dyn Executor, start: &Start, plan: &Plan) -> Result<()> {
        self.ensure_build(executor, start, plan).map(drop)
    }

    fn build_mutants(&self, executor: &dyn Executor, start: &Start, mutants: &[(&str, &[u8])]) -> Result<()> {
        self.build_together(executor, start, mutants)
    }

    fn test_trial(&self, start: &Start, plan: &Plan) -> Trial {
        self.run_tests(start, plan)
    }

    fn read(&self, plan: &Plan, outcome: &Outcome) -> TestRun {
        self.read_tests(plan, outcome)
    }
}
