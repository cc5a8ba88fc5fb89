//! One tree with its tests, on which plans are run and logged.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use provefix_evidence::{Edits, Event, Sha256, Source};
use provefix_project::{FailureKind, Plan, Project, Role, Start, TestRun};
use provefix_sandbox::{Cancel, Outcome};

use crate::pool::{Pool, Started};
use crate::{Error, Session, wording};

/// What a cold start may take, on top of the time for its tests.
const START_UP: Duration = Duration::from_secs(60);

pub struct Bench<'a> {
    session: &'a Session<'a>,
    project: &'a dyn Project,
    name: &'static str,
    start: Start,
    cancel: Cancel,
    /// Runners that have collected their tests, and runners that have loaded nothing of the project.
    pools: [Pool; 2],
}

pub struct Logged {
    pub run: TestRun,
    pub log: Source,
    /// The end of what the runner printed.
    pub output: String,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl<'a> Bench<'a> {
    pub fn new(
        session: &'a Session<'a>,
        project: &'a dyn Project,
        name: &'static str,
        start: Start,
        cancel: &Cancel,
    ) -> Self {
        Self { session, project, name, start, cancel: cancel.clone(), pools: Default::default() }
    }

    /// The same tests on a tree with further edits.
    pub fn edited(&self, name: &'static str, edits: &Edits) -> Self {
        let start =
            Start { edits: self.start.edits.clone().into_iter().chain(edits.clone()).collect(), ..self.start.clone() };
        Self::new(self.session, self.project, name, Start { swappable: Vec::new(), ..start }, &self.cancel)
    }

    /// Runs in a new process. With no `time`, the configured limit holds.
    pub fn cold(&self, purpose: &str, plan: &Plan, time: Option<Duration>) -> Result<Logged, Error> {
        let _claim = self.claim(purpose, plan);
        if let Some(logged) = self.recall(purpose, plan)? {
            return Ok(logged);
        }
        if !self.cancel.is_cancelled() {
            self.project.build_tests(self.session.executor, &self.start, plan)?;
        }
        let mut trial = self.project.test_trial(&self.start, plan);
        trial.limits.time = time.map_or(trial.limits.time, |time| trial.limits.time.min(time + START_UP));
        let outcome = self.session.executor.run_one(&trial, &self.cancel)?;
        let run = self.read(purpose, plan, &outcome);
        self.record(purpose, "a new process", &self.start.edits, plan, outcome, run)
    }

    /// Runs in the latest fork of a warm runner that gives the answer of a new process, or else in a new process.
    pub fn run(&self, purpose: &str, edits: &Edits, plan: &Plan, time: Duration) -> Result<Logged, Error> {
        match self.fork(purpose, edits, plan, time)? {
            Some(logged) => Ok(logged),
            None => self.edited(self.name, edits).cold(purpose, plan, Some(time)),
        }
    }

    fn fork(&self, purpose: &str, edits: &Edits, plan: &Plan, time: Duration) -> Result<Option<Logged>, Error> {
        debug_assert!(edits.is_empty() || !plan.reusable, "a kept outcome is named by its start alone");
        if self.cancel.is_cancelled() {
            return Err(provefix_sandbox::Error::Cancelled.into());
        }
        let _claim = self.claim(purpose, plan);
        if let Some(logged) = self.recall(purpose, plan)? {
            return Ok(Some(logged));
        }
        for (pool, forks_early) in self.pools.iter().zip([false, true]).filter(|_| self.session.may_fork) {
            let time = if forks_early { time + START_UP } else { time };
            let Some(fork) = self.project.test_fork(edits, plan, time) else { break };
            let Some(outcome) = pool.fork(|| self.start_runner(forks_early), &fork)? else { continue };
            let run = self.read(purpose, plan, &outcome);
            if !run.needs_cold_start {
                let origin =
                    if forks_early { "a fork before the project was loaded" } else { "a fork after collection" };
                return self.record(purpose, origin, edits, plan, outcome, run).map(Some);
            }
        }
        Ok(None)
    }

    /// Announces the mutants that are to be run, each a path and its text.
    pub fn expect(&self, mutants: &[(&str, &[u8])]) -> Result<(), Error> {
        Ok(self.project.build_mutants(self.session.executor, &self.start, mutants)?)
    }

    /// Starts one more runner, for the many runs that are to follow.
    pub fn prepare(&self) -> Result<(), Error> {
        let forks = self.project.test_fork(&Edits::new(), &Plan::default(), Duration::ZERO).is_some();
        if forks && self.session.may_fork && self.session.executor.jobs() > 1 {
            self.pools[0].grow(|| self.start_runner(false))?;
        }
        Ok(())
    }

    fn start_runner(&self, forks_early: bool) -> Started {
        let swappable = if forks_early { Vec::new() } else { self.start.swappable.clone() };
        let start = Start { forks_early, swappable, ..self.start.clone() };
        self.session.executor.warm(&self.project.test_trial(&start, &Plan::default()))
    }

    fn key(&self, purpose: &str, plan: &Plan) -> Sha256 {
        let edits = self.start.edits.iter().chain(&self.start.inline_tests);
        let edits = edits.map(|(path, file)| (path, file.as_ref().map(|file| Sha256::of(&file.bytes))));
        let Plan { select, functions, stop, profile, watch, swaps, cpu_seconds, within, .. } = plan;
        let (tree, asked) = (
            (self.project.id(), Vec::from_iter(edits), &self.start.test_files),
            (select, functions, stop, profile, swaps, within),
        );
        Sha256::of(format!("{purpose} {tree:?} {asked:?} {cpu_seconds:?} {}", watch.is_some()))
    }

    fn claim(&self, purpose: &str, plan: &Plan) -> Option<std::fs::File> {
        self.session.memory.as_ref().filter(|_| plan.reusable)?.claim(self.key(purpose, plan))
    }

    fn recall(&self, purpose: &str, plan: &Plan) -> Result<Option<Logged>, Error> {
        let memory = self.session.memory.as_ref().filter(|_| plan.reusable);
        let Some(outcome) = memory.and_then(|memory| memory.recall::<Outcome>(self.key(purpose, plan))) else {
            return Ok(None);
        };
        let run = self.project.read(plan, &outcome);
        // A test that was stopped as hanging says nothing about a limit that is longer now.
        let first_hang =
            run.results.iter().find(|test| test.failure().is_some_and(|failure| failure.kind == FailureKind::Hang));
        if first_hang.is_some_and(|test| {
            plan.cpu_seconds_by_test.get(&test.id).is_some_and(|limit| test.cpu_seconds < limit * 0.9)
        }) {
            return Ok(None);
        }
        self.record(
            &format!("{purpose} (kept from an earlier run)"),
            "an earlier run",
            &self.start.edits,
            plan,
            outcome,
            run,
        )
        .map(Some)
    }

    fn read(&self, purpose: &str, plan: &Plan, outcome: &Outcome) -> TestRun {
        let run = self.project.read(plan, outcome);
        // A run that was cut short may do better next time.
        if let Some(memory) = self.session.memory.as_ref().filter(|_| plan.reusable && run.inconsistency.is_none()) {
            memory.keep(self.key(purpose, plan), outcome);
        }
        run
    }

    fn record(
        &self,
        purpose: &str,
        origin: &str,
        edits: &Edits,
        plan: &Plan,
        outcome: Outcome,
        run: TestRun,
    ) -> Result<Logged, Error> {
        let purpose = format!("{purpose}, on the {}", self.name);
        let swaps = plan
            .swaps
            .iter()
            .map(|swap| format!("input {} -> {}", wording::literal(&swap.old), wording::literal(&swap.new)));
        let log = self
            .session
            .store_log(&purpose, &transcript(&purpose, edits, swaps.chain([format!("in {origin}")]), &outcome))?;
        let output = outcome.steps.last().map(|step| wording::tail(&step.output)).unwrap_or_default();
        let files = outcome.files.into_iter().filter(|(path, _)| plan.collect.contains(path)).collect();
        Ok(Logged { run, log, output, files })
    }
}

impl Session<'_> {
    /// Adds the base's test helpers and data that the oracle lacks, as when a release has moved its tests.
    pub(crate) fn on_oracle(&self, mut start: Start, cancel: &Cancel) -> Option<Bench<'_>> {
        let (base, oracle) = (self.base, self.oracle?);
        for path in
            base.tree().paths().filter(|path| base.layout().role(path) == Role::Test && !oracle.tree().contains(path))
        {
            start.edits.entry(path.to_owned()).or_insert_with(|| base.tree().read(path).ok().flatten());
        }
        Some(Bench::new(self, oracle, "oracle", start, cancel))
    }

    pub(crate) fn store_log(&self, purpose: &str, text: &str) -> Result<Source, Error> {
        let log = self.run.store(text.as_bytes())?;
        self.run.record(Event::Trial { purpose: purpose.to_owned(), log })?;
        Ok(Source::Object(log))
    }
}

pub fn transcript(purpose: &str, edits: &Edits, notes: impl IntoIterator<Item = String>, outcome: &Outcome) -> String {
    let files = edits.iter().map(|(path, file)| match file {
        Some(file) => format!("file {path} {}", Sha256::of(&file.bytes)),
        None => format!("file {path} removed"),
    });
    let mut text: String = [purpose.to_owned()].into_iter().chain(files).chain(notes).map(|line| line + "\n").collect();
    // Writing to a string cannot fail.
    for step in &outcome.steps {
        let _ = write!(text, "\n== {:?} after {:.3} s\n{}\n", step.end, step.elapsed.as_secs_f64(), step.output);
    }
    for (path, bytes) in &outcome.files {
        let _ = write!(text, "\n== {path}\n{}\n", String::from_utf8_lossy(bytes));
    }
    text
}
