//! A finished run, read from its folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use provefix_evidence::{Dossier, Error, Event, Origin, Report, Result, Sha256, Verdict, layout, read_object};
use serde::Deserialize;

use super::timeline::{Branch, Timeline};
use crate::widgets::{Badge, Tone};

pub struct Stored {
    folder: PathBuf,
    pub report: Report,
    /// The name of the project's folder, without its path.
    pub project: String,
    /// In the form of RFC 3339.
    pub started: String,
    pub timeline: Timeline,
    /// The branch that the report is about.
    pub chosen: Option<usize>,
}

#[derive(Deserialize)]
struct Entry {
    time: String,
    event: Event,
}

#[derive(Deserialize)]
struct Proposal {
    proposer: Option<String>,
}

impl Stored {
    pub fn open(folder: &Path) -> Result<Self> {
        let read = |name: &str| fs::read(folder.join(name)).map_err(|_| Error::NotARun { path: folder.to_owned() });
        let report: Report = serde_json::from_slice(&read(layout::REPORT)?)?;
        let origin: Origin = serde_json::from_slice(&read(layout::ORIGIN)?)?;
        let proposal: Proposal = serde_json::from_slice(&read(layout::PROPOSAL)?)?;
        let ledger = read(layout::LEDGER)?;
        let entries = serde_json::Deserializer::from_slice(&ledger).into_iter();
        let entries: Vec<Entry> = entries.collect::<std::result::Result<_, _>>()?;
        let started = entries.first().map(|entry| entry.time.clone()).unwrap_or_default();
        let time = |text: &str| humantime::parse_rfc3339(text).unwrap_or(SystemTime::UNIX_EPOCH);
        let since_start = |text: &str| time(text).duration_since(time(&started)).unwrap_or_default().as_secs_f64();
        let timeline = Timeline::of(entries.into_iter().map(|entry| (since_start(&entry.time), entry.event)));
        let project = origin.directory.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut stored = Self { folder: folder.to_owned(), report, project, started, timeline, chosen: None };
        stored.fill_in_branches();
        stored.choose(proposal.proposer.unwrap_or_default());
        Ok(stored)
    }

    /// A patch or a log. It is empty if the folder lacks it, which `check` would tell.
    pub fn text(&self, hash: Sha256) -> String {
        let inputs = &self.report.inputs;
        let own = [(inputs.patch, layout::PATCH), (inputs.tests, layout::TESTS_PATCH)];
        let name = own.iter().find(|(own, _)| *own == hash).map_or(layout::object(hash), |(_, name)| (*name).into());
        String::from_utf8_lossy(&fs::read(self.folder.join(name)).unwrap_or_default()).into_owned()
    }

    fn fill_in_branches(&mut self) {
        for branch in &mut self.timeline.branches {
            let dossier = branch.dossier.and_then(|hash| read_object(&self.folder, hash).ok());
            if let Some(dossier) = dossier.and_then(|bytes| serde_json::from_slice::<Dossier>(&bytes).ok()) {
                branch.outcome = Some((unchosen(dossier.verdict), dossier.headline));
                (branch.tests, branch.gates) = (Some(dossier.tests), dossier.gates);
                branch.observations = dossier.observations;
            } else {
                if let Some(attempt) = self.report.attempts.iter().find(|attempt| attempt.patch == branch.patch) {
                    branch.outcome.get_or_insert((unchosen(attempt.verdict), attempt.headline.clone()));
                }
                branch.gates = branch.gates_from_steps();
            }
        }
    }

    /// A patch can be judged more than once, with other tests or without the oracle. The report has the last word.
    fn choose(&mut self, proposer: String) {
        let (report, branches) = (&self.report, &mut self.timeline.branches);
        if report.gates.is_empty() {
            return;
        }
        let has_patch = |branch: &Branch| branch.patch == report.inputs.patch;
        let same = branches.iter().position(|own| has_patch(own) && own.gates.first() == report.gates.first());
        let index = same.or_else(|| branches.iter().rposition(has_patch)).unwrap_or_else(|| {
            branches.push(Branch::new(proposer, report.inputs.patch, self.timeline.seconds));
            branches.len() - 1
        });
        let branch = &mut branches[index];
        (branch.tests, branch.gates) = (Some(report.inputs.tests), report.gates.clone());
        if report.verdict != Verdict::NoPatch || branch.outcome.is_none() {
            branch.outcome = Some((report.verdict.into(), report.headline.clone()));
        }
        self.chosen = Some(index);
    }
}

/// Only the run's own verdict may read `verified`: another judging may have had fewer gates.
fn unchosen(verdict: Verdict) -> Badge {
    if verdict == Verdict::Verified { Badge(Tone::Idle, "not proposed") } else { verdict.into() }
}
