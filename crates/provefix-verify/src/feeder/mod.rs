//! Feeds bare inputs to the base, the patch and the oracle. It stands in for a test whose inputs can be swapped.

mod edge;
mod pool;
pub mod vary;

use std::time::Duration;

use provefix_evidence::{Edits, File, Finding, Sha256, Source};
use provefix_project::{Failure, Harness, Plan, Project, Response, Screening, Start, reproducer_path};
use provefix_sandbox::{Cancel, Outcome, Trial};

pub use self::pool::{Kind, Pool};
use crate::bench::{Bench, transcript};
use crate::wording::{count, literal};
use crate::{Error, Session};

/// Without a tap each input takes a process, which costs a hundred times as much.
const MOST_UNTAPPED: usize = 240;
/// For a program that is slow to start or to end.
const LONGEST_SCREEN: Duration = Duration::from_secs(60);
const MOST_BYTES: usize = 32 << 20;
pub const CPU_SECONDS_ALONE: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Base,
    Patch,
    Oracle,
}

pub struct Feeder<'a> {
    pub session: &'a Session<'a>,
    pub harness: &'a dyn Harness,
    /// The reproducer, and how it fails on the base.
    pub attack: Vec<u8>,
    pub failure: Failure,
    /// The reproducer's place in the tree. A program may go by the ending of a file's name.
    path: String,
    fix: Edits,
    tap: Edits,
    cancel: Cancel,
}

pub struct Screened {
    pub responses: Vec<Response>,
    pub log: Source,
}

/// One input in a process of its own, on untapped files.
pub struct Alone {
    /// False when the run has no result for it.
    pub ran: bool,
    pub failure: Option<Failure>,
    pub log: Source,
}

impl Alone {
    pub fn crash(&self) -> Option<Finding> {
        self.failure.as_ref().map(crash_of)
    }
}

/// A failure that only a pattern shows has no stack, so all such failures are one bug.
pub fn crash_of(failure: &Failure) -> Finding {
    failure
        .error
        .crash
        .as_deref()
        .cloned()
        .unwrap_or_else(|| Finding { crash: Some(failure.error.name().to_owned()), ..Finding::default() })
}

impl<'a> Feeder<'a> {
    /// `None` when the test at `path`, whose content is in `tests` or the base, is no bare input.
    pub fn new(
        session: &'a Session<'a>,
        (path, failure): (&str, &Failure),
        (fix, tests): (Edits, &Edits),
        cancel: &Cancel,
    ) -> Result<Option<Self>, Error> {
        let Some(harness) = session.base.harness().filter(|_| provefix_project::is_reproducer(path)) else {
            return Ok(None);
        };
        let file = tests.get(path).cloned().map_or_else(|| crate::session::read(session.base.tree(), path), Ok)?;
        let (attack, path) = (file.map(|file| file.bytes).unwrap_or_default(), path.to_owned());
        let mut feeder = Self {
            session,
            harness,
            attack,
            failure: failure.clone(),
            path,
            fix,
            tap: harness.tap(),
            cancel: cancel.clone(),
        };
        if !feeder.tap_works()? {
            feeder.tap.clear();
        }
        Ok(Some(feeder))
    }

    /// The tap has to build, and the flaw has to show through it, which a leak or a race does not.
    fn tap_works(&self) -> Result<bool, Error> {
        if self.tap.is_empty() {
            return Ok(false);
        }
        let (on_base, on_patch) = crate::parallel::both(|| self.builds(Side::Base), || self.builds(Side::Patch))?;
        let shows = || {
            Ok::<_, Error>(
                self.screen(Side::Base, &[&self.attack], 1)?
                    .responses
                    .iter()
                    .any(|own| own.fault.is_some() && !own.quits),
            )
        };
        Ok(on_base && on_patch && shows()?)
    }

    fn builds(&self, side: Side) -> Result<bool, Error> {
        let built = self.project(side).keep_build(self.session.executor, &self.tapped(side))?;
        Ok(built.is_none_or(|outcome| outcome.succeeded()))
    }

    pub fn is_tapped(&self) -> bool {
        !self.tap.is_empty()
    }

    pub fn has_oracle(&self) -> bool {
        self.session.oracle.is_some()
    }

    /// Whether the flaw is a want of time, memory or stack. Its fix is a limit, and any limit refuses harmless input.
    pub fn is_exhaustion(&self) -> bool {
        ["timeout", "out-of-memory", "stack-overflow", "allocation-size-too-big"].contains(&self.failure.error.name())
    }

