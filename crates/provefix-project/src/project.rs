use std::collections::BTreeSet;
use std::time::Duration;

use provefix_evidence::{ChangeSet, Edits, FileChange, Sha256};
use provefix_sandbox::{Executor, Fork, Outcome, Step, Tree, Trial};

use crate::{Dependencies, Error, Harness, Plan, Reach, Start, TestRun};

/// What a file is to the project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Code or data that the product uses.
    Source,
    /// A test, or what only tests use.
    Test,
    /// Steers the test runner, CI or the runtime's start.
    Settings,
    /// Names the project and its dependencies.
    Manifest,
    /// Documentation and generated metadata.
    Prose,
}

/// How the files of one ecosystem's projects are to be read. It needs nothing installed.
pub trait Layout: Send + Sync {
    fn role(&self, path: &str) -> Role;

    /// Whether the runner can collect tests from this file.
    fn holds_tests(&self, path: &str) -> bool;

    /// Where a new test goes, if the runner looks in only one place.
    fn test_folder(&self) -> Option<&'static str> {
        None
    }

    /// Whether a test function of this name can search for inputs. See [`Plan::fuzz_seconds`].
    fn is_fuzz_target(&self, _function: &str) -> bool {
        false
    }

    /// Why this change to a manifest or a test's support file steers the runner, if it does.
    fn steers_runner(&self, change: &FileChange) -> Option<String>;

    /// Whether this change to a manifest could alter what is installed.
    fn alters_installation(&self, change: &FileChange) -> bool;

    /// The folder of the project under test, with a closing slash, where the tree holds several.
    fn home(&self) -> &str {
        ""
    }

    /// Whether the runner can run a part of the suite.
    fn is_divisible(&self) -> bool {
        false
    }

    /// `None` when any test may feel a change to these files. Only for a suite that is divisible.
    fn reach(&self, _tree: &Tree, _changed: &BTreeSet<String>) -> Option<Reach> {
        None
    }
}

/// A tree with its dependencies installed. It makes trials and reads their outcomes, and runs none of them.
pub trait Project: Send + Sync {
    fn tree(&self) -> &Tree;

    fn layout(&self) -> &dyn Layout;

    /// Names everything that a run of the unchanged tree depends on.
    fn id(&self) -> Sha256;

    fn toolchain(&self) -> &[String];

    /// What a reviewer should know about the set-up.
    fn notes(&self) -> &[String];

    /// What this ecosystem's runner cannot see, for the end of every report.
    fn not_checked(&self) -> Vec<String> {
        Vec::new()
    }

    fn setup_logs(&self) -> &[String];

    /// `None` where a change of dependencies cannot be installed or proposed.
    fn dependencies(&self) -> Option<&dyn Dependencies> {
        None
    }

    /// Another release of this project, on the same dependencies where they serve.
    fn other_release(&self, executor: &dyn Executor, tree: &Tree) -> Result<Box<dyn Project>, Error>;

    /// This project with `fix`, a patch to the source of an installed package, applied to that package.
    fn with_patched_dependency(
        &self,
        _: &dyn Executor,
        _package: &str,
        _fix: &ChangeSet,
    ) -> Result<Box<dyn Project>, Error> {
        Err(Error::NotPatchable("that is not supported for this language".to_owned()))
    }

    /// Succeeds when the edited files build, and no new one takes the place of another module.
    fn build_trial(&self, edits: &Edits) -> Trial;

    /// Builds the edited tree once, for later trials to start from. `None` where that would save nothing.
    fn keep_build(&self, _executor: &dyn Executor, _edits: &Edits) -> Result<Option<Outcome>, Error> {
        Ok(None)
    }

    /// A command in the project's folder and environment, to follow the steps of a [`Self::build_trial`].
    fn step(&self, command: Vec<String>) -> Step;

    /// The program that takes a bare input, if there is one.
    fn harness(&self) -> Option<&dyn Harness> {
        None
    }

    /// How many mutants one patch can afford.
    fn most_mutants(&self) -> usize {
        usize::MAX
    }

    /// The modules that the outcome of a build trial shows to be shadowed, each with the new file that does it.
    fn shadowed(&self, _outcome: &Outcome) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Where `path` was loaded from, if the run used another copy than the project's.
    fn stale_copy(&self, _path: &str, _run: &TestRun) -> Option<String> {
        None
    }

    /// Makes what a [`Self::test_trial`] with these arguments starts from, where tests have to be compiled.
    fn build_tests(&self, _executor: &dyn Executor, _start: &Start, _plan: &Plan) -> Result<(), Error> {
        Ok(())
    }

    /// A chance to build all at once the mutants that trials will ask for, each a path and its text on top of `start`.
    fn build_mutants(&self, _executor: &dyn Executor, _start: &Start, _mutants: &[(&str, &[u8])]) -> Result<(), Error> {
        Ok(())
    }

    fn test_trial(&self, start: &Start, plan: &Plan) -> Trial;

    /// One run in a fork of a warm [`Self::test_trial`], with `edits` on top of its start, if the runner forks.
    fn test_fork(&self, _edits: &Edits, _plan: &Plan, _time: Duration) -> Option<Fork> {
        None
    }

    fn read(&self, plan: &Plan, outcome: &Outcome) -> TestRun;
}
