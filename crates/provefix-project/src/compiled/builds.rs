//! The builds that trials start from, each made once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use provefix_evidence::{Edits, Sha256};
use provefix_sandbox::{Checkpoint, Executor};
use provefix_syntax::Source;

use super::{CompiledProject, Files, Inventory};
use crate::{Plan, Result, Role, Start};

#[derive(Clone, Default)]
pub struct Build {
    pub checkpoint: Checkpoint,
    /// How its files differ from the tree.
    pub edits: Edits,
    pub inventory: Inventory,
    /// The name of the test in it that must fail.
    pub canary: Option<String>,
    /// The lines that say when they run, in the files where no such hook had to be left out.
    pub traced: BTreeMap<String, BTreeSet<u32>>,
    /// Which of its mutants is meant.
    pub mutant: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    WithCanary,
    Watched,
    Fuzzing,
}

impl Mode {
    pub fn of(start: &Start, plan: &Plan) -> Self {
        if plan.watch.is_some() || plan.profile {
            Self::Watched
        } else if plan.fuzz_seconds.is_some() {
            Self::Fuzzing
        } else if plan.canary.is_some() && !start.test_files.is_empty() {
            Self::WithCanary
        } else {
            Self::Plain
        }
    }
}

type Slot = Arc<Mutex<Option<Arc<Build>>>>;

#[derive(Default)]
pub struct Builds(Mutex<BTreeMap<Sha256, Slot>>);

impl Builds {
    fn slot(&self, key: Sha256) -> Slot {
        Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default())
    }

    pub fn get(&self, key: Sha256) -> Option<Arc<Build>> {
        self.slot(key).lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Those who want the same build wait for the first.
    pub fn get_or_make(&self, key: Sha256, make: impl FnOnce() -> Result<Build>) -> Result<Arc<Build>> {
        let slot = self.slot(key);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let build = slot.clone().map_or_else(|| make().map(Arc::new), Ok)?;
        Ok(Arc::clone(slot.insert(build)))
    }
}

pub fn key(start: &Start, mode: Mode) -> Sha256 {
    let hashes = |edits: &Edits| -> Vec<_> {
        edits.iter().map(|(path, file)| (path.clone(), file.as_ref().map(|file| Sha256::of(&file.bytes)))).collect()
    };
    Sha256::of(format!("{:?}", (hashes(&start.edits), hashes(&start.inline_tests), &start.test_files, mode)))
}

impl CompiledProject {
    /// A changed manifest is installed apart, so here it is left out.
    pub(super) fn files(&self, start: &Start) -> Files<'_> {
        let (toolchain, tree) = (self.setup.toolchain, &self.setup.tree);
        let mut files = Files { tree, edits: start.edits.clone() };
        files.edits.retain(|path, _| toolchain.role(path) != Role::Manifest);
        for (path, tests) in &start.inline_tests {
            if let Some((code, tests)) = files.bytes(path).zip(tests.as_ref()) {
                files.write(path, Source::parse(path, code).with_tests_of(&Source::parse(path, &*tests.bytes)));
            }
        }
        files.edits.retain(|path, file| tree.read(path).ok().as_ref() != Some(file));
        toolchain.adapt(&mut files, &start.test_files);
        files
    }

    pub(super) fn targets(&self, start: &Start) -> Vec<String> {
        self.setup.toolchain.targets(&start.test_files, &self.base.inventory.tests)
    }

    /// A watched build that nobody watches runs as a plain one does, so the runs that decide nothing share it.
    pub(super) fn build_for(&self, start: &Start, plan: &Plan) -> Option<Arc<Build>> {
        let mode = Mode::of(start, plan);
        let watched = || self.builds.get(key(start, Mode::Watched)).filter(|_| start.is_terse && mode == Mode::Plain);
        self.builds.get(key(start, mode)).or_else(watched)
    }

    pub(super) fn ensure_build(&self, executor: &dyn Executor, start: &Start, plan: &Plan) -> Result<Arc<Build>> {
        let mode = Mode::of(start, plan);
        let make = || {
            let mut files = self.files(start);
            if mode == Mode::Watched {
                return self.build_watched(executor, start, files);
            } else if files.edits.is_empty() && mode == Mode::Plain {
                return Ok((*self.base).clone());
            }
            // A patch cannot know a name that follows from its own text, and the build can be kept.
            let canary = (mode == Mode::WithCanary).then(|| format!("Test_{}", &key(start, mode).to_string()[..12]));
            if let Some(name) = &canary {
                self.setup.toolchain.plant_canary(&mut files, &start.test_files[0], name);
            }
            let variables = Vec::from_iter((mode == Mode::Fuzzing).then_some(("PROVEFIX_FUZZ", "-fuzz=.")));
            Ok(Build { canary, ..self.setup.compile(executor, &self.base, &files, &self.targets(start), &variables)? })
        };
        self.build_for(start, plan).map_or_else(|| self.builds.get_or_make(key(start, mode), make), Ok)
    }
}
