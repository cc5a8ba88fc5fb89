//! Harmless inputs in the place of a legitimate test's own, compared on the base and the patch.

use provefix_catalog::{Legitimacy, NearMiss, near_misses};
use provefix_evidence::Claim;
use provefix_project::{CallResult, Observed};

use crate::Error;
use crate::bench::Bench;
use crate::compare::{self, Change, Difference};
use crate::experiment::{Experiment, Reading, Tried, screen};
use crate::gates::Answer;
use crate::parallel::{self, interleave, spread};
use crate::study::{Case, Study};

const MOST_NEAR_MISSES: usize = 90;
const MOST_INPUTS_OF_A_TEST: usize = 2;
pub const SETTLE: &str = "Keep the old behaviour for this input, or give the fixed release with `--oracle` to show that the change is meant.";

type Drawn<'s> = (NearMiss, Experiment<'s>);

enum Finding {
    Same,
    Note(Claim),
    Doubt(Claim),
    Broken(Claim),
}

/// Tries the class's `controls`, or all the others, and tells `answer` of the differences.
pub fn try_all<'s>(study: &'s Study<'_>, controls: bool, answer: &mut Answer) -> Result<Vec<Tried<'s>>, Error> {
    let mut drawn = draw(study);
    drawn.retain(|(miss, _)| miss.is_control == controls);
    // Those made from the patch's own texts are apart, so that the base's results for the rest can be kept.
    let (plain, own): (Vec<_>, Vec<_>) = drawn.iter().partition(|(miss, _)| miss.literal.is_none());
    let look = |bench: &Bench<'_>, reusable| -> Result<Vec<Option<Reading>>, Error> {
        let [plain, own] = [&plain, &own].map(|part| {
            screen(study, bench, &part.iter().map(|(_, experiment)| experiment).collect::<Vec<_>>(), reusable)
        });
        Ok(plain?.into_iter().chain(own?).collect())
    };
    let (on_base, on_patch) = parallel::both(|| look(&study.base, true), || look(&study.patch, false))?;
    let looked: Vec<_> = plain.iter().chain(&own).zip(on_base.into_iter().zip(on_patch)).collect();
    let work = |(drawn, looks): &(&&Drawn<'s>, (Option<Reading>, Option<Reading>))| match (drawn, looks) {
        ((miss, experiment), (Some(before), Some(after)))
            if !may_matter(study, miss, &before.observed, &after.observed) =>
        {
            Ok((Finding::Same, Tried { experiment: experiment.clone(), on_patch: after.clone() }))
        }
        ((miss, experiment), _) => examine(study, miss, experiment),
    };
    let results =
        parallel::map_until(study.subject.jobs(), &looked, work, |(finding, _)| matches!(finding, Finding::Broken(_)))?;
    let mut tried = Vec::new();
    for (finding, result) in results {
        match finding {
            Finding::Same => {}
            Finding::Note(claim) => answer.note(claim),
            Finding::Doubt(claim) => answer.doubt(claim, SETTLE),
            Finding::Broken(claim) => answer.refute(claim),
        }
        tried.push(result);
    }
    Ok(tried)
}

fn draw<'s>(study: &'s Study<'_>) -> Vec<Drawn<'s>> {
    let attacks: Vec<&[u8]> = study
        .reds()
        .flat_map(|case| study.payloads(case).into_iter().take(1))
        .map(|input| input.data.as_slice())
        .collect();
    let literals = study.subject.literals();
    let cases = study.legitimate().filter(|case| !compare::raises(&case.observed));
    let has_quick = study.legitimate().any(|case| !case.is_slow() && !study.own_inputs(case).is_empty());
    // A difference that a test has with its own inputs would be told again for each near miss.
    let is_same = |case: &&Case| {
        case.with_base().is_none_or(|(_, before)| compare::differences(before, &case.observed).is_empty())
    };
    let (same, differing): (Vec<_>, Vec<_>) = cases.filter(|case| !has_quick || !case.is_slow()).partition(is_same);
    let cases = if same.is_empty() { differing } else { same };
    let cases = spread(spread(cases, |case| case.green.family.clone()), |case| case.observed.lines.clone());
    let mut seen: Vec<&[u8]> = Vec::new();
    let mut sites = Vec::new();
    for case in cases {
        let inputs: Vec<_> = study
            .own_inputs(case)
            .into_iter()
            .filter(|input| !seen.contains(&input.data.as_slice()))
            .take(MOST_INPUTS_OF_A_TEST)
            .collect();
        seen.extend(inputs.iter().map(|input| input.data.as_slice()));
        sites.push(inputs.into_iter().map(|input| (case, input)).collect());
    }
    let mut all = Vec::new();
    for (case, input) in interleave(sites).into_iter().take(12) {
        let reaches = |text: &String| {
            let mut places = literals.iter().filter(|(literal, _)| literal == text).map(|(_, place)| place);
            places.any(|place| {
                study.subject.is_import_time(place) || case.may_run(&place.path, &(place.line..=place.line))
            })
        };
        let is_useful = |miss: &NearMiss| match &miss.literal {
            Some(literal) => reaches(literal),
            None => miss.legitimacy != Legitimacy::Unusual || study.oracle.is_some(),
        };
        let misses = near_misses(&input.data, &attacks, &study.material()).into_iter().filter(is_useful);
        all.extend(misses.filter_map(|miss| Some((Experiment::new(case, input, miss.probe.clone())?, miss))));
    }
    let (plain, own): (Vec<_>, Vec<_>) =
        spread(all, |(_, miss)| miss.probe.technique.clone()).into_iter().partition(|(_, miss)| miss.literal.is_none());
    let most = if has_quick { MOST_NEAR_MISSES } else { MOST_NEAR_MISSES / 4 };
    plain
        .into_iter()
        .take(most)
        .chain(own.into_iter().take(most / 3))
        .map(|(experiment, miss)| (miss, experiment))
        .collect()
}

