use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use provefix_catalog::Marks;
use provefix_evidence::{File, Finding, Gate, Run, Sha256};
use provefix_project::{GateCommands, Project, Scope, Script};
use provefix_sandbox::{Executor, Tree};
use serde::{Deserialize, Serialize};

use crate::baseline::Baselines;
use crate::memory::Memory;
use crate::{Auditor, Error};

/// What `--allow` can permit a patch to do.
pub const ALLOWANCES: [&str; 10] = [
    "processes",
    "network",
    "delete",
    "dynamic-code",
    "environment",
    "runtime",
    "dependencies",
    "packaging",
    "test-edits",
    "settings",
];

/// The user's choices that bear on a verdict.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// With `None`, the four basic gates and each other one that applies.
    pub required_gates: Option<Vec<Gate>>,
    pub allow: Vec<String>,
    pub test_cpu_seconds: f64,
    pub fuzz_seconds: u64,
    pub commands: GateCommands,
    /// The regression tests that the user named, even if the base has them already.
    pub test_files: Vec<String>,
    pub script: Option<Script>,
    pub scope: Scope,
    /// Names the project over all its commits.
    pub history: Option<Sha256>,
}

/// All that the candidates for one finding share.
pub struct Session<'a> {
    pub(crate) executor: &'a dyn Executor,
    pub(crate) run: &'a Run,
    pub(crate) base: &'a dyn Project,
    pub(crate) oracle: Option<&'a dyn Project>,
    pub(crate) auditor: Option<Auditor<'a>>,
    pub(crate) finding: &'a Finding,
    pub(crate) settings: &'a Settings,
    pub(crate) seed: u32,
    pub(crate) marks: Marks,
    pub(crate) advised: std::sync::OnceLock<Option<crate::Advised>>,
    pub(crate) memory: Option<Memory>,
    pub(crate) may_fork: bool,
    pub(crate) baseline: Arc<Mutex<Baselines>>,
    /// Its trials only give hints, and need not run to its end.
    pub(crate) is_scouting: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        executor: &'a dyn Executor,
        run: &'a Run,
        base: &'a dyn Project,
        finding: &'a Finding,
        settings: &'a Settings,
        seed: u32,
    ) -> Self {
        let marks = Marks::new(seed);
        Self {
            executor,
            run,
            base,
            oracle: None,
            auditor: None,
            finding,
            settings,
            seed,
            marks,
            advised: Default::default(),
            memory: None,
            may_fork: true,
            baseline: Arc::default(),
            is_scouting: false,
        }
    }

    pub fn with_oracle(self, oracle: Option<&'a dyn Project>) -> Self {
        Self { oracle, ..self }
    }

    pub fn with_auditor(self, auditor: Option<Auditor<'a>>) -> Self {
        Self { auditor, ..self }
    }

    /// Keeps the base's and the oracle's results in `folder`, and uses those that are there.
    pub fn with_memory(self, folder: Option<PathBuf>) -> Self {
        Self { memory: folder.map(Memory), ..self }
    }

    /// One whose judgements a proposer may read. `None` if this one has no oracle.
    pub fn without_oracle(&self) -> Option<Self> {
        self.oracle.map(|_| self.sibling(self.finding, self.seed))
    }

    /// One that runs its trials in the same way, and has no oracle and no auditor.
    pub(crate) fn sibling(&self, finding: &'a Finding, seed: u32) -> Self {
        Self::new(self.executor, self.run, self.base, finding, self.settings, seed)
            .with_memory(self.memory.as_ref().map(|memory| memory.0.clone()))
            .with_forks(self.may_fork)
    }

    /// One that will give no verdict. Its trials get a minute each, and those made from this one share the suite's run.
    pub fn for_scouting<'b>(&'b self, finding: &'b Finding) -> Session<'b> {
        Session { baseline: Arc::clone(&self.baseline), is_scouting: true, ..self.sibling(finding, self.seed) }
    }

    /// A scout's trial has only the time that any start may take.
    pub(crate) fn scouting_time(&self) -> Option<std::time::Duration> {
        self.is_scouting.then_some(std::time::Duration::ZERO)
    }

    pub fn announce(&self, text: String) -> Result<(), Error> {
        Ok(self.run.record(provefix_evidence::Event::Stage { text })?)
    }

    pub fn with_forks(self, may_fork: bool) -> Self {
        Self { may_fork, ..self }
    }

    /// The report's script, if `file` is its test.
    pub(crate) fn script_in(&self, file: &str) -> Option<&Script> {
        self.settings.script.as_ref().filter(|script| script.test == file)
    }

    pub(crate) fn allows(&self, allowance: &str) -> bool {
        self.settings.allow.iter().any(|allowed| allowed == allowance)
    }
}

pub(crate) fn read(tree: &Tree, path: &str) -> Result<Option<File>, Error> {
    tree.read(path).map_err(|source| Error::Snapshot { path: path.to_owned(), source })
}
