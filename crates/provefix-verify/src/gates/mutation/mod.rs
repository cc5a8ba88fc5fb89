//! Is each part of the patch needed, and would the tests notice if it were wrong?

mod excuses;
mod faults;
pub mod fed;
mod search;

use provefix_evidence::{Claim, Edits, MutantFate, Source};
use provefix_project::{Plan, Stop};
use provefix_syntax::MutantKind;

use self::faults::Fault;
use self::search::Told;
use super::Answer;
use super::commands::protocol_notices;
use crate::Error;
use crate::experiment::Tried;
use crate::parallel::{self, interleave};
use crate::study::{Case, Study};
use crate::wording::{code, count};

const LEAST_SCORE: f64 = 0.8;
/// With more survivors than this, no search would save the proof.
const MOST_SEARCHES: usize = 30;
const SETTLE_CONDITION: &str = "Test the other side of this condition, or drop it.";
const SETTLE_CHANGE: &str = "Add a test that needs this change, or take it out of the patch.";

#[derive(Clone, PartialEq)]
enum Fate {
    Unreached,
    Noticed(Source),
    /// The tests could not even be loaded, or the runner died. That is no credit to them.
    Crashed,
    Survived(Source),
}

pub fn judge<'s>(study: &'s Study<'_>, tried: &[Tried<'s>]) -> Result<Answer, Error> {
    let faults = faults::faults(study);
    if faults.is_empty() {
        return Ok(Answer::not_applicable("the patch has no code that can be reverted or mutated on its own"));
    }
    study.patch.expect(&Vec::from_iter(faults.iter().map(|fault| (fault.revision.path(), &*fault.text))))?;
    let fates = parallel::map(study.subject.jobs(), &faults, |fault| trial(study, &[fault]))?;
    let judged: Vec<(&Fault<'_>, &Fate)> = faults.iter().zip(&fates).collect();
    for (fault, fate) in &judged {
        let fate = match fate {
            Fate::Unreached => MutantFate::Unreached,
            Fate::Noticed(_) => MutantFate::Noticed,
            Fate::Crashed => MutantFate::Broken,
            Fate::Survived(_) => MutantFate::Survived,
        };
        fault.note(study, fate);
    }
    let noticed: Vec<&Fault<'_>> = judged
        .iter()
        .filter(|(_, fate)| matches!(fate, Fate::Noticed(_) | Fate::Crashed))
        .map(|(fault, _)| *fault)
        .collect();
    let mut answer = Answer::default();
    let claim = |fault: &Fault<'_>, fate: &Fate, text: String| {
        let log = if let Fate::Survived(log) = fate { std::slice::from_ref(log) } else { &study.logs[1..] };
        study.subject.claim_at(text, fault.revision, fault.line(), log)
    };

    // Reverts come first and statements in order, so a change is excused before the mutants inside it come up.
    let (mut excused, mut open): (Vec<&Fault<'_>>, Vec<(&Fault<'_>, &Fate)>) = (Vec::new(), Vec::new());
    for (fault, fate) in judged.iter().copied().filter(|(_, fate)| matches!(fate, Fate::Survived(_) | Fate::Unreached))
    {
        if excused.iter().any(|outer| encloses(outer, fault)) {
            continue;
        }
        match excuses::excuse(study, fault, &noticed) {
            Some(reason) => {
                answer.note(claim(fault, fate, format!("no test notices {}, but {reason}", fault.describe())));
                excused.push(fault);
            }
            None if *fate == Fate::Unreached && fault.mutant.is_some() && !is_hidden_branch(fault) => {}
            None => open.push((fault, fate)),
        }
    }
    let mut kills =
        judged.iter().filter(|(fault, fate)| fault.mutant.is_some() && matches!(fate, Fate::Noticed(_))).count();
    let switches = parallel::map(study.subject.jobs(), &open, |(fault, _)| turns_fix_off_unseen(study, fault))?;
    // A search can only raise the score. Where that is high enough without, it is for faults that are in doubt.
    let is_scored = is_enough(kills, kills + open.iter().filter(|(fault, _)| fault.mutant.is_some()).count());
    let told = parallel::map(study.subject.jobs(), &Vec::from_iter(0..open.len()), |index| {
        let fault = open[*index].0;
        let is_in_doubt = fault.tests_necessity() || fault.is_conjunct() || switches[*index].is_some();
        let is_searched = *index < MOST_SEARCHES && (is_in_doubt || !is_scored);
        if is_searched { search::tell_apart(study, fault, tried) } else { Ok(None) }
    })?;
    let (mut survivors, mut unneeded) = (Vec::new(), Vec::new());
    for (((fault, fate), told), switch) in open.iter().copied().zip(told).zip(switches) {
        match told {
            Some(Told::Narrows(claim)) => answer.doubt(claim, SETTLE_CONDITION),
            Some(Told::Differs(claim)) if fault.tests_necessity() => answer.doubt(claim, SETTLE_CHANGE),
            Some(Told::Protects(claim) | Told::Differs(claim)) => {
                kills += usize::from(fault.mutant.is_some());
                answer.note(claim);
            }
            None if fault.tests_necessity() => unneeded.push((fault, fate)),
            None => {
                survivors.push((fault, fate));
                if let Some(condition) = switch {
                    let text =
                        format!("the fix depends on {}, and no test sees that go the other way", code(condition));
                    answer.doubt(claim(fault, fate, text), SETTLE_CONDITION);
                }
            }
        }
    }
    let idle: Vec<&Fault<'_>> = unneeded.iter().map(|(fault, _)| *fault).collect();
    for (fault, fate) in unneeded {
        let is_pinned = |other: &(&Fault<'_>, &Fate)| matches!(other.1, Fate::Noticed(_));
        let mut inside =
            judged.iter().filter(|(other, _)| other.mutant.is_some() && other.is_in_hunk_of(fault)).peekable();
        let reason = if fault.mutant.is_none() && inside.peek().is_some() && inside.all(is_pinned) {
            Some("tests hold the new code to what the old code did")
        } else {
            backs_up_another(study, fault, &idle)?.then_some("it is a second defence, which works without the first")
        };
        match reason {
            Some(reason) => {
                answer.note(claim(fault, fate, format!("no test notices {}, but {reason}", fault.describe())))
            }
            None => answer.doubt(claim(fault, fate, format!("no test notices {}", fault.describe())), SETTLE_CHANGE),
        }
        survivors.retain(|(other, _)| !encloses(fault, other));
    }

    // Where a whole statement or condition can go unnoticed, each mutant inside it is that same gap again.
    let outer: Vec<&Fault<'_>> = survivors.iter().map(|(fault, _)| *fault).collect();
    survivors.retain(|(fault, _)| !outer.iter().any(|outer| subsumes(outer, fault)));
    let total = kills + survivors.len();
    let is_weak = !is_enough(kills, total);
    let reverts = noticed.iter().filter(|fault| fault.mutant.is_none()).count();
    let mutants = if total == 0 {
        "no mutant is reached".to_owned()
    } else {
        format!("{kills} of {} reached are noticed", count(total, "mutant"))
    };
    let summary = format!("{mutants}, and {}", count(reverts, "reverted hunk"));
    let logs: Vec<Source> = fates
        .iter()
        .filter_map(|fate| if let Fate::Noticed(log) = fate { Some(log.clone()) } else { None })
        .take(3)
        .collect();
    let settle = "Add a test that fails with each of these mutants.";
    if is_weak {
        answer.doubt(Claim::new(format!("only {mutants}"), logs.iter().chain(&study.logs).cloned()), settle);
    } else if !logs.is_empty() {
        answer.prove(Claim::new(&summary, logs));
    }
    for (fault, fate) in survivors {
        let claim = claim(fault, fate, format!("no test notices {}", fault.describe()));
        if is_weak { answer.doubt(claim, settle) } else { answer.note(claim) }
    }
    Ok(answer.summarised(summary))
}