    fn project(&self, side: Side) -> &'a dyn Project {
        self.session.oracle.filter(|_| side == Side::Oracle).unwrap_or(self.session.base)
    }

    pub fn edits(&self, side: Side) -> Edits {
        if side == Side::Patch { self.fix.clone() } else { Edits::new() }
    }

    pub fn tapped(&self, side: Side) -> Edits {
        self.edits(side).into_iter().chain(self.tap.clone()).collect()
    }

    /// As many of `inputs` as one trial can take.
    pub fn affordable<'i, T: AsRef<[u8]>>(&self, inputs: &'i [T]) -> &'i [T] {
        let (most, mut bytes) = (if self.is_tapped() { usize::MAX } else { MOST_UNTAPPED }, 0);
        let fits = |input: &&T| {
            let has_room = bytes < MOST_BYTES;
            bytes += input.as_ref().len();
            has_room
        };
        &inputs[..inputs.iter().take(most).take_while(fits).count()]
    }

    /// A first look. It stops after `most_faults`, and has no response for the inputs after that.
    pub fn screen(&self, side: Side, inputs: &[impl AsRef<[u8]>], most_faults: usize) -> Result<Screened, Error> {
        if side == Side::Oracle {
            self.builds(side)?;
        }
        let (project, edits) = (self.project(side), self.tapped(side));
        let mut trial = project.build_trial(&edits);
        if trial.steps.is_empty() {
            trial.limits.time = trial.limits.time.min(LONGEST_SCREEN);
        }
        let purpose = format!(
            "{}, on the {}",
            count(self.add_screen(side, &mut trial, inputs, most_faults), "input"),
            side.name()
        );
        let files = trial.files.values().flatten().chain(edits.values().flatten()).map(|file| file.bytes.as_slice());
        let key = Sha256::of(format!("{} {} {:?}", project.id(), Sha256::of_parts(files), trial.steps));
        let memory = self.session.memory.as_ref().filter(|_| side != Side::Patch);
        let (outcome, purpose) = match memory.and_then(|memory| memory.recall(key)) {
            Some(outcome) => (outcome, purpose + " (kept from an earlier run)"),
            None => {
                let outcome = self.run(&trial)?;
                memory.and_then(|memory| memory.keep(key, &outcome));
                (outcome, purpose)
            }
        };
        let responses = project.harness().map(|harness| harness.responses(&outcome)).unwrap_or_default();
        Ok(Screened { log: self.log(&purpose, &edits, inputs, &responses, outcome)?, responses })
    }

    /// Gives the number of inputs that the trial took.
    pub fn add_screen(&self, side: Side, trial: &mut Trial, inputs: &[impl AsRef<[u8]>], most_faults: usize) -> usize {
        let inputs: Vec<&[u8]> = self.affordable(inputs).iter().map(AsRef::as_ref).collect();
        let screening = Screening { tapped: self.is_tapped(), most_faults };
        self.project(side).harness().into_iter().for_each(|harness| harness.screen(trial, &inputs, screening));
        inputs.len()
    }

    pub fn run(&self, trial: &Trial) -> Result<Outcome, Error> {
        Ok(self.session.executor.run_one(trial, &self.cancel)?)
    }

    /// Keeps one line for each input, in place of the reports of hundreds of crashes.
    pub fn log(
        &self,
        purpose: &str,
        edits: &Edits,
        inputs: &[impl AsRef<[u8]>],
        responses: &[Response],
        mut outcome: Outcome,
    ) -> Result<Source, Error> {
        let lines = inputs.iter().zip(responses).map(|(input, response)| {
            let input = input.as_ref();
            let last = response.observed.calls.last().map(|call| format!("{:?}", call.result));
            format!(
                "{} ({} bytes): {}",
                literal(&input[..input.len().min(64)]),
                input.len(),
                response.fault.clone().or(last).unwrap_or_default()
            )
        });
        outcome.files.clear();
        outcome.steps.truncate(8);
        self.session.store_log(purpose, &transcript(purpose, edits, lines, &outcome))
    }

    pub fn path_of(&self, input: &[u8]) -> String {
        reproducer_path(input, self.path.rsplit_once('.').map(|(_, extension)| extension))
    }

    pub fn alone(&self, side: Side, input: &[u8]) -> Result<Alone, Error> {
        let path = self.path_of(input);
        let edits = self.edits(side).into_iter().chain([(path.clone(), Some(File::new(input)))]).collect();
        let start = Start { edits, test_files: vec![path.clone()], ..Start::default() };
        let plan = Plan { cpu_seconds: Some(CPU_SECONDS_ALONE), reusable: side != Side::Patch, ..Plan::default() };
        let bench = Bench::new(self.session, self.project(side), side.name(), start, &self.cancel);
        let logged = bench.cold("one input", &plan, Some(Duration::ZERO))?;
        let result = logged.run.result(&path);
        Ok(Alone { ran: result.is_some(), failure: result.and_then(|own| own.failure()).cloned(), log: logged.log })
    }
}

impl Side {
    fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Patch => "patch",
            Self::Oracle => "oracle",
        }
    }
}
