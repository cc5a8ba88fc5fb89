//! Does every test that passed on the base still pass, by name?

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{Claim, Edits};
use provefix_project::{Plan, Start, TestResult};

use super::Answer;
use crate::Error;
use crate::baseline::Baseline;
use crate::bench::Logged;
use crate::subject::Subject;
use crate::wording::{code, count, ending};

/// How many of the tests that no longer pass are run again to tell a breakage from bad luck.
const MOST_RETRIED: usize = 20;

pub fn judge(subject: &Subject<'_>) -> Result<Answer, Error> {
    let baseline = subject.session.baseline()?;
    let (mut answer, steady) = survey(subject, &baseline);
    if steady.is_empty() {
        return Ok(answer);
    }
    let suite = Suite { subject, steady };
    let after = suite.run(true, None)?;
    let lost = suite.lost(&after, suite.steady.keys().copied());
    let describe = |id: &str, run: &Logged| {
        format!("{} passes on the base, and {} on the patch", code(id), ending(run.run.result(id)))
    };
    let refutation = |id: &str, run: &Logged| {
        Claim::new(describe(id, run), [run.log.clone(), baseline.log.clone()]).showing(&run.output)
    };
    if !lost.is_empty() {
        let (broken, last) = suite.confirm(&lost)?;
        for id in &lost {
            match broken.contains(id) {
                true => answer.refute(refutation(id, &last)),
                false if broken.is_empty() => answer.note(Claim::new(
                    format!("{} is flaky, and is excused", code(id)),
                    [after.log.clone(), last.log.clone()],
                )),
                false => {}
            }
        }
    } else if let Some(reason) = subject.session.forgery(&after).filter(|_| baseline.plain.inconsistency.is_none()) {
        answer.refute(
            Claim::new(format!("the suite's run on the patch cannot be believed: {reason}"), [after.log.clone()])
                .showing(&after.output),
        );
    }
    let summary = format!(
        "{} passed on the base, and {} on the patch",
        count(suite.steady.len(), "test"),
        suite.steady.len() - lost.len()
    );
    answer.prove(Claim::new(&summary, [baseline.log.clone(), after.log]));
    Ok(answer.summarised(summary))
}

/// Notes what is wrong with the suite before any patch, and gives the tests that a patch must keep.
fn survey<'a>(subject: &Subject<'_>, baseline: &'a Baseline) -> (Answer, BTreeMap<&'a str, &'a TestResult>) {
    let (before, mut answer) = (&baseline.plain, Answer::default());
    let claim = |text: String| Claim::new(text, [baseline.log.clone()]);
    let again: BTreeSet<&String> = baseline.profiled.collected.iter().collect();
    // A name that differs from run to run cannot be followed. An edited test is judged as a regression test.
    let is_named = |test: &&TestResult| again.is_empty() || again.contains(&test.id);
    let is_edited =
        |test: &&TestResult| subject.session.allows("test-edits") && subject.regression.edits.contains_key(&test.file);
    let functions = &subject.regression.functions;
    let kept = before
        .passed()
        .filter(is_named)
        .filter(|test| !is_edited(test) || !(functions.is_empty() || functions.contains(&test.function)));
    let steady: BTreeMap<&str, &TestResult> = kept.map(|test| (test.id.as_str(), test)).collect();
    let failing = before
        .results
        .iter()
        .filter(|test| test.failure().is_some() && !subject.session.settings.test_files.contains(&test.file))
        .map(|test| &test.id);
    let excused: Vec<&str> = failing.chain(before.uncollected.keys()).map(String::as_str).collect();
    if !excused.is_empty() {
        answer.note(
            claim(format!("{} on the base already, excused", count(excused.len(), "failure")))
                .showing(excused.join("\n")),
        );
    }
    let working_files: BTreeSet<&String> = steady.values().map(|test| &test.file).collect();
    let unrun = before.collected.len().saturating_sub(before.results.len());
    if steady.len() <= excused.len() + unrun || working_files.len() < before.uncollected.len() {
        let text = format!(
            "most of the suite cannot run on the base: {} of {} pass",
            steady.len(),
            count(before.collected.len(), "test")
        );
        let text = if before.collected.is_empty() && excused.is_empty() {
            "the project has no tests that run".to_owned()
        } else {
            text
        };
        let settle = "Make the suite run without a network, choose a part of it with `test_args`, or waive `tests` in `required_gates`.";
        answer.doubt(claim(text).showing(&baseline.output), settle);
    } else if let Some(reason) = &before.inconsistency {
        answer.doubt(
            claim(format!("the suite does not run to its end on the base: {reason}")).showing(&baseline.output),
            "Leave out the test that stops the suite with `test_args`, or raise the limits.",
        );
    }
    (answer, steady)
}

