//! Findings from a file of any form, told by its content.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use provefix_evidence::{Finding, Frame};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::identity::{Fingerprint, Roll};
use crate::repository::Place;
use crate::sanitizer::{self, Report, own_frames};
use crate::sarif::Scan;
use crate::{Error, Repository, Result, advisory, files};

/// How many entries of a file are no findings, by the reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    pub duplicates: usize,
    /// Checks that passed or did not apply, and alerts that are gone.
    pub passed: usize,
    pub suppressed: usize,
    pub malformed: usize,
    /// Runs of a scanner that did not finish. Such a scan is not clean, even without findings.
    pub failed_runs: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub findings: Vec<Finding>,
    pub left_out: LeftOut,
}

/// The keys by which a JSON object is known.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Keys {
    #[serde(deserialize_with = "is_present")]
    runs: bool,
    #[serde(deserialize_with = "is_present")]
    cwe: bool,
    #[serde(deserialize_with = "is_present")]
    location: bool,
    #[serde(deserialize_with = "is_present")]
    advisory: bool,
}

fn is_present<'a, D: serde::Deserializer<'a>>(value: D) -> std::result::Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}

/// Reads a `finding.json`, an advisory, a SARIF file or a sanitizer's log, and maps its paths into the repository.
pub fn read_findings(bytes: &[u8], repository: &Repository) -> Result<Findings> {
    let text = text(bytes);
    let keys = text.trim_start().starts_with('{').then(|| serde_json::from_str::<Keys>(&text));
    if !matches!(keys, Some(Ok(Keys { runs: true, .. })))
        && let Some(findings) = advisory::read(&text)
    {
        return Ok(Findings { findings: findings?, left_out: LeftOut::default() });
    }
    match keys {
        Some(Ok(Keys { runs: true, .. })) => {
            let scan = Scan::read(&text, repository)?;
            Ok(Findings { findings: scan.findings().collect(), left_out: scan.left_out })
        }
        Some(Ok(keys)) if keys.cwe || keys.location || keys.advisory => {
            let finding = serde_json::from_str(&text).map_err(Error::NotAFinding)?;
            Ok(Findings { findings: vec![relocated(finding, repository)?], left_out: LeftOut::default() })
        }
        Some(Ok(_)) => Err(Error::UnknownForm),
        // A log may well start with a brace.
        Some(Err(_)) | None => match (distinct_reports(&text, repository), keys) {
            ((found, left_out), _) if !found.is_empty() => {
                Ok(Findings { findings: found.into_iter().map(|(finding, _)| finding).collect(), left_out })
            }
            (_, Some(Err(error))) => Err(Error::NotJson(error)),
            _ if text.trim().is_empty() => Err(Error::Empty),
            _ => Err(Error::UnknownForm),
        },
    }
}

impl Findings {
    /// `-` is standard input.
    pub fn load(path: &Path, repository: &Repository) -> Result<Self> {
        read_findings(&files::read(path)?, repository).map_err(Error::within(path))
    }

    pub fn at_least_one(self) -> Result<Vec<Finding>> {
        if self.findings.is_empty() { Err(Error::NoFinding(self.left_out.to_string())) } else { Ok(self.findings) }
    }

    pub fn only_one(self) -> Result<Finding> {
        let [finding] = self.at_least_one()?.try_into().map_err(|all: Vec<_>| Error::SeveralFindings(all.len()))?;
        Ok(finding)
    }
}

/// UTF-8, or what a byte-order mark says.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub(crate) fn distinct_reports(log: &str, repository: &Repository) -> (Vec<(Finding, Report)>, LeftOut) {
    let all: Vec<_> =
        sanitizer::reports(log.as_bytes()).into_iter().map(|report| (report.finding(repository), report)).collect();
    let (mut roll, count) = (Roll::default(), all.len());
    all.iter().for_each(|(finding, _)| roll.add(finding, ()));
    let distinct = all.into_iter().zip(roll.fingerprints()).filter_map(|((finding, report), fingerprint)| {
        Some((Finding { fingerprint: Some(fingerprint?.to_string()), ..finding }, report))
    });
    let distinct: Vec<_> = distinct.collect();
    let left_out = LeftOut { duplicates: count - distinct.len(), ..LeftOut::default() };
    (distinct, left_out)
}

/// Places a finding that was written by hand, or ingested away from its repository.
fn relocated(mut finding: Finding, repository: &Repository) -> Result<Finding> {
    let shared = Fingerprint::of(&finding);
    if finding.crash.is_some() && finding.stack.iter().any(|frame| frame.path.is_some()) {
        let innermost = finding.stack.iter().find_map(Frame::location);
        finding.stack = placed_again(&finding.stack, repository);
        if finding.location == innermost {
            finding.location = finding.stack.iter().find_map(Frame::location);
        }
    } else {
        for path in finding.stack.iter_mut().filter_map(|frame| frame.path.as_mut()) {
            *path = inside(path, true, repository).unwrap_or_else(|| path.clone());
        }
    }
    if let Some(location) = &mut finding.location {
        location.path = match inside(&location.path, finding.tool.is_some(), repository) {
            Some(path) => path,
            None => provefix_evidence::relative_path(&location.path)?,
        };
    }
    let moved = Fingerprint::of(&finding).to_string();
    finding.fingerprint = finding.fingerprint.map(|fingerprint| fingerprint.replace(&shared.to_string(), &moved));
    Ok(finding)
}

/// A path that was ingested away from its repository has lost its leading slash.
fn inside(path: &str, was_ingested: bool, repository: &Repository) -> Option<String> {
    let rooted = format!("/{path}");
    [path, &rooted].into_iter().take(1 + usize::from(was_ingested)).find_map(|path| {
        match repository.places([path]).remove(path)? {
            Place::Inside(path) => Some(path),
            _ => None,
        }
    })
}

/// The same for the frames of a crash, of which only those in the repository are kept, if it has any.
pub(crate) fn placed_again(frames: &[Frame], repository: &Repository) -> Vec<Frame> {
    let rooted = frames.iter().map(|frame| Frame {
        path: frame.path.as_ref().map(|path| inside(path, false, repository).unwrap_or_else(|| format!("/{path}"))),
        ..frame.clone()
    });
    own_frames(&rooted.collect::<Vec<_>>(), repository)
}

impl std::ops::AddAssign for LeftOut {
    fn add_assign(&mut self, other: Self) {
        self.duplicates += other.duplicates;
        self.passed += other.passed;
        self.suppressed += other.suppressed;
        self.malformed += other.malformed;
        self.failed_runs += other.failed_runs;
    }
}

impl fmt::Display for LeftOut {
    /// Nothing, or a remark in brackets.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.duplicates, "repeated"),
            (self.passed, "passed"),
            (self.suppressed, "suppressed"),
            (self.malformed, "malformed"),
            (self.failed_runs, "failed to scan"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}"));
        match counts.collect::<Vec<_>>().join(", ") {
            counts if counts.is_empty() => Ok(()),
            counts => write!(formatter, " (left out: {counts})"),
        }
    }
}
