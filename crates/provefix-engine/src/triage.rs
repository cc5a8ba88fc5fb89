//! Where each finding of a batch stands, and `fix --reproduce-only`, which finds that out without repairing.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use provefix_evidence::{Event, Finding, NotReproduced, Verdict};
use provefix_intake::sarif::{self, Entry};
use provefix_project::detect_layout;
use provefix_repair::{Tried, aims, try_to_show};
use provefix_verify::parallel;
use serde::Serialize;

use crate::batch::by_place;
use crate::job::Job;
use crate::trying::Lab;
use crate::workspace::Workspace;
use crate::{Batch, Error, Observer, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Fixed,
    /// No fix was verified.
    Open,
    Shown,
    Untried,
    Stopped,
    NotReached,
    Unsupported,
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl From<NotReproduced> for Standing {
    fn from(reason: NotReproduced) -> Self {
        match reason {
            NotReproduced::ProbesStopped => Self::Stopped,
            NotReproduced::NotReached => Self::NotReached,
            NotReproduced::UnsupportedClass => Self::Unsupported,
        }
    }
}

#[derive(Serialize)]
pub struct Sorted {
    pub finding: Finding,
    pub status: Standing,
    pub headline: String,
    /// A patch that adds the test which shows the flaw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

impl Sorted {
    fn new(finding: Finding, tried: Option<Tried>) -> Self {
        let (status, headline, test) = match tried {
            Some(Tried::Shown(claim, tests)) => {
                (Standing::Shown, claim.text, Some(String::from_utf8_lossy(&tests.to_patch()).into_owned()))
            }
            Some(Tried::Not(reason, claim)) => (reason.into(), claim.text, None),
            None => (Standing::Untried, "it is past the time budget, or the limit of a batch".to_owned(), None),
        };
        Self { finding, status, headline, test }
    }

    pub fn write_sarif(all: &[Self], path: &Path) -> Result<(), Error> {
        let entry = |own: &Self| Entry {
            finding: own.finding.clone(),
            status: Some((own.status.to_string(), own.headline.clone())),
            fixes: Vec::new(),
        };
        let entries: Vec<Entry> = all.iter().map(entry).collect();
        std::fs::write(path, format!("{:#}\n", sarif::write(&entries))).map_err(Error::io(path))
    }
}

impl Batch {
    /// In the order of `results`, and then the untried.
    pub fn sorted(&self) -> Vec<Sorted> {
        let tried = self.results.iter().map(|(finding, finished)| {
            let status = match (finished.report.verdict, finished.report.reason) {
                (Verdict::Verified, _) if self.holds_together() => Standing::Fixed,
                (Verdict::NotReproduced, Some(reason)) => reason.into(),
                _ => Standing::Open,
            };
            Sorted { finding: finding.clone(), status, headline: finished.report.headline.clone(), test: None }
        });
        tried.chain(self.untried.iter().map(|finding| Sorted::new(finding.clone(), None))).collect()
    }
}

/// Findings of one class in one function share their trials. Nothing is installed unless some finding needs one.
pub fn triage(request: &Request, findings: Vec<Finding>, observer: Observer) -> Result<Vec<Sorted>, Error> {
    let workspace = Workspace::open(request, None)?;
    let findings = by_place(request, &workspace, findings)?;
    let aims = aims(&workspace.tree, &*detect_layout(&workspace.tree, &workspace.config)?, &findings);
    let distinct: BTreeMap<_, _> =
        aims.iter().zip(&findings).filter_map(|(aim, own)| Some((aim.as_ref().ok()?, own))).collect();
    let distinct = Vec::from_iter(distinct);
    let mut results = BTreeMap::new();
    if !distinct.is_empty() {
        let (mut job, _) = Job::open(request, workspace)?;
        let lab = Lab::open(&mut job, observer.clone())?;
        let tried = lab.with_session(&request.finding, |session| {
            parallel::map(lab.jobs(), &distinct, |((place, class), finding)| {
                observer(&Event::Stage { text: format!("trying {class} at {place}") });
                match try_to_show(&session.for_scouting(finding), job.adapter.as_deref()) {
                    Err(error) if error.is_out_of_time() => Ok(None),
                    tried => tried.map(Some),
                }
            })
        })?;
        results.extend(distinct.iter().map(|(aim, _)| *aim).zip(tried));
    }
    let tried =
        aims.iter().map(|aim| aim.as_ref().map_or_else(|known| Some(Tried::clone(known)), |aim| results[aim].clone()));
    Ok(findings.iter().zip(tried).map(|(finding, tried)| Sorted::new(finding.clone(), tried)).collect())
}
