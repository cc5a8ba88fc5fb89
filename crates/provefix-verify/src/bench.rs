//! One tree with its tests, on which plans are run and logged.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use provefix_evidence::{Edits, Event, Sha256, Source};
use provefix_project::{Plan, Project, Role, Start, TestResult, TestRun};
use provefix_sandbox::{Cancel, Outcome, WarmRunner};

use crate::{Error, Session, wording};

/// What a cold start may take, on top of the time for its tests.
const START_UP: Duration = Duration::from_secs(60);

pub struct Bench<'a> {
    session: &'a Session<'a>,
    project: &'a dyn Project,
    name: &'static str,
    start: Start,
    cancel: Cancel,
    idle: Mutex<Vec<Box<dyn WarmRunner>>>,
    cannot_fork: AtomicBool,
}

pub struct Logged {
    pub run: TestRun,
    pub log: Source,
    /// The end of what the runner printed.
    pub output: String,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Logged {
    pub fn first(&self) -> Option<&TestResult> {
        self.run.results.first()
    }
}

impl<'a> Bench<'a> {
    pub fn new(
        session: &'a Session<'a>,
        project: &'a dyn Project,
        name: &'static str,
        start: Start,
        cancel: &Cancel,
    ) -> Self {
        Self {
            session,
            project,
            name,
            start,
            cancel: cancel.clone(),
            idle: Mutex::default(),
            cannot_fork: false.into(),
        }
    }

    /// The same tests on a tree with further edits.
    pub fn edited(&self, name: &'static str, edits: &Edits) -> Self {
        let start =
            Start { edits: self.start.edits.clone().into_iter().chain(edits.clone()).collect(), ..self.start.clone() };
        Self::new(self.session, self.project, name, Start { swappable: Vec::new(), ..start }, &self.cancel)
    }

    /// Runs in a new process. With no `time`, the configured limit holds.
    pub fn cold(&self, purpose: &str, plan: &Plan, time: Option<Duration>) -> Result<Logged, Error> {
        let outcome = self.cold_outcome(plan, time)?;
        self.log(purpose, &self.start.edits, plan, outcome)
    }

    pub fn cold_outcome(&self, plan: &Plan, time: Option<Duration>) -> Result<Outcome, Error> {
        let mut trial = self.project.test_trial(&self.start, plan);
        trial.limits.time = time.map_or(trial.limits.time, |time| trial.limits.time.min(time + START_UP));
        Ok(self.session.executor.run_one(&trial, &self.cancel)?)
    }

    /// Runs in a fork of a warm runner, or cold where a fork would not give the same answer.
    pub fn run(&self, purpose: &str, edits: &Edits, plan: &Plan, time: Duration) -> Result<Logged, Error> {
        match self.fork(purpose, edits, plan, time)? {
            Some(logged) => Ok(logged),
            None => self.edited(self.name, edits).cold(purpose, plan, Some(time)),
        }
    }

    pub fn fork(&self, purpose: &str, edits: &Edits, plan: &Plan, time: Duration) -> Result<Option<Logged>, Error> {
        if self.cancel.is_cancelled() {
            return Err(provefix_sandbox::Error::Cancelled.into());
        }
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut runner = idle().pop();
        if runner.is_none() && !self.cannot_fork.load(Ordering::Relaxed) {
            runner = self.session.executor.warm(&self.project.test_trial(&self.start, &Plan::default()))?;
            self.cannot_fork.fetch_or(runner.is_none(), Ordering::Relaxed);
        }
        let Some(mut runner) = runner else { return Ok(None) };
        let Some(outcome) = runner.fork(&self.project.test_fork(edits, plan, time))? else { return Ok(None) };
        idle().push(runner);
        let run = self.project.read(&outcome);
        if run.needs_cold_start { Ok(None) } else { self.record(purpose, edits, plan, outcome, run).map(Some) }
    }

    pub fn log(&self, purpose: &str, edits: &Edits, plan: &Plan, outcome: Outcome) -> Result<Logged, Error> {
        let run = self.project.read(&outcome);
        self.record(purpose, edits, plan, outcome, run)
    }

    fn record(
        &self,
        purpose: &str,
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
        let log = self.session.store_log(&purpose, &transcript(&purpose, edits, swaps, &outcome))?;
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
