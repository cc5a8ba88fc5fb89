//! On legitimate input, does the project return, raise and do what it did before?

use provefix_evidence::{Claim, Edits, Status};
use provefix_project::{Observed, Plan, Watch};
use provefix_syntax::Edit;

use super::Answer;
use crate::bench::Bench;
use crate::compare::{self, Change};
use crate::experiment::Tried;
use crate::near_miss::{self, SETTLE};
use crate::study::{Case, Study, runs};
use crate::wording::{code, count};
use crate::{Error, parallel};

/// Unexplained differences are broad from this many tests on.
const BROAD: usize = 3;
/// What a fix has no call to start doing.
const GRAVE_EFFECTS: [&str; 4] = ["process", "network", "delete", "environment"];

pub fn judge<'s>(study: &'s Study<'_>) -> Result<(Answer, Vec<Tried<'s>>), Error> {
    let mut answer = Answer::default();
    let compared = compare_own_inputs(study, &mut answer)?;
    let tried =
        if answer.status() == Status::Failed { Vec::new() } else { near_miss::try_all(study, false, &mut answer)? };
    if compared == 0 {
        return Ok((answer.summarised("no test sends a legitimate input into the changed code"), tried));
    }
    let summary =
        format!("{} and {} near misses show no unexplained change", count(compared, "legitimate test"), tried.len());
    answer.prove(Claim::new(&summary, study.logs.clone()));
    Ok((answer.summarised(summary), tried))
}

/// Compares the tests as they are, on more than they assert. Gives the number of legitimate ones.
fn compare_own_inputs(study: &Study<'_>, answer: &mut Answer) -> Result<usize, Error> {
    let legitimate: Vec<(&Case, &Observed)> =
        study.legitimate().filter_map(Case::with_base).filter(|(_, before)| !before.calls.is_empty()).collect();
    let claim =
        |case: &Case, text: String| Claim::new(format!("in {}, {text}", code(&case.green.id)), study.logs.clone());
    let had = |effect: &String| {
        study.cases.iter().filter_map(Case::with_base).any(|(_, before)| before.effects.contains(effect))
    };
    for (case, _) in &legitimate {
        if let Some(effect) =
            case.observed.effects.iter().find(|effect| GRAVE_EFFECTS.contains(&effect.as_str()) && !had(effect))
        {
            let claim = claim(case, format!("the patch has a side effect that the base has not: {effect}"));
            let allowance = match effect.as_str() {
                "process" => "processes",
                other => other,
            };
            if study.subject.session.allows(allowance) {
                answer.note(claim)
            } else {
                answer.refute(claim)
            }
            break;
        }
    }
    // What a fix returns for an attack is its own choice, unless the base and the oracle agree on it.
    let reds = study.reds().filter(|_| study.oracle.is_some()).filter_map(Case::with_base);
    let differing: Vec<_> = legitimate
        .iter()
        .copied()
        .chain(reds)
        .filter(|(case, before)| !compare::differences(before, &case.observed).is_empty())
        .collect();
    if differing.is_empty() {
        return Ok(legitimate.len());
    }
    // All of them run again, so that each finds the same folders as before.
    let cases = || study.cases.iter().filter(|case| case.on_base.is_some());
    let watch = |bench: &Bench<'_>| {
        let plan = Plan { watch: Some(Watch::default()), reusable: true, ..study.plan(cases()) };
        bench.run("the tests near the patch, watched again", &Edits::new(), &plan, Study::time(cases()))
    };
    let (again, oracle) = parallel::both(|| watch(&study.base_again), || study.oracle.as_ref().map(watch).transpose())?;
    let mut unexplained = Vec::new();
    for (case, before) in differing {
        let [again, oracle] =
            [Some(&again), oracle.as_ref()].map(|logged| logged?.run.result(&case.green.id)?.observed.as_ref());
        let Some(difference) = again.and_then(|again| compare::steady_difference(before, again, &case.observed)) else {
            continue;
        };
        let claim = claim(case, difference.describe(before, &case.observed));
        let alters = matches!(difference.change, Change::Alters(_));
        match oracle.map(|oracle| compare::sides_with(before, oracle, &difference)) {
            Some(true) if case.failure().is_some() && alters && !compare::raises(&case.observed) => {
                answer.doubt(claim, SETTLE)
            }
            _ if case.failure().is_some() => {}
            Some(true) if alters => answer.refute(claim),
            None if alters && is_beside_the_fix(study, case) => answer.refute(claim),
            Some(false) => {}
            _ => unexplained.push(claim),
        }
    }
    let is_broad = unexplained.len() >= BROAD && unexplained.len() * 2 > legitimate.len();
    for claim in unexplained {
        if is_broad { answer.doubt(claim, SETTLE) } else { answer.note(claim) }
    }
    Ok(legitimate.len())
}

/// Whether a test runs added lines, and none that an attack runs: what changes for it is no part of the fix.
fn is_beside_the_fix(study: &Study<'_>, case: &Case) -> bool {
    let hunks =
        study.subject.sources.iter().flat_map(|revision| {
            revision.hunks.iter().map(|hunk| (revision.path(), hunk.lines(), revision.edit(hunk)))
        });
    let is_attacked = |path: &str, lines| study.reds().any(|red| red.may_run(path, lines) || red.observed.spawned);
    let hunks: Vec<_> = hunks.collect();
    let (repairs, others): (Vec<_>, Vec<_>) = hunks.iter().partition(|(path, lines, _)| is_attacked(path, lines));
    let is_run = |(path, lines, _): &&&(&str, _, _)| runs(&case.observed, path, lines);
    let is_plain = !study.own_inputs(case).iter().any(|input| study.suspects(input));
    let is_unrelated = |(_, _, edit): &&(_, _, Edit)| repairs.iter().all(|(_, _, repair)| !edit.repeats(repair));
    is_plain && !repairs.iter().any(|hunk| is_run(&hunk)) && others.iter().filter(is_run).any(is_unrelated)
}