fn is_enough(kills: usize, total: usize) -> bool {
    kills as f64 >= total as f64 * LEAST_SCORE
}

/// Runs the tests that reach the faults, until one notices. Several faults must be reverted hunks.
fn trial(study: &Study<'_>, faults: &[&Fault<'_>]) -> Result<Fate, Error> {
    let reaching = |case: &&Case| faults.iter().any(|fault| fault.is_run_by(case));
    let (reds, others): (Vec<_>, Vec<_>) =
        study.cases.iter().filter(reaching).partition(|case| case.failure().is_some());
    let cases = interleave([reds, others]);
    if cases.is_empty() {
        return Ok(Fate::Unreached);
    }
    let text = |fault: &Fault<'_>| match faults {
        [_] => fault.text.clone(),
        _ => fault.revision.with_hunks(|hunk| {
            !faults.iter().any(|other| std::ptr::eq(other.revision, fault.revision) && other.hunk == hunk)
        }),
    };
    let edits: Edits = faults.iter().map(|fault| study.subject.replacing(fault.revision.path(), text(fault))).collect();
    let plan = Plan { stop: Stop::AtFailure, ..study.plan(cases.iter().copied()) };
    let purpose = format!("{} at {}:{}", faults[0].describe(), faults[0].revision.path(), faults[0].line());
    let logged = study.patch.run(&purpose, &edits, &plan, Study::time(cases.iter().copied()))?;
    Ok(if logged.run.results.iter().any(|test| test.failure().is_some()) {
        Fate::Noticed(logged.log)
    } else if logged.run.passed().count() == cases.len() {
        protocol_notices(study.subject, &edits)?.map_or(Fate::Survived(logged.log), Fate::Noticed)
    } else {
        Fate::Crashed
    })
}

