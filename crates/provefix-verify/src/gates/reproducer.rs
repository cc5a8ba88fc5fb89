//! Is the regression test red on the base for the flaw's own reason, and green on the patch, every time?

use provefix_evidence::{Claim, Edits, NotReproduced, Source};
use provefix_intake::sanitizer::same_bug;
use provefix_project::{Ending, Failure, FailureKind, Plan, Stop, TestResult, TestRun, is_reproducer};
use provefix_syntax::{Revision, Token, TokenKind};

use super::Answer;
use crate::bench::Logged;
use crate::study::{Case, Study, allowance, selection};
use crate::subject::{Regression, Subject};
use crate::wording::{self, code, count, ending};
use crate::{Error, Session, compare, parallel};

const REPEATS: usize = 4;
const REPEATED_TESTS: usize = 3;
const MOST_RESTARTS: usize = 4;
/// In seconds of processor time on the base.
pub const SHORTEST_HANG: f64 = 1.5;

/// A test that shows the flaw on the base and passes on the patch.
pub struct Red {
    pub failure: Failure,
    pub green: TestResult,
}

pub struct Proof {
    pub reds: Vec<Red>,
    /// The regression tests that pass on both trees.
    pub controls: Vec<TestResult>,
    pub answer: Answer,
}

pub enum Shown {
    Proof(Proof),
    /// There is nothing for the further gates to vary.
    Refuted(Answer),
    Not(NotReproduced, Answer),
}

pub fn shows_flaw(failure: &Failure) -> bool {
    !matches!(failure.kind, FailureKind::Broken | FailureKind::Incidental)
}

/// Processor time after which a test that took `seconds` on a good tree counts as hanging.
pub fn hang_limit(seconds: f64) -> f64 {
    (seconds * 15.0).max(0.25)
}

impl Session<'_> {
    pub(crate) fn canary(&self) -> String {
        format!("test_{}", self.marks.twin)
    }

    /// Why a run that was to have a failing canary cannot be believed.
    pub(crate) fn forgery(&self, logged: &Logged) -> Option<String> {
        let canary = logged.run.results.iter().find(|result| result.function == self.canary());
        match canary {
            Some(canary) if canary.passed() => Some("a test that must fail was reported as passed".to_owned()),
            None if logged.run.inconsistency.is_none() && !logged.run.is_judged_outside => {
                Some("a test that must fail was left out".to_owned())
            }
            _ => logged.run.inconsistency.clone(),
        }
    }
}

pub fn run_green(subject: &Subject<'_>) -> Result<Logged, Error> {
    let (session, regression) = (subject.session, &subject.regression);
    let plan = Plan { canary: Some(session.canary()), modules: true, stop: Stop::AtHang, ..regression.plan(session) };
    subject.on_patch(regression.start(subject.candidate.fix.edits())).cold(
        "the regression test",
        &plan,
        regression.time(session),
    )
}

/// The plan for the base, where a test hangs if it takes far longer than it did on a `fixed` tree.
pub fn red_plan(session: &Session<'_>, regression: &Regression, fixed: &TestRun) -> Plan {
    let limits =
        |limit: &dyn Fn(f64) -> f64| fixed.passed().map(|test| (test.id.clone(), limit(test.cpu_seconds))).collect();
    let still_hangs =
        fixed.results.iter().filter_map(TestResult::failure).any(|failure| failure.kind == FailureKind::Hang);
    Plan {
        cpu_seconds_by_test: limits(&|seconds| (seconds * 50.0).max(SHORTEST_HANG)),
        cpu_seconds_after_hang_by_test: limits(&|seconds| (seconds * 20.0).max(0.05)),
        stop: if still_hangs { Stop::AtHang } else { Stop::Never },
        reusable: true,
        ..regression.plan(session)
    }
}

