//! Does the fixed release agree with the test, and do its own tests for the flaw agree with the patch?

use std::collections::BTreeSet;
use std::time::Duration;

use provefix_catalog::Effect;
use provefix_evidence::{Claim, Edits, FileChange, Status};
use provefix_project::{FailureKind, Plan, Project, Role, Start, TestResult, Watch};
use provefix_syntax::Revision;

use super::Answer;
use super::reproducer::shows_flaw;
use crate::bench::{Bench, Logged};
use crate::session::read;
use crate::study::{Case, Kind, Study, selection};
use crate::subject::{changed_test_functions, has_inline_tests, revision, split_inline_tests};
use crate::wording::{self, code, count, ending};
use crate::{Error, compare, cut_fix, parallel};

/// Upstream's attacks run for real on the base, and one may wait forever.
const UPSTREAM_TIME: Duration = Duration::from_secs(15);

pub fn judge(study: &Study<'_>) -> Result<Answer, Error> {
    let mut answer = judge_by_release(study)?;
    if answer.status() != Status::Failed {
        super::advisory::judge(study, &mut answer)?;
    }
    Ok(answer)
}

fn judge_by_release(study: &Study<'_>) -> Result<Answer, Error> {
    let (Some(oracle), Some(bench)) = (study.subject.session.oracle, &study.oracle) else {
        return Ok(Answer::not_applicable("no fixed release was given"));
    };
    let mut answer = Answer::default();
    let cases = || study.cases.iter().filter(|case| !matches!(case.kind, Kind::Suite));
    let logged = bench.run(
        "the regression test",
        &Edits::new(),
        &Plan { reusable: true, watch: Some(Watch::default()), ..selection(cases().map(|case| &case.green), 10.0) },
        Study::time(cases()),
    )?;
    if logged.run.results.is_empty() && study.reds().any(|case| logged.run.uncollected.contains_key(&case.green.file)) {
        let summary = "the regression test cannot be loaded on the fixed release, so that release judged nothing";
        answer.note(Claim::new(summary, [logged.log.clone()]).showing(wording::failure(&logged, "")));
        return Ok(answer.summarised(summary));
    }
    let result = |id: &str| logged.run.result(id);
    let claim = |id: &str| {
        Claim::new(format!("{} {} on the fixed release", code(id), ending(result(id))), [logged.log.clone()])
            .showing(wording::failure(&logged, id))
    };
    // Upstream may make an input harmless where this patch refuses it.
    let expects_refusal = |case: &Case| case.failure().is_some_and(|failure| failure.kind == FailureKind::NotRefused);
    let still_red = |case: &&Case| case.is_red_in(&logged.run);
    let treats_otherwise = |case: &Case| {
        let [before, fixed] = [case.on_base.as_ref(), result(&case.green.id)].map(|test| test?.observed.as_ref());
        before
            .zip(fixed)
            .is_some_and(|(before, fixed)| !compare::acts_alike(before, fixed) || before.opened != fixed.opened)
    };
    if let Some(first) =
        study.reds().next().filter(|_| study.reds().all(|case| still_red(&case) && !expects_refusal(case)))
    {
        let mut claim = claim(&first.green.id);
        claim.text += ", as every red test does: they are not about the flaw that it fixed";
        answer.refute(claim);
    }
    for case in cases().filter(|case| !result(&case.green.id).is_some_and(TestResult::passed)) {
        let failure = result(&case.green.id).and_then(TestResult::failure);
        let is_suspect = study.own_inputs(case).iter().any(|input| resembles_attack(study, &input.data));
        match (&case.kind, failure) {
            // The test expects this patch's own way to refuse, and upstream has another.
            (Kind::Red(_), Some(_)) if !still_red(&case) || (expects_refusal(case) && treats_otherwise(case)) => {
                answer.note(claim(&case.green.id))
            }
            (Kind::Control, Some(failure)) if is_suspect && shows_flaw(failure) => {
                let mut claim = claim(&case.green.id);
                claim.text += ": it asserts what the flawed code does with an attack";
                answer.refute(claim);
            }
            _ => {
                answer.doubt(claim(&case.green.id), "Make the test pass on the fixed release, or leave `--oracle` out.")
            }
        }
    }
    let mut summary = "the regression test holds on the fixed release".to_owned();
    answer.prove(Claim::new(&summary, [logged.log.clone()]));
    if answer.status() != Status::Failed {
        let red = judge_upstream_tests(study, oracle, &mut answer)?;
        summary += &format!("; {} of upstream's own, red on the base, checked too", count(red, "new test"));
    }
    Ok(answer.summarised(summary))
}

/// Whether an input is unmistakably one of the class's attacks, or aims at the same file as a red test does.
fn resembles_attack(study: &Study<'_>, input: &[u8]) -> bool {
    let target = |data: &[u8]| {
        data.iter()
            .rposition(|byte| *byte == b'/')
            .map(|slash| data[slash + 1..].to_vec())
            .filter(|name| name.len() > 3)
    };
    let mut attacks = study.reds().filter_map(|case| study.payloads(case).first().copied());
    study.class.is_some_and(|class| {
        let aims_alike = class.effects.contains(&Effect::OutsideFile)
            && target(input).is_some()
            && attacks.any(|attack| target(&attack.data) == target(input));
        class.recognises(input) || aims_alike
    })
}

