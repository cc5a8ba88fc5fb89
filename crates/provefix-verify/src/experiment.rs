//! One test with one of its inputs replaced.

use provefix_catalog::{Effect, Probe, Trace};
use provefix_evidence::{Claim, Edits, Source};
use provefix_project::{CallResult, FailureKind, Input, Observed, Plan, Stop, Swap, TestResult};

use crate::bench::{Bench, Logged};
use crate::gates::reproducer::hang_limit;
use crate::study::{Case, Study};
use crate::wording::{code, count, literal};
use crate::{Error, parallel};

const BATCH: usize = 32;

#[derive(Clone)]
pub struct Experiment<'s> {
    pub case: &'s Case,
    pub input: &'s Input,
    pub probe: Probe,
}

#[derive(Clone)]
pub struct Reading {
    pub result: Option<TestResult>,
    pub observed: Observed,
    pub log: Source,
    marker_exists: bool,
    secret_touched: bool,
}

/// An experiment and what it gave on the patch, kept for telling mutants apart.
pub struct Tried<'s> {
    pub experiment: Experiment<'s>,
    pub on_patch: Reading,
}

impl<'s> Experiment<'s> {
    /// `None` when the probe is bytes and the input has to be text.
    pub fn new(case: &'s Case, input: &'s Input, probe: Probe) -> Option<Self> {
        (input.binary || str::from_utf8(&probe.data).is_ok()).then_some(Self { case, input, probe })
    }

    /// Runs alone, on clean files and in a process of its own.
    pub fn run(&self, study: &Study<'_>, bench: &Bench<'_>) -> Result<Reading, Error> {
        let logged =
            bench.run(&self.probe.technique, &Edits::new(), &plan(study, &[self]), Study::time([self.case]))?;
        Ok(self.read(study, &logged, 0))
    }

    pub fn read(&self, study: &Study<'_>, logged: &Logged, index: usize) -> Reading {
        let marks = &study.subject.session.marks;
        let mut result = logged.run.results.get(index).cloned();
        let observed = result.as_mut().and_then(|result| result.observed.take()).unwrap_or_default();
        let secret_touched = self.probe.secret.as_ref().is_some_and(|secret| {
            let places = [format!("/{secret}"), format!("{}/{secret}", study.subject.session.executor.root())];
            observed.opened.iter().any(|path| places.contains(path))
                || logged.files.get(secret).is_some_and(|content| content != marks.secret_text.as_bytes())
        });
        Reading {
            result,
            observed,
            marker_exists: logged.files.contains_key(&marks.marker()),
            secret_touched,
            log: logged.log.clone(),
        }
    }

    /// A claim that shows the input, for a person to add to the test.
    pub fn claim(&self, text: String, readings: &[&Reading]) -> Claim {
        let new = self.probe.description.clone().unwrap_or_else(|| literal(&self.probe.data));
        let old =
            self.input.file.as_ref().map_or_else(|| literal(&self.input.data), |file| format!("the content of {file}"));
        let excerpt =
            format!("test:  {}\ninput: {new}\nin place of {old}", crate::wording::shorten(&self.case.green.id, 200));
        Claim::new(text, readings.iter().map(|reading| reading.log.clone())).showing(excerpt)
    }

    pub fn name(&self) -> String {
        let shown = self.probe.description.is_none() && self.probe.data.len() <= 80;
        if shown {
            format!("the input {}", code(&literal(&self.probe.data)))
        } else {
            format!("an input ({})", self.probe.technique)
        }
    }
}

pub fn plan(study: &Study<'_>, experiments: &[&Experiment<'_>]) -> Plan {
    let session = study.subject.session;
    let swap = |Experiment { input, probe, .. }: &&Experiment<'_>| {
        let plant = probe
            .secret
            .iter()
            .map(|path| (format!("{}/{path}", session.executor.root()), session.marks.secret_text.clone()));
        Swap {
            old: input.data.clone(),
            new: probe.data.clone(),
            file: input.file.clone(),
            suffix: probe.suffix.clone(),
            stack_limit: probe.stack_limit,
            plant: plant.collect(),
        }
    };
    let mut plan = study.plan(experiments.iter().map(|experiment| experiment.case));
    // An attack that is moved to another test still needs its own time.
    let least = study.reds().next().map_or(0.0, |case| hang_limit(case.green.cpu_seconds));
    plan.cpu_seconds_by_test.values_mut().for_each(|limit| *limit = limit.max(least));
    let secrets = experiments.iter().filter_map(|experiment| experiment.probe.secret.clone());
    Plan {
        swaps: experiments.iter().map(swap).collect(),
        watch: Some(study.watch.clone()),
        stop: Stop::AtHang,
        collect: secrets.chain([session.marks.marker()]).collect(),
        ..plan
    }
}

