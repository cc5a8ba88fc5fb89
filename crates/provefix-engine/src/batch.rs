//! `fix` over several findings or places. Each verified fix becomes part of the base of the next, so the whole holds.

use std::time::Instant;

use provefix_evidence::{ChangeSet, Event, Finding, Location, Verdict};
use provefix_project::detect_layout;
use provefix_repair::suspects;

use crate::combined::judge_together;
use crate::job::fix_one;
use crate::models::Models;
use crate::research::{has_only_an_id, research};
use crate::workspace::Workspace;
use crate::{Error, Finished, Observer, Request};

const MOST_FINDINGS: usize = 200;

#[derive(Default)]
pub struct Batch {
    /// Never empty. Each with its finding as it was before any fix moved its line.
    pub results: Vec<(Finding, Finished)>,
    /// Those past the limit or the time budget.
    pub untried: Vec<Finding>,
    /// All verified fixes as one change, and their tests.
    pub fix: ChangeSet,
    pub tests: ChangeSet,
    /// The run that judged several fixes as one patch.
    pub combined: Option<Finished>,
}

impl Batch {
    /// Whether something was fixed, and nothing was left open.
    pub fn succeeded(&self) -> bool {
        self.leading().report.verdict == Verdict::Verified && self.untried.is_empty()
    }

    pub fn holds_together(&self) -> bool {
        self.combined.as_ref().is_none_or(|combined| combined.report.verdict == Verdict::Verified)
    }

    /// The result that stands for all: a flaw that was left open, else a verified fix, else one that did not show.
    pub fn leading(&self) -> &Finished {
        let rank = |finished: &&Finished| match finished.report.verdict {
            Verdict::NotReproduced => 2,
            Verdict::Verified => 1,
            _ => 0,
        };
        self.combined
            .iter()
            .chain(self.results.iter().map(|(_, finished)| finished))
            .min_by_key(rank)
            .expect("a batch has a result")
    }
}

/// `at` places a single finding, and chooses among several. An embargo on the request's finding holds for them all.
pub fn fix(
    request: &Request,
    findings: Vec<Finding>,
    at: Option<Location>,
    observer: Observer,
) -> Result<Batch, Error> {
    let mut workspace = Workspace::open(request, None)?;
    let is_needed = at.is_none() && has_only_an_id(request, &findings);
    let findings = research(request, &mut workspace, findings, is_needed)?;
    let mut findings = match at {
        Some(location) => placed(&workspace, findings, location)?,
        None => by_place(request, &workspace, findings)?,
    };
    if findings.len() > MOST_FINDINGS {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    }
    Models::connect(request, &mut workspace)?;
    let mut batch = Batch { untried: findings.split_off(findings.len().min(MOST_FINDINGS)), ..Batch::default() };
    // Started here, so that the runs share it and the sandbox is probed once.
    workspace.executor(request.jobs)?;
    let (total, untouched) = (findings.len(), workspace.clone());
    let mut embargo = request.finding.embargo;
    for (index, mut original) in findings.into_iter().enumerate() {
        original.embargo |= embargo;
        if index > 0 && request.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            batch.untried.push(original);
            continue;
        }
        let mut finding = original.clone();
        if let Some(location) = &mut finding.location {
            let change = batch.fix.files().iter().find(|change| change.path == location.path);
            location.line = change.map_or(location.line, |change| change.moved(location.line));
        }
        if total > 1 {
            let place = original.location.as_ref().map(|location| format!(", at {location}")).unwrap_or_default();
            observer(&Event::Stage { text: format!("finding {} of {total}{place}", index + 1) });
        }
        let finished = fix_one(&Request { finding, ..request.clone() }, workspace.clone(), observer.clone())?;
        if let Some(candidate) = finished.candidate.as_ref().filter(|_| finished.report.verdict == Verdict::Verified) {
            (batch.fix, batch.tests) = (batch.fix.then(&candidate.fix), batch.tests.then(&candidate.tests));
            // The fix is in the base from here on, and would leave with any later finding.
            embargo |= original.embargo;
            if index + 1 < total {
                workspace.tree = workspace.tree.edited(&candidate.fix.then(&candidate.tests).edits())?;
                let note = format!(
                    "The base has the verified fixes and tests of earlier runs, up to {}.",
                    finished.run_dir.display()
                );
                workspace.notes = [untouched.notes.clone(), vec![note]].concat();
            }
        }
        workspace.started = Instant::now();
        batch.results.push((original, finished));
    }
    batch.combined = judge_together(request, untouched, &batch, observer)?;
    if !batch.holds_together() {
        (batch.fix, batch.tests) = Default::default();
    }
    workspace.models.finish(request);
    Ok(batch)
}

fn placed(workspace: &Workspace, mut findings: Vec<Finding>, location: Location) -> Result<Vec<Finding>, Error> {
    let file = workspace.tree.read(&location.path).map_err(Error::io(&workspace.directory.join(&location.path)))?;
    let lines = file.map_or(0, |file| file.bytes.split_inclusive(|byte| *byte == b'\n').count());
    if !(1..=lines).contains(&(location.line as usize)) {
        return Err(Error::NoSuchPlace(location));
    }
    if findings.len() > 1 {
        findings.retain(|finding| finding.location.as_ref() == Some(&location));
    }
    if findings.is_empty() {
        return Err(Error::NoFindingAt(location));
    }
    Ok(findings.into_iter().map(|finding| Finding { location: Some(location.clone()), ..finding }).collect())
}

/// A bare weakness class stands for each place that may have it, unless a test or an input tells which is meant.
pub fn by_place(request: &Request, workspace: &Workspace, findings: Vec<Finding>) -> Result<Vec<Finding>, Error> {
    if request.reproducer.is_some() || request.script.is_some() || request.evidence.is_some() {
        return Ok(findings);
    }
    let layout = detect_layout(&workspace.tree, &workspace.config)?;
    let spread = |finding: Finding| {
        let is_bare = finding.location.is_none() && finding.affected.is_empty() && request.tests.is_empty();
        let places = if is_bare { suspects(&workspace.tree, &*layout, &finding) } else { Vec::new() };
        let at = |location| Finding { location: Some(location), ..finding.clone() };
        if places.is_empty() { vec![finding] } else { places.into_iter().map(at).collect() }
    };
    Ok(findings.into_iter().flat_map(spread).collect())
}