/// The tests that the fixed release added or changed, with their data.
fn upstream_tests(base: &dyn Project, oracle: &dyn Project) -> Result<(Start, BTreeSet<String>), Error> {
    let (old, new) = (base.tree(), oracle.tree());
    let (mut start, mut functions, mut whole_files) = (Start::default(), BTreeSet::new(), false);
    let name = |path: &str| path.rsplit('/').next().map(str::to_owned);
    for path in new
        .paths()
        .filter(|path| oracle.layout().role(path) == Role::Test && old.file_hash(path) != new.file_hash(path))
    {
        let Ok(Some(file)) = read(new, path) else { continue };
        if oracle.layout().holds_tests(path) {
            let moved = || old.paths().find(|other| name(other) == name(path) && !new.contains(other));
            let before = read(old, if old.contains(path) { path } else { moved().unwrap_or(path) })?;
            let revision = Revision::new(path, &before.map(|file| file.bytes).unwrap_or_default(), &file.bytes);
            let changed = changed_test_functions(&revision);
            if changed.as_ref().is_none_or(|names| !names.is_empty())
                && !revision.before.means_the_same(&revision.after)
            {
                whole_files |= changed.is_none();
                functions.extend(changed.into_iter().flatten());
                start.test_files.push(path.to_owned());
            }
        }
        start.edits.insert(path.to_owned(), Some(file));
    }
    for path in new.paths().filter(|path| old.contains(path) && old.file_hash(path) != new.file_hash(path)) {
        let change = FileChange { path: path.to_owned(), before: read(old, path)?, after: read(new, path)? };
        let has_tests = has_inline_tests(oracle.layout(), path, change.after.as_ref());
        if let Some(tests) = has_tests.then(|| split_inline_tests(change).1).flatten() {
            let changed = changed_test_functions(&revision(&tests));
            whole_files |= changed.is_none();
            functions.extend(changed.into_iter().flatten());
            start.test_files.push(tests.path.clone());
            start.inline_tests.insert(tests.path, tests.after);
        }
    }
    Ok((start, if whole_files { BTreeSet::new() } else { functions }))
}

/// Gives the number of upstream's tests that are red on the base.
fn judge_upstream_tests(study: &Study<'_>, oracle: &dyn Project, answer: &mut Answer) -> Result<usize, Error> {
    let (subject, session) = (study.subject, study.subject.session);
    let (start, functions) = upstream_tests(session.base, oracle)?;
    if start.test_files.is_empty() {
        return Ok(0);
    }
    let on_base = subject.on_base("base", start.clone());
    let run = |bench: &Bench<'_>, plan: &Plan| bench.run("upstream's new tests", &Edits::new(), plan, UPSTREAM_TIME);
    let plan = Plan { functions, cpu_seconds: Some(2.0), reusable: true, ..Plan::default() };
    let on_patch = subject.on_patch(start.clone()).edited("patch", &subject.candidate.fix.edits());
    let (before, after) = parallel::both(|| run(&on_base, &plan), || run(&on_patch, &plan))?;
    let failure = |logged: &'_ Logged, id: &str| {
        logged.run.result(id).and_then(TestResult::failure).filter(|failure| shows_flaw(failure)).cloned()
    };
    let red: Vec<&String> =
        before.run.results.iter().map(|test| &test.id).filter(|id| failure(&before, id).is_some()).collect();
    let unchanged = |id: &&String| {
        failure(&before, id).zip(failure(&after, id)).is_some_and(|(before, after)| before.resembles(&after))
    };
    // An error may be the patch's own way to refuse. A panic where upstream's fix works is not.
    let panics = |id: &String| failure(&after, id).is_some_and(|failure| failure.error.is_fatal);
    let left: Vec<String> = red.iter().copied().filter(|id| unchanged(id) || panics(id)).cloned().collect();
    if left.is_empty() {
        return Ok(red.len());
    }
    // A release also tests its other changes. A test is for this flaw if upstream's fix alone turns it green.
    let Some(cut) = cut_fix(session, &subject.candidate.tests)?.into_iter().flatten().next() else {
        let text =
            "these tests of upstream's still fail on the patch; it is not known whether they are about this flaw";
        answer.note(Claim::new(text, [after.log.clone()]).showing(left.join("\n")));
        return Ok(red.len() - left.len());
    };
    let on_fix = run(
        &on_base.edited("base with upstream's fix", &cut.fix.edits()),
        &Plan { select: Some(left), ..plan.clone() },
    )?;
    let related: Vec<String> = on_fix.run.passed().map(|test| test.id.clone()).collect();
    if related.is_empty() {
        return Ok(red.len());
    }
    let plan = Plan { select: Some(related.clone()), watch: Some(Watch::default()), ..plan };
    let (before, after) = parallel::both(|| run(&on_base, &plan), || run(&on_patch, &plan))?;
    let refuses = study.reds().any(|case| compare::raises(&case.observed));
    for id in &related {
        let [old, new] = [&before, &after].map(|logged| logged.run.result(id).and_then(|test| test.observed.as_ref()));
        let untouched = old.zip(new).is_none_or(|(old, new)| compare::acts_alike(old, new));
        let also = if unchanged(&id) { " as on the base" } else { "" };
        let text = format!("upstream's {} {} on the patch{also}", code(id), ending(after.run.result(id)));
        let claim = Claim::new(text, [after.log.clone(), before.log.clone(), on_fix.log.clone()])
            .showing(wording::failure(&after, id));
        match failure(&after, id).map(|failure| failure.kind) {
            Some(FailureKind::Hang | FailureKind::Crash) => answer.refute(claim),
            // Upstream may refuse more than it has to, and a patch that makes an input harmless need not refuse it.
            Some(FailureKind::NotRefused) if !refuses => answer.note(claim),
            Some(_) if panics(id) => answer.doubt(claim, "Handle the input of upstream's test without a panic."),
            Some(_) if untouched => {
                answer.doubt(claim, "Stop the input of upstream's test too, or show that it is harmless.")
            }
            _ => answer.note(claim),
        }
    }
    Ok(red.len())
}
