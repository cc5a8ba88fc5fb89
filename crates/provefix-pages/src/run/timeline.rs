//! A run's events, sorted by the candidate that they are about.

use std::collections::BTreeMap;

use provefix_evidence::{Completion, Event, Gate, GateResult, Observation, Sha256, Status, Verdict};

use crate::widgets::{Badge, Tone};

#[derive(Default)]
pub struct Timeline {
    /// The latest word on what the run is doing.
    pub stage: Option<String>,
    pub trials: usize,
    pub branches: Vec<Branch>,
    /// What each log is of.
    pub purposes: BTreeMap<Sha256, String>,
    pub completions: Vec<Completion>,
    /// A patch, a pooled test, and whether it passed.
    pub pooled: Vec<(Sha256, String, bool)>,
    pub seconds: f64,
}

/// One judging of a candidate. Times are in seconds since the first event.
pub struct Branch {
    pub proposer: String,
    pub patch: Sha256,
    pub began: f64,
    pub ended: f64,
    pub steps: BTreeMap<Gate, Step>,
    pub dossier: Option<Sha256>,
    /// With the reason. Events tell only of a rejection.
    pub outcome: Option<(Badge, String)>,
    /// This and the rest are filled in from a finished run's folder.
    pub tests: Option<Sha256>,
    pub gates: Vec<GateResult>,
    pub observations: Vec<Observation>,
}

pub struct Step {
    pub began: f64,
    pub ended: f64,
    pub result: Option<(Status, String)>,
}

impl Timeline {
    /// Each event comes with its time.
    pub fn of(events: impl IntoIterator<Item = (f64, Event)>) -> Self {
        let mut timeline = Self::default();
        events.into_iter().for_each(|(time, event)| timeline.add(time, event));
        timeline
    }

    fn add(&mut self, time: f64, event: Event) {
        self.seconds = time;
        match (event, self.branches.last_mut()) {
            (Event::Stage { text }, _) => self.stage = Some(text),
            (Event::Candidate { proposer, patch }, _) => {
                self.stage = None;
                self.branches.push(Branch::new(proposer, patch, time));
            }
            (Event::Trial { purpose, log }, _) => {
                self.trials += 1;
                self.purposes.insert(log, purpose);
            }
            (Event::GateStarted { gate }, Some(branch)) => drop(branch.step(gate, time)),
            (Event::GateFinished { gate, status, summary }, Some(branch)) => {
                if status == Status::Failed {
                    branch.outcome.get_or_insert((Verdict::Rejected.into(), format!("{gate}: {summary}")));
                }
                branch.step(gate, time).result = Some((status, summary));
            }
            (Event::Judged { dossier }, Some(branch)) => branch.dossier = Some(dossier),
            (Event::PooledTest { patch, test, passed }, _) => self.pooled.push((patch, test, passed)),
            (Event::Completion(completion), _) => self.completions.push(completion),
            _ => {}
        }
    }
}

impl Branch {
    pub fn new(proposer: String, patch: Sha256, time: f64) -> Self {
        Self {
            proposer,
            patch,
            began: time,
            ended: time,
            steps: BTreeMap::new(),
            dossier: None,
            outcome: None,
            tests: None,
            gates: Vec::new(),
            observations: Vec::new(),
        }
    }

    fn step(&mut self, gate: Gate, time: f64) -> &mut Step {
        self.ended = time;
        let step = self.steps.entry(gate).or_insert(Step { began: time, ended: time, result: None });
        step.ended = time;
        step
    }

    /// The gates as its events tell of them, for a candidate of which nothing more is kept.
    pub fn gates_from_steps(&self) -> Vec<GateResult> {
        let gate = |(name, step): (&Gate, &Step)| {
            let ((status, summary), seconds) = (step.result.clone()?, step.ended - step.began);
            Some(GateResult { name: *name, status, required: true, summary, claims: Vec::new(), settle: None, seconds })
        };
        self.steps.iter().filter_map(gate).collect()
    }

    /// Each gate with its state. One that has only started is at work, if the run `is_live`.
    pub fn states(&self, is_live: bool) -> Vec<(Gate, Badge)> {
        if !self.gates.is_empty() {
            return self.gates.iter().map(|gate| (gate.name, gate.into())).collect();
        }
        let unfinished = if is_live { Badge(Tone::Busy, "running") } else { Badge(Tone::Idle, "cut short") };
        let state = |step: &Step| step.result.as_ref().map_or(unfinished, |(status, _)| (*status).into());
        self.steps.iter().map(|(gate, step)| (*gate, state(step))).collect()
    }
}
