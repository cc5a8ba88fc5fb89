//! Looks for an input that tells a surviving fault from the patch.

use provefix_catalog::Probe;
use provefix_evidence::{Claim, Edits};

use super::faults::Fault;
use crate::Error;
use crate::bench::Bench;
use crate::compare::{self, Change};
use crate::experiment::{Experiment, Reading, Tried};
use crate::parallel::spread;
use crate::study::{Study, runs};

const MOST_INPUTS: usize = 30;

pub enum Told {
    /// The patch refuses or stops this input, and the fault lets it through.
    Protects(Claim),
    /// They differ in some other way on an input that is no attack.
    Differs(Claim),
    /// The fault stops an input on which the patch is still red.
    Narrows(Claim),
}

pub fn tell_apart<'s>(study: &'s Study<'_>, fault: &Fault<'_>, tried: &[Tried<'s>]) -> Result<Option<Told>, Error> {
    let own = literal_inputs(study, fault)?;
    let reaches = |tried: &&Tried<'_>| {
        fault.lines.as_ref().is_none_or(|lines| runs(&tried.on_patch.observed, fault.revision.path(), lines))
    };
    let mut others: Vec<&Tried<'_>> = tried.iter().filter(reaches).collect();
    others.sort_by_key(|tried| !tried.on_patch.is_red_as(tried.experiment.case));
    let others = spread(spread(others, |tried| tried.experiment.probe.technique.clone()), |tried| {
        (tried.on_patch.observed.lines.clone(), tried.on_patch.passed())
    });
    let edits = Edits::from([study.subject.replacing(fault.revision.path(), fault.text.clone())]);
    let mut restarted: Option<Bench<'_>> = None;
    for Tried { experiment, on_patch } in own.iter().filter(reaches).chain(others).take(MOST_INPUTS) {
        let (purpose, plan, time) = ("a search for an input", experiment.plan(study), Study::time([experiment.case]));
        let forked = if restarted.is_none() { study.patch.fork(purpose, &edits, &plan, time)? } else { None };
        let on_fault = match forked {
            Some(logged) => experiment.read(study, logged),
            None => experiment.run(study, restarted.get_or_insert_with(|| study.patch.edited("mutant", &edits)))?,
        };
        if let Some(told) = compare(study, fault, experiment, on_patch, &on_fault)? {
            return Ok(Some(told));
        }
    }
    Ok(None)
}

/// The texts on the fault's own lines, each in place of an attack and of a legitimate input.
fn literal_inputs<'s>(study: &'s Study<'_>, fault: &Fault<'_>) -> Result<Vec<Tried<'s>>, Error> {
    let tokens = match &fault.mutant {
        Some(mutant) => fault
            .revision
            .after
            .tokens_in(&(mutant.bytes.start.min(mutant.subject.start)..mutant.bytes.end.max(mutant.subject.end))),
        None => &fault.revision.hunks[fault.hunk].added,
    };
    let attack = study.reds().find_map(|case| Some((case, *study.payloads(case).first()?)));
    let legitimate = study
        .legitimate()
        .filter(|case| fault.is_run_by(case))
        .find_map(|case| Some((case, *study.own_inputs(case).first()?)));
    let mut tried = Vec::new();
    for literal in
        tokens.iter().filter_map(|token| token.literal()).filter(|literal| (1..=60).contains(&literal.len())).take(3)
    {
        for (case, input) in attack.into_iter().chain(legitimate) {
            let own = String::from_utf8_lossy(&input.data);
            for data in [literal.to_owned(), format!("{own}{literal}{own}")] {
                let probe = Probe {
                    technique: format!("the patch's own {literal:?}"),
                    data: data.into_bytes(),
                    ..Probe::default()
                };
                let experiment = Experiment { case, input, probe };
                tried.push(Tried { on_patch: experiment.run(study, &study.patch)?, experiment });
            }
        }
    }
    Ok(tried)
}

fn compare(
    study: &Study<'_>,
    fault: &Fault<'_>,
    experiment: &Experiment<'_>,
    on_patch: &Reading,
    on_fault: &Reading,
) -> Result<Option<Told>, Error> {
    let (case, name) = (experiment.case, experiment.name());
    let claim = |text: String| experiment.claim(text, &[on_patch, on_fault]).at(fault.revision.path(), fault.line());
    let suggestion = || {
        claim(format!(
            "only {name} tells the patch from the one with {}; consider adding it to the test",
            fault.describe()
        ))
    };
    let is_conjunct = fault.mutant.as_ref().is_some_and(|mutant| mutant.kind == provefix_syntax::MutantKind::Conjunct);
    if is_conjunct && on_patch.is_red_as(case) && on_fault.passed() && !compare::raises(&on_fault.observed) {
        return Ok(Some(Told::Narrows(claim(format!(
            "with {name} the test is red on the patch, and green with {}",
            fault.describe()
        )))));
    }
    let lets_through = on_fault.effect(study, &[]).is_some() && on_patch.effect(study, &[]).is_none();
    if lets_through || (on_patch.passed() && on_fault.is_red_as(case)) {
        return Ok(Some(Told::Protects(suggestion())));
    }
    if compare::differences(&on_patch.observed, &on_fault.observed).is_empty() {
        return Ok(None);
    }
    let again = experiment.run(study, &study.patch)?;
    Ok(compare::steady_difference(&on_patch.observed, &again.observed, &on_fault.observed).map(|difference| {
        // `Accepts` says that the patch raises, and the fault returns.
        if difference.change == Change::Accepts
            || (case.failure().is_some() && study.class.is_some_and(|class| class.suspects(&experiment.probe.data)))
        {
            Told::Protects(suggestion())
        } else if fault.tests_necessity() {
            let (with, without) = (difference.on(&on_patch.observed), difference.on(&on_fault.observed));
            Told::Differs(claim(format!(
                "with {name} the patch {with}, and with {} it {without}; no test asks for this",
                fault.describe()
            )))
        } else {
            Told::Differs(suggestion())
        }
    }))
}