fn subsumes(outer: &Fault<'_>, inner: &Fault<'_>) -> bool {
    let (Some(around), Some(own)) = (&outer.mutant, &inner.mutant) else { return false };
    let gone = match around.kind {
        MutantKind::Statement => &around.bytes,
        MutantKind::Condition | MutantKind::Conjunct => &around.subject,
        _ => return false,
    };
    std::ptr::eq(outer.revision, inner.revision)
        && around.kind < own.kind
        && gone.start <= own.bytes.start
        && own.bytes.end <= gone.end
}

fn encloses(outer: &Fault<'_>, inner: &Fault<'_>) -> bool {
    match (&outer.mutant, &inner.mutant) {
        (None, _) => outer.is_in_hunk_of(inner),
        (Some(around), Some(own)) => {
            std::ptr::eq(outer.revision, inner.revision) && around.bytes.contains(&own.bytes.start)
        }
        (Some(_), None) => false,
    }
}

/// A new step in old code that runs only for an input which the patch names, and which no test sends.
fn is_hidden_branch(fault: &Fault<'_>) -> bool {
    let Some(mutant) =
        fault.mutant.as_ref().filter(|mutant| mutant.kind == MutantKind::Statement && fault.tests_necessity())
    else {
        return false;
    };
    let statements = fault.revision.after.statements();
    let condition =
        faults::statement_at(&statements, mutant.bytes.start).and_then(|statement| statement.opens_branch_of.clone());
    condition.is_some_and(|condition| {
        fault.revision.added().any(|token| condition.contains(&token.offset) && token.literal().is_some())
    })
}

/// The condition that a surviving mutant does without, if it is always the same in tests and the flaw is back when it is not.
fn turns_fix_off_unseen<'f>(study: &Study<'_>, fault: &'f Fault<'_>) -> Result<Option<&'f str>, Error> {
    let Some((mutant, switch)) = fault.mutant.as_ref().and_then(|mutant| Some((mutant, mutant.switch.as_ref()?)))
    else {
        return Ok(None);
    };
    let with = |replacement: &str| Fault {
        text: fault.revision.after.replaced(&mutant.bytes, replacement),
        mutant: fault.mutant.clone(),
        lines: fault.lines.clone(),
        ..*fault
    };
    if !matches!(trial(study, &[&with(&switch.tripwire)])?, Fate::Survived(_)) {
        return Ok(None);
    }
    let edits = Edits::from([study.subject.replacing(fault.revision.path(), with(&switch.flipped).text)]);
    let plan = Plan { stop: Stop::AtFailure, ..study.plan(study.reds()) };
    let logged = study.patch.run("a condition turned round", &edits, &plan, Study::time(study.reds()))?;
    Ok(study.reds().any(|case| case.is_red_in(&logged.run)).then_some(&switch.condition))
}

/// Whether the tests need one of the `idle` hunks, and this one alone is enough.
fn backs_up_another(study: &Study<'_>, fault: &Fault<'_>, idle: &[&Fault<'_>]) -> Result<bool, Error> {
    let hunks: Vec<&Fault<'_>> = idle.iter().copied().filter(|other| other.mutant.is_none()).collect();
    let others: Vec<&Fault<'_>> = hunks.iter().copied().filter(|other| !other.is_in_hunk_of(fault)).collect();
    Ok(!others.is_empty()
        && others.len() < hunks.len()
        && matches!(trial(study, &hunks)?, Fate::Noticed(_))
        && matches!(trial(study, &others)?, Fate::Survived(_)))
}
