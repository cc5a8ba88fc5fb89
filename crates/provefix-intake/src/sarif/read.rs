//! Reads one result at a time, and keeps only its place in the text, so that memory follows the size of the file.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{Finding, Frame};
use serde_json::value::RawValue;

use super::format::{Alert, ArtifactLocation, Location, Log, Run, Scalar, Step, parse};
use super::rule::Rules;
use super::uri::{self, Address};
use crate::identity::{Fingerprint, Roll};
use crate::{Error, LeftOut, Repository, Result};

const MOST_FRAMES: usize = 32;

/// The distinct findings of a SARIF file, each made when it is asked for.
pub struct Scan<'a> {
    runs: Vec<Reader<'a>>,
    /// For each result that is an open alert, its fingerprint, or `None` if it repeats an earlier one.
    fingerprints: Vec<Option<Fingerprint>>,
    pub left_out: LeftOut,
}

struct Reader<'a> {
    run: Run<'a>,
    rules: Rules,
    alerts: Vec<&'a RawValue>,
    paths: BTreeMap<Address, String>,
}

impl<'a> Scan<'a> {
    pub fn read(text: &'a str, repository: &Repository) -> Result<Self> {
        let log: Log<'_> = serde_json::from_str(text).map_err(Error::NotSarif)?;
        if let Some(version) = log.version.0.filter(|version| !version.starts_with('2')) {
            return Err(Error::SarifVersion(version));
        }
        let (mut runs, mut roll, mut left_out) = (Vec::new(), Roll::default(), LeftOut::default());
        for run in log.runs {
            let reader = Reader::new(parse(run).unwrap_or_default(), repository, &mut left_out);
            for (finding, columns) in reader.alerts.iter().filter_map(|alert| reader.finding(alert)) {
                roll.add(&finding, columns);
            }
            runs.extend((!reader.alerts.is_empty()).then_some(reader));
        }
        let fingerprints = roll.fingerprints();
        left_out.duplicates = fingerprints.iter().filter(|fingerprint| fingerprint.is_none()).count();
        Ok(Self { runs, fingerprints, left_out })
    }

    pub fn count(&self) -> usize {
        self.fingerprints.len() - self.left_out.duplicates
    }

    /// In the order of the file.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let alerts = self.runs.iter().flat_map(|reader| reader.alerts.iter().map(move |alert| (reader, alert)));
        alerts.zip(&self.fingerprints).filter_map(|((reader, alert), fingerprint)| {
            Some(Finding { fingerprint: Some(fingerprint.as_ref()?.to_string()), ..reader.finding(alert)?.0 })
        })
    }
}

impl<'a> Reader<'a> {
    fn new(mut run: Run<'a>, repository: &Repository, left_out: &mut LeftOut) -> Self {
        let has_failed = run.invocations.items().iter().any(|it| it.execution_successful == Some(false));
        left_out.failed_runs += usize::from(has_failed || run.results.is_none());
        let (rules, mut alerts, mut addresses) =
            (Rules::of(&run), run.results.take().unwrap_or_default(), BTreeSet::new());
        alerts.retain(|json| {
            let alert = parse::<Alert<'_>>(json).filter(|_| json.get().starts_with('{'));
            let count = match alert {
                Some(alert) if alert.is_pass() => &mut left_out.passed,
                Some(alert) if alert.is_suppressed() => &mut left_out.suppressed,
                Some(alert) if rules.finding(&alert, &run).is_some() => {
                    let locations: Vec<_> = alert
                        .location()
                        .into_iter()
                        .chain(alert.stack().into_iter().map(|step| step.location))
                        .collect();
                    let files = locations.iter().filter_map(Location::file).chain(&alert.analysis_target.0);
                    addresses.extend(files.filter_map(|file| Address::of(file, &run)));
                    return true;
                }
                _ => &mut left_out.malformed,
            };
            *count += 1;
            false
        });
        Self { paths: uri::resolve(addresses, repository), run, rules, alerts }
    }

    /// The finding, and what tells it from another on the same line.
    fn finding(&self, json: &RawValue) -> Option<(Finding, [Option<u32>; 3])> {
        let alert: Alert<'_> = parse(json)?;
        let location = alert.location().unwrap_or_default();
        let mut own = self.frame(&location);
        if location.file().is_none() {
            own.path = alert.analysis_target.0.as_ref().and_then(|file| self.path(file));
        }
        let frames = alert.stack().into_iter().map(|step| Frame { module: step.module, ..self.frame(&step.location) });
        let mut stack: Vec<_> =
            frames.filter(|frame| frame.path.is_some() || frame.function.is_some() || frame.module.is_some()).collect();
        if alert.stacks.items().is_empty() {
            stack.dedup();
        }
        let region = location.physical_location.and_then(|place| place.region.0).unwrap_or_default();
        let columns = [region.start_column, region.end_line, region.end_column].map(|it| it.and_then(Scalar::number));
        Some((Finding { location: own.location(), stack, ..self.rules.finding(&alert, &self.run)? }, columns))
    }

    fn path(&self, file: &ArtifactLocation<'_>) -> Option<String> {
        self.paths.get(&Address::of(file, &self.run)?).cloned()
    }

    fn frame(&self, location: &Location<'_>) -> Frame {
        let function = location.logical_locations.items().first();
        let line = || location.physical_location.as_ref()?.region.0.as_ref()?.start_line?.number();
        Frame {
            function: function.and_then(|it| it.fully_qualified_name.clone().or_else(|| it.name.clone())),
            path: location.file().and_then(|file| self.path(file)),
            line: line().filter(|line| *line > 0),
            module: None,
        }
    }
}

impl<'a> Location<'a> {
    fn file(&self) -> Option<&ArtifactLocation<'a>> {
        self.physical_location.as_ref().map(|place| &place.artifact_location)
    }
}

impl<'a> Alert<'a> {
    fn is_pass(&self) -> bool {
        matches!(self.kind.as_deref(), Some("pass" | "notApplicable" | "informational"))
            || self.baseline_state.0.as_deref() == Some("absent")
    }

    fn is_suppressed(&self) -> bool {
        let suppressions = self.suppressions.items();
        !suppressions.is_empty() && suppressions.iter().all(|it| it.status.as_deref().is_none_or(|it| it == "accepted"))
    }

    fn location(&self) -> Option<Location<'a>> {
        let locations = self.locations.iter().flatten();
        locations.filter_map(|json| parse::<Location<'_>>(json)).find(|location| location.file().is_some())
    }

    /// The first stack, or else the first path through the code, from its end.
    fn stack(&self) -> Vec<Step<'a>> {
        let steps: Vec<&&RawValue> = match self.stacks.items().first() {
            Some(stack) => stack.frames.iter().take(MOST_FRAMES).collect(),
            None => {
                let thread = self.code_flows.items().first().and_then(|flow| flow.threads.first());
                thread.iter().flat_map(|thread| thread.frames.iter().rev()).take(MOST_FRAMES).collect()
            }
        };
        steps.into_iter().filter_map(|json| parse(json)).collect()
    }
}