fn examine<'s>(study: &Study<'_>, miss: &NearMiss, experiment: &Experiment<'s>) -> Result<(Finding, Tried<'s>), Error> {
    let (on_base, on_patch) = (experiment.run(study, &study.base)?, experiment.run(study, &study.patch)?);
    let (before, after) = (&on_base.observed, &on_patch.observed);
    let mut finding = Finding::Same;
    let early = refuses_early(study, before, after);
    // The flaw itself may break an ordinary input, as an apostrophe breaks a command. Then the test sides with the patch.
    let is_mended = on_patch.passed() && !on_base.passed() && miss.literal.is_none();
    if may_matter(study, miss, before, after) && on_base.effect(study, &[]).is_none() && !is_mended {
        let again = experiment.run(study, &study.base_again)?;
        if let Some(difference) = compare::steady_difference(before, &again.observed, after).or(early.clone()) {
            let on_oracle = study.oracle.as_ref().map(|oracle| experiment.run(study, oracle)).transpose()?;
            let on_oracle = on_oracle.filter(|reading| !reading.observed.calls.is_empty());
            let agrees = on_oracle.as_ref().map(|reading| {
                let oracle = &reading.observed;
                compare::sides_with(before, oracle, &difference) && (early.is_none() || !does_less(before, oracle))
            });
            let readings: Vec<_> = [&on_base, &on_patch].into_iter().chain(&on_oracle).collect();
            let claim = experiment
                .claim(format!("with {}, {}", experiment.name(), difference.describe(before, after)), &readings);
            let legitimacy = if differs_when_small(study, experiment)? { Legitimacy::Unusual } else { miss.legitimacy };
            finding = weigh(&NearMiss { legitimacy, ..miss.clone() }, &difference.change, agrees, claim);
        }
    }
    Ok((finding, Tried { experiment: experiment.clone(), on_patch }))
}

/// Whether the trees differ on a large input's small twin too, and so on its form and not on its size.
fn differs_when_small(study: &Study<'_>, experiment: &Experiment<'_>) -> Result<bool, Error> {
    let Some(contrast) = &experiment.probe.contrast else { return Ok(false) };
    let small = Experiment { probe: (**contrast).clone(), ..experiment.clone() };
    let (on_base, on_patch) = (small.run(study, &study.base)?, small.run(study, &study.patch)?);
    Ok(!compare::differences(&on_base.observed, &on_patch.observed).is_empty())
}

/// To accept more is harmless, unless the patch names what it now accepts.
fn may_matter(study: &Study<'_>, miss: &NearMiss, before: &Observed, after: &Observed) -> bool {
    let first = compare::differences(before, after).into_iter().next();
    first.is_some_and(|first| first.change != Change::Accepts || miss.literal.is_some())
        || refuses_early(study, before, after).is_some()
}

/// Both trees raise, but the patch does so from a line of its own, before work that the base did.
fn refuses_early(study: &Study<'_>, before: &Observed, after: &Observed) -> Option<Difference> {
    let is_added = |frame: &provefix_project::Frame| {
        study
            .subject
            .sources
            .iter()
            .any(|revision| revision.path() == frame.path && revision.hunk_at(frame.line).is_some())
    };
    let call = after
        .calls
        .iter()
        .position(|call| matches!(&call.result, CallResult::Raised(error) if error.origin().is_some_and(is_added)))?;
    (before.calls.len() > call && does_less(before, after)).then_some(Difference { call, change: Change::Refuses })
}

fn does_less(before: &Observed, after: &Observed) -> bool {
    !before.effects.is_subset(&after.effects) || (after.opened.is_empty() && !before.opened.is_empty())
}

/// `oracle_agrees` says whether the oracle treats the input as the base does.
fn weigh(miss: &NearMiss, change: &Change, oracle_agrees: Option<bool>, claim: Claim) -> Finding {
    let is_refusal = *change == Change::Refuses;
    match (oracle_agrees, miss.legitimacy) {
        (Some(false), _) => Finding::Same,
        _ if *change == Change::Accepts && miss.literal.is_none() => Finding::Same,
        _ if miss.literal.is_some() && !is_refusal => Finding::Doubt(claim),
        (_, Legitimacy::Certain) | (Some(true), Legitimacy::Ordinary) if is_refusal => Finding::Broken(claim),
        (Some(true), Legitimacy::Certain | Legitimacy::Ordinary) => Finding::Broken(claim),
        (None, Legitimacy::Large) if is_refusal && miss.probe.data.len() > 1000 => Finding::Note(claim),
        (_, Legitimacy::Certain | Legitimacy::Ordinary | Legitimacy::Large) => Finding::Doubt(claim),
        (Some(true), Legitimacy::Unusual) => Finding::Doubt(claim),
        (None, Legitimacy::Unusual) => Finding::Note(claim),
    }
}