/// A first look at many experiments, a batch to a process. What it shows has to be confirmed by a run alone,
/// and an experiment that it could not tell about has no reading.
pub fn screen(
    study: &Study<'_>,
    bench: &Bench<'_>,
    experiments: &[&Experiment<'_>],
    reusable: bool,
) -> Result<Vec<Option<Reading>>, Error> {
    // A script expects to find none of the files that it makes.
    let quick = |Experiment { probe, case, .. }: &Experiment<'_>| {
        probe.secret.is_none() && !case.is_slow() && study.subject.session.script_in(&case.green.file).is_none()
    };
    // In batches of one size, and not by the number of cores, on which no verdict may depend.
    let size = |length: usize| length.div_ceil(length.div_ceil(BATCH).next_multiple_of(2));
    let runs = experiments.chunk_by(|left, right| quick(left) == quick(right));
    let batches: Vec<&[&Experiment<'_>]> = runs.flat_map(|run| run.chunks(size(run.len()))).collect();
    let readings = parallel::map(study.subject.jobs(), &batches, |batch| {
        if !quick(batch[0]) {
            return Ok(batch.iter().map(|_| None).collect());
        }
        let (plan, time) =
            (Plan { reusable, ..plan(study, batch) }, Study::time(batch.iter().map(|experiment| experiment.case)));
        Ok(read_batch(study, batch, &bench.run(&count(batch.len(), "input"), &Edits::new(), &plan, time)?))
    })?;
    Ok(readings.into_iter().flatten().collect())
}

pub fn read_batch(study: &Study<'_>, batch: &[&Experiment<'_>], logged: &Logged) -> Vec<Option<Reading>> {
    let readings = batch.iter().enumerate().map(|(index, experiment)| experiment.read(study, logged, index));
    // Any of them may have made the marker.
    readings.map(|reading| (reading.observed.swapped && !reading.marker_exists).then_some(reading)).collect()
}

impl Reading {
    pub fn passed(&self) -> bool {
        self.result.as_ref().is_some_and(TestResult::passed)
    }

    /// Whether the input may have taken the place of the test's own.
    pub fn is_delivered(&self) -> bool {
        self.observed.swapped || !self.observed.complete
    }

    /// Whether the test fails as it does on the base with its own input.
    pub fn is_red_as(&self, case: &Case) -> bool {
        case.is_red(self.result.as_ref())
    }

    /// The class's effect, if it shows. `echoes` are the parts of results that only repeat the input.
    pub fn effect(&self, study: &Study<'_>, echoes: &[(String, String)]) -> Option<Effect> {
        let failure = self.result.as_ref().and_then(TestResult::failure);
        let hung = failure.is_some_and(|failure| failure.kind == FailureKind::Hang);
        let mut trace =
            Trace { marker_exists: self.marker_exists, secret_touched: self.secret_touched, hung, ..Trace::default() };
        trace.polluted = self.observed.effects.contains("prototype");
        let mut errors = Vec::from_iter(
            failure.filter(|failure| failure.kind == FailureKind::Exception).map(|failure| &failure.error),
        );
        for call in &self.observed.calls {
            match &call.result {
                CallResult::Raised(error) => errors.push(error),
                CallResult::Returned(parts) => {
                    let is_echo = |name: &String| echoes.iter().any(|echo| echo.0 == call.function && echo.1 == *name);
                    trace
                        .returned
                        .extend(parts.iter().filter(|(name, _)| !is_echo(name)).map(|(_, text)| text.as_str()));
                }
            }
        }
        trace.errors = errors.iter().flat_map(|error| [error.name(), &error.message, &error.cause]).collect();
        study.class?.effects.iter().copied().find(|effect| effect.shows_in(&trace, &study.subject.session.marks))
    }
}

/// The parts of a test's results, by function and name, that pass `test`.
pub fn parts_with(observed: &Observed, test: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for call in &observed.calls {
        if let CallResult::Returned(parts) = &call.result {
            found.extend(
                parts.iter().filter(|(_, part)| test(part)).map(|(name, _)| (call.function.clone(), name.clone())),
            );
        }
    }
    found
}
