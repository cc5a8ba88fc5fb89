//! Looks for an input that tells a surviving fault from the patch.

use provefix_catalog::Probe;
use provefix_evidence::{Claim, Edits};
use provefix_project::FailureKind;

use super::faults::Fault;
use crate::Error;
use crate::compare::{self, Change};
use crate::experiment::{self, Experiment, Reading, Tried, read_batch, screen};
use crate::parallel::spread;
use crate::study::{Study, runs};

const MOST_INPUTS: usize = 48;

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
    let chosen: Vec<&Tried<'_>> = own.iter().filter(reaches).chain(others).take(MOST_INPUTS).collect();
    let Some(first) = chosen.first() else { return Ok(None) };
    let edits = Edits::from([study.subject.replacing(fault.revision.path(), fault.text.clone())]);
    let run = |experiments: &[&Experiment<'_>]| {
        let (purpose, plan) = ("a search for an input", experiment::plan(study, experiments));
        let time = Study::time(experiments.iter().map(|experiment| experiment.case));
        study.patch.run(purpose, &edits, &plan, time)
    };
    let most = if first.experiment.case.is_slow() { MOST_INPUTS / 6 } else { MOST_INPUTS };
    let batch: Vec<&Experiment<'_>> = chosen.iter().take(most).map(|tried| &tried.experiment).collect();
    for (Tried { experiment, on_patch }, first_look) in
        chosen.iter().copied().zip(read_batch(study, &batch, &run(&batch)?))
    {
        let is_alike = |look: Reading| {
            look.passed() == on_patch.passed()
                && look.effect(study, &[]) == on_patch.effect(study, &[])
                && compare::differences(&on_patch.observed, &look.observed).is_empty()
        };
        if first_look.is_some_and(is_alike) {
            continue;
        }
        let (on_patch, on_fault) =
            (experiment.run(study, &study.patch)?, experiment.read(study, &run(&[experiment])?, 0));
        if let Some(told) = compare(study, fault, experiment, &on_patch, &on_fault)? {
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
    let mut experiments = Vec::new();
    for literal in
        tokens.iter().filter_map(|token| token.literal()).filter(|literal| (1..=60).contains(&literal.len())).take(3)
    {
        for (case, input) in attack.into_iter().chain(legitimate) {
            let own = String::from_utf8_lossy(&input.data);
            for data in [literal.to_owned(), format!("{own}{literal}{own}")] {
                let probe = Probe::new(format!("the patch's own {literal:?}"), data);
                experiments.push(Experiment { case, input, probe });
            }
        }
    }
    let looks = screen(study, &study.patch, &experiments.iter().collect::<Vec<_>>(), false)?;
    Ok(experiments
        .into_iter()
        .zip(looks)
        .filter_map(|(experiment, look)| Some(Tried { experiment, on_patch: look? }))
        .collect())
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
    if fault.is_conjunct()
        && on_patch.is_red_as(case)
        && on_fault.passed()
        && case.failure().is_some_and(|failure| failure.kind != FailureKind::NotRefused)
    {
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
