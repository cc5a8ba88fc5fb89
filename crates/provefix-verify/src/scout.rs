//! What a proposer may learn about the base by running it.

use std::collections::BTreeSet;

use provefix_evidence::{ChangeSet, Claim, Edits, Finding, Gate, GateResult, Location, NotReproduced, Status, Verdict};
use provefix_project::{Plan, Project, Start, Stop, TestResult};
use provefix_sandbox::{Cancel, Tree};

use crate::bench::{Bench, Logged};
use crate::scope::Change;
use crate::subject::Regression;
use crate::{Error, Judgement, Session};

impl<'a> Session<'a> {
    pub fn base(&self) -> &'a dyn Project {
        self.base
    }

    pub fn finding(&self) -> &'a Finding {
        self.finding
    }

    pub fn run_on_base(&self, purpose: &str, start: Start, plan: Plan) -> Result<Logged, Error> {
        let plan = Plan { cpu_seconds: Some(self.settings.test_cpu_seconds), ..plan };
        Bench::new(self, self.base, "base", start, &Cancel::default()).cold(purpose, &plan, self.scouting_time())
    }

    /// Whether the user gave a regression test, as one of these changes or as a file that the base has.
    pub fn has_test(&self, tests: &ChangeSet) -> bool {
        !Regression::new(self, tests).is_empty()
    }

    pub fn has_test_besides_script(&self, tests: &ChangeSet) -> bool {
        self.has_test(tests) && !matches!(&self.test_files(tests)[..], [only] if self.script_in(only).is_some())
    }

    /// One whose results a proposer may read. It has no oracle, and other marks: a patch that knew this session's
    /// could stop just the probes that name them.
    pub fn for_feedback(&self) -> Self {
        self.sibling(self.finding, fastrand::u32(..))
    }

    /// The files among these changes, or named by the user, that hold regression tests.
    pub fn test_files(&self, tests: &ChangeSet) -> Vec<String> {
        Regression::new(self, tests).files
    }

    /// The first lines of the functions that the failing regression tests run on the base.
    pub fn functions_run_by(&self, tests: &ChangeSet) -> Result<BTreeSet<Location>, Error> {
        let regression = Regression::new(self, tests);
        let plan = Plan { profile: true, stop: Stop::AtHang, reusable: true, ..regression.plan(self) };
        let logged = self.run_on_base("the regression test, profiled", regression.start(Edits::new()), plan)?;
        let failed = logged.run.results.iter().filter(|test| !test.passed());
        Ok(failed.flat_map(|test| test.functions.iter()).cloned().collect())
    }

    /// Whether every one of these tests passes with the fix.
    pub fn passes(&self, fix: &ChangeSet, tests: &ChangeSet) -> Result<bool, Error> {
        let start = Regression::new(self, tests).start(fix.edits());
        let passed = self.is_green(&Bench::new(self, self.base, "patch", start, &Cancel::default()), tests)?;
        self.note_pooled_test(fix, tests, passed)?;
        Ok(passed)
    }

    /// `None` without an oracle. The answer is for the search, and not for a proposer.
    pub fn passes_on_oracle(&self, tests: &ChangeSet) -> Result<Option<bool>, Error> {
        let bench = self.on_oracle(Regression::new(self, tests).start(Edits::new()), &Cancel::default());
        bench.map(|bench| self.is_green(&bench, tests)).transpose()
    }

    fn is_green(&self, bench: &Bench<'_>, tests: &ChangeSet) -> Result<bool, Error> {
        let regression = Regression::new(self, tests);
        let plan = Plan { stop: Stop::AtFailure, ..regression.plan(self) };
        let run = bench.cold("a pooled test", &plan, regression.time(self))?.run;
        Ok(run.passed().next().is_some() && run.results.iter().all(|test| test.failure().is_none()))
    }

    /// For a backport alone.
    pub fn oracle_tree(&self) -> Option<&'a Tree> {
        self.oracle.map(Project::tree)
    }

    /// A trial's words without this run's markers, which a later patch must not know.
    pub fn without_marks(&self, text: &str) -> String {
        self.marks.hidden_in(text)
    }

    pub fn jobs(&self) -> usize {
        self.executor.jobs()
    }

    /// The passing tests of the suite that run any of the functions which start at these places.
    pub fn tests_reaching(&self, functions: &BTreeSet<Location>) -> Result<Vec<TestResult>, Error> {
        let paths = functions.iter().map(|function| function.path.clone()).collect();
        Ok(self
            .baseline(&self.part(|| Change { paths, acts_on_load: false }, &[]))?
            .started()?
            .profiled
            .passed()
            .filter(|test| !test.functions.is_disjoint(functions))
            .cloned()
            .collect())
    }
}

impl Judgement {
    /// The end of a run that has no test, because none could be made that shows the flaw.
    pub fn not_reproduced(reason: NotReproduced, claim: Claim, settle: &str) -> Self {
        let gate = GateResult {
            name: Gate::Reproducer,
            status: Status::Undecided,
            required: true,
            summary: claim.text.clone(),
            claims: Vec::from_iter((!claim.sources.is_empty()).then_some(claim)),
            settle: Some(settle.to_owned()),
            seconds: 0.0,
        };
        Self {
            verdict: Verdict::NotReproduced,
            reason: Some(reason),
            headline: format!("{}. That does not show the code to be safe.", gate.summary),
            gates: vec![gate],
            not_checked: vec!["Everything else: the flaw did not show, so there was no candidate to judge.".to_owned()],
            context: Vec::new(),
        }
    }
}