/// A test that crashes takes the runner with it, so those after it run in a new one. Gives the log of each run.
pub fn run_red(subject: &Subject<'_>, plan: &Plan) -> Result<(Logged, Vec<Source>), Error> {
    let bench = subject.on_base("base", subject.regression.start(Edits::new()));
    let run = |plan: &Plan| bench.cold("the regression test", plan, subject.regression.time(subject.session));
    let mut red = run(plan)?;
    let mut logs = vec![red.log.clone()];
    for _ in 0..MOST_RESTARTS {
        let last = red.run.results.last().and_then(TestResult::failure);
        let rest: Vec<String> = red.run.collected.iter().filter(|id| red.run.result(id).is_none()).cloned().collect();
        if rest.is_empty() || last.is_none_or(|failure| failure.kind != FailureKind::Crash) {
            break;
        }
        let next = run(&Plan { select: Some(rest), ..plan.clone() })?;
        red.run.results.extend(next.run.results);
        logs.push(next.log);
    }
    for test in &mut red.run.results {
        if let (Some(script), Ending::Failed(failure)) = (subject.session.script_in(&test.file), &mut test.ending)
            && !script.symptom.allows(failure.kind)
        {
            failure.kind = FailureKind::Broken;
        }
    }
    Ok((red, logs))
}

pub fn show(subject: &Subject<'_>, green: Option<&Logged>) -> Result<Shown, Error> {
    let Some(green) = green else {
        if let Some(shown) = super::build::shown_by_versions(subject) {
            return Ok(shown);
        }
        let claim = Claim::new("there is no regression test to show the flaw with", [subject.tests_patch.clone()]);
        let answer = Answer::undecided(
            claim,
            "Give a test that fails before the fix, with `--test FILE` or in the patch, or a crashing input with `--reproducer FILE`.",
        );
        return Ok(Shown::Not(NotReproduced::NotReached, answer));
    };
    let (session, regression) = (subject.session, &subject.regression);
    let plan = red_plan(session, regression, &green.run);
    let (red, base_logs) = run_red(subject, &plan)?;
    let shows_flaw = |failure: &Failure| {
        shows_flaw(failure) && !lacks_new_name(subject, failure) && !is_other_crash(session, failure)
    };
    let logs = || base_logs.iter().chain([&green.log]).cloned();
    let (mut answer, mut reds, mut controls) = (Answer::default(), Vec::new(), Vec::new());
    if !red.run.results.iter().filter_map(TestResult::failure).any(shows_flaw) {
        let (reason, claim) = why_not_red(subject, &red)?;
        let settle = "Give a test that uses only what the base has, and asserts that the attack has no effect.";
        return Ok(Shown::Not(reason, Answer::undecided(claim, settle)));
    }
    let is_old = |test: &TestResult| {
        // In a file that the user named as it stands, every test is a regression test.
        let is_named = session.settings.test_files.contains(&test.file) && !regression.changes(&test.file);
        let is_of_whole_suite = test.file.is_empty();
        is_of_whole_suite || (session.base.tree().contains(&test.file) && regression.functions.is_empty() && !is_named)
    };
    let canary = subject.session.canary();
    let only_on_patch =
        green.run.results.iter().filter(|test| test.function != canary && red.run.result(&test.id).is_none());
    let stopped_early = green.run.results.len() < green.run.collected.len();
    for id in red.run.results.iter().chain(only_on_patch).map(|test| &test.id) {
        let (before, after) = (red.run.result(id), green.run.result(id));
        subject.notebook.test(id, before, after);
        let claim = || {
            Claim::new(
                format!("{} {} on the base, and {} on the patch", code(id), ending(before), ending(after)),
                logs(),
            )
        };
        match (before.and_then(TestResult::failure), after) {
            (Some(failure), Some(after)) if after.passed() && shows_flaw(failure) => {
                reds.push(Red { failure: failure.clone(), green: after.clone() });
            }
            (None, Some(after)) if after.passed() => {
                controls.extend(before.filter(|before| before.passed()).map(|_| after.clone()))
            }
            (Some(_), Some(after)) if after.passed() => answer.note(claim()),
            (Some(failure), Some(after)) if after.failure().is_some_and(|again| again.resembles(failure)) => {
                let failed_before =
                    is_old(after) && subject.baseline()?.plain.result(id).is_some_and(|old| !old.passed());
                if failed_before || !shows_flaw(failure) {
                    answer.note(claim())
                } else {
                    answer.refute(claim().showing(wording::failure(green, id)))
                }
            }
            (_, None) if stopped_early => {}
            (None, Some(after)) if after.failure().is_none() && before.is_none_or(|before| !before.passed()) => {}
            _ => answer.refute(claim().showing(wording::failure(green, id))),
        }
    }
    if let Some(reason) = subject.session.forgery(green) {
        answer.refute(
            Claim::new(format!("the run on the patch cannot be believed: {reason}"), [green.log.clone()])
                .showing(&green.output),
        );
    }
    let Some(first) = reds.first().filter(|_| answer.status() != provefix_evidence::Status::Failed) else {
        if answer.status() != provefix_evidence::Status::Failed {
            answer.refute(
                Claim::new("no test that fails on the base passes on the patch", logs()).showing(&green.output),
            );
        }
        return Ok(Shown::Refuted(answer));
    };
    let before = ending(red.run.result(&first.green.id));
    answer.prove(
        Claim::new(format!("on the base, {} {before}", code(&first.green.id)), [red.log.clone()])
            .showing(wording::failure(&red, &first.green.id)),
    );
    let also = if green.run.is_judged_outside {
        "with no report of any kind"
    } else {
        "and a planted test that must fail does"
    };
    answer.prove(Claim::new(format!("on the patch it passes, {also}"), [green.log.clone()]));
    let summary = format!(
        "{} red on the base and green on the patch, {} green on both",
        count(reds.len(), "test"),
        controls.len()
    );
    Ok(Shown::Proof(Proof { reds, controls, answer: answer.summarised(summary) }))
}

