//! Does every test that passed on the base still pass, by name?

mod shards;

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{Claim, Edits, Source, Status};
use provefix_project::{FailureKind, Plan, Role, Start, TestResult};

use self::shards::{Shard, shards};
use super::Answer;
use crate::baseline::Baseline;
use crate::bench::Logged;
use crate::session::read;
use crate::subject::Subject;
use crate::wording::{self, code, count, ending};
use crate::{Error, parallel};

/// How many of the tests that no longer pass are run again to tell a breakage from bad luck.
const MOST_RETRIED: usize = 20;
/// A test that passes by the toss of a coin gets through this many rounds once in 256 times.
const ROUNDS: usize = 4;

pub fn judge(subject: &Subject<'_>) -> Result<Answer, Error> {
    let baseline = subject.baseline()?;
    let (mut answer, steady) = survey(subject, &baseline);
    if steady.is_empty() {
        return Ok(answer);
    }
    let suite = Suite { subject, steady };
    let shards = shards(&baseline.plain.results, if baseline.plain.is_judged_outside { 1 } else { subject.jobs() });
    let runs = parallel::map(shards.len(), &shards, |shard| suite.run_shard(shard))?;
    let logs: Vec<Source> = runs.iter().map(|logged| logged.log.clone()).collect();
    let lost = suite.lost(&runs, suite.steady.keys().copied());
    let refutation = |id: &str, run: &Logged| {
        let text = format!("{} passes on the base, and {} on the patch", code(id), ending(run.run.result(id)));
        Claim::new(text, [run.log.clone(), baseline.log.clone()]).showing(wording::failure(run, id))
    };
    if !lost.is_empty() {
        let (broken, last) = suite.confirm(&lost, &shards)?;
        let on_oracle = suite.on_oracle(&broken)?;
        for id in &lost {
            let logs = [&last].into_iter().chain(&on_oracle).map(|logged| logged.log.clone()).chain(logs.clone());
            let failure = |logged: &Logged| logged.run.result(id).and_then(TestResult::failure).cloned();
            let is_outdated = on_oracle.as_ref().and_then(failure).zip(failure(&last)).is_some_and(|(theirs, own)| {
                theirs.kind != FailureKind::Broken
                    && theirs.resembles(&own)
                    && theirs.error.to_string() == own.error.to_string()
            });
            if is_outdated {
                answer.note(Claim::new(
                    format!("{} fails in the same way on the fixed release, and is excused", code(id)),
                    logs,
                ));
            } else if broken.contains(id) {
                answer.refute(refutation(id, &last));
            } else if broken.is_empty() {
                answer.note(Claim::new(
                    format!("{} is flaky or depends on the order of tests, and is excused", code(id)),
                    logs,
                ));
            } else if answer.status() != Status::Failed && last.run.result(id).is_none() {
                answer.doubt(
                    refutation(id, &last),
                    "Bring the tests that the fixed release outdates up to date, with `--allow test-edits`.",
                );
            }
        }
    }
    // A run that a lost test cut short has been judged by the reruns. A run that ended has to be believable.
    let is_explained = |logged: &Logged| {
        logged.run.inconsistency.is_some() && (!lost.is_empty() || baseline.plain.inconsistency.is_some())
    };
    let mut forged = runs.iter().filter(|logged| !is_explained(logged));
    if let Some((reason, after)) = forged.find_map(|logged| Some((subject.session.forgery(logged)?, logged))) {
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
    let failing = baseline.plain.results.iter().filter(|test| test.failure().is_some()).count();
    let summary = if failing == 0 { summary } else { format!("{summary}; {failing} failed on the base already") };
    let scope = subject.part.description.as_ref().map(|part| format!("; only {part} were run"));
    let summary = summary + &scope.unwrap_or_default();
    answer.prove(Claim::new(&summary, [baseline.log.clone()].into_iter().chain(logs)));
    Ok(answer.summarised(summary))
}

/// Notes what is wrong with the suite before any patch, and gives the tests that a patch must keep.
fn survey<'a>(subject: &Subject<'_>, baseline: &'a Baseline) -> (Answer, BTreeMap<&'a str, &'a TestResult>) {
    let (before, mut answer) = (&baseline.plain, Answer::default());
    let claim = |text: String| Claim::new(text, [baseline.log.clone()]);
    let again: BTreeSet<&String> = baseline.profiled.collected.iter().collect();
    // A name that differs from run to run cannot be followed. An edited test is judged as a regression test.
    let is_named = |test: &&TestResult| again.is_empty() || again.contains(&test.id);
    let is_edited = |test: &&TestResult| subject.session.allows("test-edits") && subject.regression.changes(&test.file);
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
    // A file that cannot be loaded is taken to hold a test for each of its functions.
    let functions_in = |path: &String| {
        let file = read(subject.session.base.tree(), path).ok().flatten();
        file.map_or(1, |file| provefix_syntax::Source::parse(path, file.bytes).functions().count())
    };
    let unloaded: usize = before.uncollected.keys().map(functions_in).sum();
    let is_broken = |test: &&TestResult| test.failure().is_some_and(|failure| failure.kind == FailureKind::Broken);
    let unrun =
        before.collected.len().saturating_sub(before.results.len()) + before.results.iter().filter(is_broken).count();
    // A test that runs and fails, as one that needs a network does, is an old failure and not one that cannot run.
    if steady.len() < (unrun + unloaded).max(1) {
        let text = format!(
            "most of the suite cannot run on the base: {} pass, and about {} cannot be loaded or set up",
            steady.len(),
            unrun + unloaded
        );
        let text = if before.collected.is_empty() && excused.is_empty() {
            let part = subject.part.description.as_ref();
            part.map_or("the project has no tests that run".to_owned(), |part| {
                format!("the scope, {part}, holds no test")
            })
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
    fn run_shard(&self, shard: &Shard) -> Result<Logged, Error> {
        let plan = Plan { select: shard.tests.clone(), is_extra: shard.is_extra, ..Plan::default() };
        self.run_plan(true, "the suite", Vec::new(), plan)
    }

    /// The tests are the base's own, so no edit of the patch's can make them easier.
    fn run_plan(&self, patched: bool, purpose: &str, test_files: Vec<String>, plan: Plan) -> Result<Logged, Error> {
        let (subject, session, mut edits) = (self.subject, self.subject.session, Edits::new());
        if patched {
            edits = subject.candidate.fix.edits();
            edits.extend(subject.regression.edits.clone().into_iter().filter(|_| session.allows("test-edits")));
        }
        let plan = Plan {
            within: subject.part.within.clone(),
            canary: patched.then(|| session.canary()),
            cpu_seconds_by_test: self
                .steady
                .values()
                .map(|test| (test.id.clone(), test.cpu_seconds * 10.0 + 5.0))
                .collect(),
            ..session.patient(plan)
        };
        let seconds: f64 = subject.baseline()?.plain.results.iter().map(|test| test.seconds).sum();
        let is_edited = patched && session.allows("test-edits");
        let inline_tests = if is_edited { subject.regression.inline_tests.clone() } else { Edits::new() };
        let start = Start { edits, inline_tests, test_files, ..Start::default() };
        let bench = if patched { subject.on_patch(start) } else { subject.on_base("base", start) };
        bench.cold(purpose, &plan, Some(std::time::Duration::from_secs_f64(seconds * 5.0)))
    }

    /// The base's own versions of some tests, on the oracle.
    fn on_oracle(&self, ids: &[&str]) -> Result<Option<Logged>, Error> {
        let session = self.subject.session;
        let files: BTreeSet<&String> = ids.iter().map(|id| &self.steady[id].file).collect();
        let files = files.into_iter().filter(|file| session.base.layout().role(file) == Role::Test);
        let edits: Edits =
            files.map(|file| Ok((file.clone(), read(session.base.tree(), file)?))).collect::<Result<_, Error>>()?;
        let start = Start { test_files: edits.keys().cloned().collect(), edits, ..Start::default() };
        let bench = (!start.edits.is_empty()).then(|| session.on_oracle(start, &self.subject.cancel)).flatten();
        let select = Some(ids.iter().map(|id| (*id).to_owned()).collect());
        let plan = Plan { select, cpu_seconds: Some(session.settings.test_cpu_seconds), ..Plan::default() };
        bench
            .map(|bench| bench.cold("tests that no longer pass", &plan, self.subject.regression.time(session)))
            .transpose()
    }

    /// Those of `ids` that did not pass, the failed ones first.
    fn lost(&self, runs: &[Logged], ids: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let results: BTreeMap<&str, bool> =
            runs.iter().flat_map(|logged| &logged.run.results).map(|test| (test.id.as_str(), test.passed())).collect();
        let mut lost: Vec<&str> = ids.into_iter().filter(|id| results.get(id) != Some(&true)).collect();
        lost.sort_by_key(|id| !results.contains_key(id));
        lost
    }

    /// Those of the lost tests that the patch broke, and the run that shows it.
    fn confirm(&self, lost: &[&'a str], shards: &[Shard]) -> Result<(Vec<&'a str>, Logged), Error> {
        let sample = &lost[..lost.len().min(MOST_RETRIED)];
        let files: BTreeSet<String> = sample.iter().map(|id| self.steady[id].file.clone()).collect();
        let (broken, alone) = self.compare(
            sample,
            files.into_iter().collect(),
            Some(sample.iter().map(|id| (*id).to_owned()).collect()),
        )?;
        if !broken.is_empty() {
            return Ok((broken, alone));
        }
        // A test can also fail only after others, so a run with those has the last word.
        match self.with_predecessors(lost, shards)? {
            ids if ids.len() == sample.len() && sample.len() == lost.len() => Ok((broken, alone)),
            ids => self.compare(lost, Vec::new(), Some(ids).filter(|ids| !ids.is_empty())),
        }
    }

    /// The lost tests with the others of their shards. Where the patch's code is known not to run in them, only the
    /// others that do run it can have changed anything for them.
    fn with_predecessors(&self, lost: &[&str], shards: &[Shard]) -> Result<Vec<String>, Error> {
        let (baseline, (_, affected)) = (self.subject.baseline()?, self.subject.affected());
        let is_apart = |test: &&TestResult| !test.functions.is_empty() && test.functions.is_disjoint(&affected);
        let apart: BTreeSet<&str> = baseline.profiled.results.iter().filter(is_apart).map(|test| &*test.id).collect();
        let is_narrowed = !affected.is_empty() && lost.iter().all(|id| apart.contains(id));
        let is_lost = |id: &String| lost.contains(&id.as_str());
        let tests = shards.iter().flat_map(|shard| &shard.tests).filter(|ids| ids.iter().any(is_lost)).flatten();
        Ok(tests.filter(|id| is_lost(id) || !is_narrowed || !apart.contains(id.as_str())).cloned().collect())
    }

    /// Those of `ids` that fail on the patch and pass on the base in every round.
    fn compare(
        &self,
        ids: &[&'a str],
        files: Vec<String>,
        select: Option<Vec<String>>,
    ) -> Result<(Vec<&'a str>, Logged), Error> {
        let plan = Plan { select, ..Plan::default() };
        let run = |patched| self.run_plan(patched, "tests that no longer pass", files.clone(), plan.clone());
        let mut patched = run(true)?;
        let mut broken = self.lost(std::slice::from_ref(&patched), ids.iter().copied());
        for round in 0..ROUNDS {
            if round > 0 && !broken.is_empty() {
                patched = run(true)?;
                broken = self.lost(std::slice::from_ref(&patched), broken);
            }
            if !broken.is_empty() {
                let unsteady = self.lost(&[run(false)?], broken.iter().copied());
                broken.retain(|id| !unsteady.contains(id));
            }
        }
        Ok((broken, patched))
    }
}
