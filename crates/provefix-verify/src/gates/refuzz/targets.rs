//! Regression tests that are fuzz targets themselves, and search with the project's own runner.

use std::time::Duration;

use provefix_evidence::Claim;
use provefix_project::Plan;

use crate::Error;
use crate::gates::Answer;
use crate::gates::reproducer::shows_flaw;
use crate::parallel::spread;
use crate::study::Study;
use crate::wording::{code, ending};

const MOST_TARGETS: usize = 3;
const SECONDS_TO_START: f64 = 30.0;

/// One summary for each red target.
pub fn search(study: &Study<'_>, answer: &mut Answer) -> Result<Vec<String>, Error> {
    let (subject, session) = (study.subject, study.subject.session);
    let targets =
        study.reds().map(|case| &case.green).filter(|test| session.base.layout().is_fuzz_target(&test.function));
    let mut targets = spread(targets.filter(|test| test.id == test.family), |test| test.file.clone());
    targets.truncate(MOST_TARGETS);
    let (seconds, mut summaries) = (session.settings.fuzz_seconds, Vec::new());
    for target in targets {
        let mut start = subject.regression.start(subject.candidate.fix.edits());
        start.test_files = vec![target.file.clone()];
        let limit = seconds as f64 + SECONDS_TO_START;
        let plan = Plan {
            select: Some(vec![target.id.clone()]),
            fuzz_seconds: Some(seconds),
            cpu_seconds: Some(limit),
            ..Plan::default()
        };
        let logged = subject.on_patch(start).cold("the fuzzer", &plan, Some(Duration::from_secs_f64(limit)))?;
        let result = logged.run.result(&target.id);
        let text = format!("fuzzed for {seconds} s on the patch, {} {}", code(&target.id), ending(result));
        let claim = Claim::new(&text, [logged.log.clone()]);
        match result {
            Some(result) if result.passed() => answer.prove(claim),
            Some(result) if result.failure().is_some_and(shows_flaw) => answer.refute(claim.showing(&logged.output)),
            _ => answer.doubt(claim.showing(&logged.output), "Make the fuzz target run with `go test -fuzz`."),
        }
        summaries.push(text);
    }
    Ok(summaries)
}