struct Suite<'a> {
    subject: &'a Subject<'a>,
    steady: BTreeMap<&'a str, &'a TestResult>,
}

impl<'a> Suite<'a> {
    /// The tests are the base's own, so no edit of the patch's can make them easier.
    fn run(&self, patched: bool, only: Option<&[&str]>) -> Result<Logged, Error> {
        let (subject, mut edits) = (self.subject, Edits::new());
        if patched {
            edits = subject.candidate.fix.edits();
            edits.extend(subject.regression.edits.clone().into_iter().filter(|_| subject.session.allows("test-edits")));
        }
        let files: BTreeSet<String> = only.into_iter().flatten().map(|id| self.steady[id].file.clone()).collect();
        let plan = Plan {
            select: only.map(|ids| ids.iter().map(|id| (*id).to_owned()).collect()),
            canary: patched.then(|| subject.session.canary()),
            cpu_seconds: Some(subject.session.settings.test_cpu_seconds * 6.0),
            cpu_seconds_after_hang: Some(subject.session.settings.test_cpu_seconds / 5.0),
            cpu_seconds_by_test: self
                .steady
                .values()
                .map(|test| (test.id.clone(), test.cpu_seconds * 10.0 + 5.0))
                .collect(),
            ..Plan::default()
        };
        let seconds: f64 = subject.session.baseline()?.plain.results.iter().map(|test| test.seconds).sum();
        let start = Start { edits, test_files: files.into_iter().collect(), swappable: Vec::new() };
        let purpose = if only.is_some() { "tests that no longer pass" } else { "the suite" };
        subject.on_base(if patched { "patch" } else { "base" }, start).cold(
            purpose,
            &plan,
            Some(std::time::Duration::from_secs_f64(seconds * 5.0)),
        )
    }

    /// Those of `ids` that did not pass, the failed ones first.
    fn lost(&self, logged: &Logged, ids: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let results: BTreeMap<&str, bool> =
            logged.run.results.iter().map(|test| (test.id.as_str(), test.passed())).collect();
        let mut lost: Vec<&str> = ids.into_iter().filter(|id| results.get(id) != Some(&true)).collect();
        lost.sort_by_key(|id| !results.contains_key(id));
        lost
    }

    /// Those of the lost tests that the patch broke, and the run that shows it.
    fn confirm(&self, lost: &[&'a str]) -> Result<(Vec<&'a str>, Logged), Error> {
        let sample = &lost[..lost.len().min(MOST_RETRIED)];
        let (broken, alone) = self.compare(sample, Some(sample))?;
        // A test can also fail only after others, so the whole suite has the last word.
        if broken.is_empty() { self.compare(lost, None) } else { Ok((broken, alone)) }
    }

    /// Those of `ids` that fail on the patch and pass on the base, twice over.
    fn compare(&self, ids: &[&'a str], only: Option<&[&str]>) -> Result<(Vec<&'a str>, Logged), Error> {
        let mut patched = self.run(true, only)?;
        let mut broken = self.lost(&patched, ids.iter().copied());
        for round in 0..2 {
            if round > 0 && !broken.is_empty() {
                patched = self.run(true, only)?;
                broken = self.lost(&patched, broken);
            }
            if !broken.is_empty() {
                let unsteady = self.lost(&self.run(false, only)?, broken.iter().copied());
                broken.retain(|id| !unsteady.contains(id));
            }
        }
        Ok((broken, patched))
    }
}
