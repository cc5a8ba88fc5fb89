//! The verified fixes of a batch, judged again as one patch on the tree that the user has.

use std::time::Instant;

use provefix_evidence::{Candidate, Event, Finding, Verdict};

use crate::job::{Job, Task};
use crate::workspace::Workspace;
use crate::{Batch, Error, Finished, Observer, Request};

/// `None` for fewer than two fixes, and with an advisory among them, whose gates can ask about only one at a time.
pub fn judge_together(
    request: &Request,
    mut workspace: Workspace,
    batch: &Batch,
    observer: Observer,
) -> Result<Option<Finished>, Error> {
    let fixed = batch.results.iter().filter(|(_, finished)| finished.report.verdict == Verdict::Verified);
    let fixed: Vec<&Finding> = fixed.map(|(finding, _)| finding).collect();
    if fixed.len() < 2 || fixed.iter().any(|finding| finding.advisory.is_some()) {
        return Ok(None);
    }
    observer(&Event::Stage { text: format!("judging the {} fixes as one patch", fixed.len()) });
    let finding = Finding {
        cwe: fixed[0].cwe.filter(|cwe| fixed.iter().all(|finding| finding.cwe == Some(*cwe))),
        summary: Some(format!("{} flaws, each with a fix that was verified on its own", fixed.len())),
        embargo: fixed.iter().any(|finding| finding.embargo),
        ..Finding::default()
    };
    let request = Request { finding, adapter: None, ..request.clone() };
    let (fix, tests) = (batch.fix.clone(), batch.tests.clone());
    let candidate = Candidate { proposer: "batch".to_owned(), fix, tests, notes: Vec::new() };
    workspace.started = Instant::now();
    Job::open(&request, workspace)?.0.run(Task::Judge(candidate), observer).map(Some)
}