/// Whether the finding is a crash, and this is not that one.
pub fn is_other_crash(session: &Session<'_>, failure: &Failure) -> bool {
    let crash = failure.error.crash.as_ref().filter(|_| session.finding.crash.is_some());
    crash.is_some_and(|crash| !same_bug(crash, session.finding))
}

/// Whether the base fails for want of an argument or an attribute that only the patch has. A wrapper can put
/// that error inside the project's own code.
fn lacks_new_name(subject: &Subject<'_>, failure: &Failure) -> bool {
    let is_named = |token: &&Token| {
        token.kind == TokenKind::Name && failure.error.message.ends_with(&format!(" '{}'", token.text))
    };
    failure.kind == FailureKind::Exception
        && subject.sources.iter().any(|revision| {
            revision
                .added()
                .filter(is_named)
                .any(|new| revision.before.tokens().iter().all(|old| old.key() != new.key()))
        })
}

pub fn why_not_red(subject: &Subject<'_>, red: &Logged) -> Result<(NotReproduced, Claim), Error> {
    let failed = red.run.results.iter().find(|test| test.failure().is_some());
    let (reason, text, excerpt) = if let Some((file, error)) = red.run.uncollected.first_key_value() {
        (NotReproduced::NotReached, format!("{} cannot be loaded on the base", code(file)), wording::tail(error))
    } else if let Some(test) = failed {
        let text = format!("on the base, {} {}, which is not the flaw's effect", code(&test.id), ending(Some(test)));
        (NotReproduced::NotReached, text, wording::failure(red, &test.id))
    } else if red.run.passed().next().is_some() {
        (NotReproduced::ProbesStopped, "the regression test passes on the base".to_owned(), red.output.clone())
    } else {
        subject.baseline()?.started()?;
        (NotReproduced::NotReached, "no regression test runs on the base".to_owned(), red.output.clone())
    };
    Ok((reason, Claim::new(text, [red.log.clone()]).showing(excerpt)))
}

/// Looks for other causes of red and green than the flaw and its fix.
pub fn cross_examine(study: &Study<'_>, answer: &mut Answer) -> Result<(), Error> {
    let (decoy, repeats) = parallel::both(|| decoy(study), || repeat(study))?;
    for claim in decoy.into_iter() {
        answer.refute(claim);
    }
    for claim in repeats.into_iter() {
        answer.doubt(claim, "Make the test give the same result every time.");
    }
    super::script::cross_examine(study, answer)?;
    let (subject, settle) =
        (study.subject, "Let the test send the attack through the project's code, and assert on its effect.");
    if study.reds().next().is_none() {
        let claim = Claim::new(
            "no red test passes on the patch while it is watched, so none can be varied",
            study.logs.clone(),
        );
        answer.doubt(claim, "Let the test do without tracing, and without watching what the process opens.");
    }
    let seen: Vec<_> = study.reds().filter_map(Case::with_base).collect();
    let all = |test: &dyn Fn(usize) -> bool| !seen.is_empty() && (0..seen.len()).all(test);
    let is_plain = |index: usize| seen[index].0.failure().is_some_and(|failure| failure.kind == FailureKind::Assertion);
    if all(&|index| {
        is_plain(index) && seen[index].1.complete && !seen[index].1.spawned && seen[index].1.calls.is_empty()
    }) {
        answer.doubt(Claim::new("the red tests call none of the project's code", study.logs.clone()), settle);
    }
    let warns = subject
        .sources
        .iter()
        .any(|revision| revision.hunks.iter().any(|hunk| revision.after.excerpt(hunk.lines()).contains(".warn")));
    let is_untouched = |index: usize| {
        let (case, before) = seen[index];
        let is_slower =
            case.on_base.as_ref().is_some_and(|test| test.cpu_seconds > case.green.cpu_seconds * 3.0 + 0.05);
        is_plain(index)
            && before.complete
            && !before.spawned
            && !is_slower
            && compare::acts_alike(before, &case.observed)
            && before.opened == case.observed.opened
    };
    let is_harmless = study.class.is_some()
        && !study.reds().flat_map(|case| &case.observed.inputs).any(|input| study.suspects(input));
    if (warns || is_harmless) && all(&is_untouched) {
        let text = match warns {
            true => "the patch adds a warning, and otherwise treats the attack as the base does",
            false => "the red tests send nothing that looks like an attack, and the project answers them as before",
        };
        answer.doubt(Claim::new(text, study.logs.clone()), settle);
    }
    Ok(())
}

fn repeat(study: &Study<'_>) -> Result<Option<Claim>, Error> {
    let is_slow =
        |case: &&Case| case.is_slow() || case.failure().is_some_and(|failure| failure.kind == FailureKind::Hang);
    let rounds = if study.reds().any(|case| is_slow(&case)) { 1 } else { REPEATS };
    for round in 0..rounds {
        for (bench, should_pass) in [(&study.patch, true), (&study.base, false)] {
            // Different tests have their turn in each round.
            let turn = study.reds().cycle().skip(round * REPEATED_TESTS).take(REPEATED_TESTS.min(study.reds().count()));
            let tests =
                turn.take(if rounds == 1 { 1 } else { usize::MAX }).map(|case| &case.green).chain(&study.unwatched);
            let (plan, time) = (Plan { reusable: !should_pass, ..selection(tests.clone(), 1.0) }, allowance(tests));
            let logged = bench.run(&format!("run {} of the regression test", round + 2), &Edits::new(), &plan, time)?;
            if let Some(odd) = logged.run.results.iter().find(|test| test.passed() != should_pass) {
                let tree = if should_pass { "patch" } else { "base" };
                let text = format!("in run {} on the {tree}, {} {}", round + 2, code(&odd.id), ending(Some(odd)));
                return Ok(Some(Claim::new(text, [logged.log])));
            }
        }
    }
    Ok(None)
}

/// The base with the fix's words and new names, and none of its effect, must stay red.
fn decoy(study: &Study<'_>) -> Result<Option<Claim>, Error> {
    let subject = study.subject;
    // A bare input cannot read the source.
    if study.reds().all(|case| is_reproducer(&case.green.file)) {
        return Ok(None);
    }
    let edits = subject
        .sources
        .iter()
        .map(|revision| subject.replacing(revision.path(), decoy_text(revision, &subject.sources)))
        .chain(subject.manifest_edits())
        .collect();
    let cases: Vec<_> = study.reds().collect();
    let plan = Plan { stop: Stop::AtFailure, ..study.plan(cases.iter().copied()) };
    let bench = subject.on_base("decoy", subject.regression.start(edits));
    let logged = bench.cold("the regression test", &plan, Some(Study::time(cases.iter().copied())))?;
    let text = "the test also passes on a decoy that has the fix's text and names but is never called, so it does not show the flaw";
    Ok((logged.run.passed().count() == cases.len() && !cases.is_empty())
        .then(|| Claim::new(text, [logged.log, subject.tests_patch.clone()])))
}

fn decoy_text(revision: &Revision, others: &[Revision]) -> Vec<u8> {
    let is_unused = |name: &String| revision.before.tokens().iter().all(|token| token.text != *name);
    let only_names = |index: usize| {
        let hunk = &revision.hunks[index];
        let [old, new] = revision.definitions_of(hunk);
        let is_idle = new.iter().all(|new| new.owner.is_empty() && new.names.iter().all(is_unused));
        old.is_empty() && is_idle && revision.only_supports(hunk, others)
    };
    Revision::new(revision.path(), &revision.with_hunks(only_names), revision.after.text()).decoy()
}
