//! The `behaviour` gate for a bare input: does the project answer harmless inputs as it did before?
//!
//! An input counts as harmless when the base takes it with no report, and returns no error from there on.

use provefix_evidence::{Claim, Source};
use provefix_project::{CallResult, Observed, Response};

use super::Answer;
use crate::Error;
use crate::compare::{self, Change, Difference};
use crate::feeder::{Feeder, Kind, Pool, Side};
use crate::near_miss::SETTLE;
use crate::parallel::{self, spread};
use crate::wording::{code, count, literal, shorten};

const MOST_CONFIRMED: usize = 24;

pub fn judge(feeder: &Feeder<'_>, pool: &Pool) -> Result<Answer, Error> {
    let pairs = pool.on_base.responses.iter().zip(&pool.on_patch.responses).enumerate();
    let compared: Vec<_> = pairs
        .filter(|(_, (old, new))| old.fault.is_none() && new.fault.is_none() && !old.observed.calls.is_empty())
        .collect();
    if compared.is_empty() {
        return Ok(Answer::not_applicable("no harmless input has an answer that can be seen"));
    }
    let differs = |(_, (old, new)): &&(usize, (&Response, &Response))| {
        compare::differences(&old.observed, &new.observed)
            .first()
            .is_some_and(|first| is_accepted(&old.observed, first))
    };
    let differing = spread(compared.iter().filter(differs).map(|(index, _)| *index), |index| pool.kinds[*index]);
    let mut answer = Answer::default();
    if !differing.is_empty() {
        confirm(feeder, pool, &differing[..differing.len().min(MOST_CONFIRMED)], &mut answer)?;
    }
    let summary = format!("{} that the base takes show no unexplained change", count(compared.len(), "input"));
    answer.prove(Claim::new(&summary, [pool.on_base.log.clone(), pool.on_patch.log.clone()]));
    Ok(answer.summarised(summary))
}

/// A patch may refuse sooner, or with another code, what the base refuses too.
fn is_accepted(on_base: &Observed, difference: &Difference) -> bool {
    on_base.calls[difference.call..].iter().all(|call| matches!(call.result, CallResult::Returned(_)))
}

/// Runs the inputs again in new processes, the base twice, so that addresses and times show as noise.
fn confirm(feeder: &Feeder<'_>, pool: &Pool, places: &[usize], answer: &mut Answer) -> Result<(), Error> {
    let inputs: Vec<&[u8]> = places.iter().map(|index| pool.inputs[*index].as_slice()).collect();
    let (base, patch) =
        parallel::both(|| feeder.screen(Side::Base, &inputs, 1), || feeder.screen(Side::Patch, &inputs, 1))?;
    let with_attack: Vec<&[u8]> = inputs.iter().copied().chain([feeder.attack.as_slice()]).collect();
    let oracle = feeder.has_oracle().then(|| feeder.screen(Side::Oracle, &with_attack, 1)).transpose()?;
    let on_oracle =
        |index: usize| Some(&oracle.as_ref()?.responses.get(index).filter(|own| own.fault.is_none())?.observed);
    let refusal = pool.on_patch.responses.first().map(|attack| &attack.observed);
    // Where upstream refuses the attack too, the two may draw the line at different places.
    let upstream_takes_attack = on_oracle(inputs.len()).is_some_and(|own| !compare::raises(own));
    for (index, (before, after)) in base.responses.iter().zip(&patch.responses).enumerate() {
        let (before, after, first) =
            (&before.observed, &after.observed, &pool.on_base.responses[places[index]].observed);
        let Some(difference) = compare::steady_difference(before, first, after).filter(|own| is_accepted(before, own))
        else {
            continue;
        };
        let saved = feeder.session.run.store(inputs[index])?;
        let logs = [&base, &patch].into_iter().chain(&oracle).map(|own| own.log.clone()).chain([Source::Object(saved)]);
        let text =
            format!("with {}, {}", code(&shorten(&literal(inputs[index]), 60)), difference.describe(before, after));
        let claim =
            Claim::new(text, logs).showing(format!("input: {}\nsaved as objects/{saved}", literal(inputs[index])));
        let refuses = difference.change == Change::Refuses || is_error_code(before, after, &difference, refusal);
        let agrees = on_oracle(index).map(|oracle| compare::sides_with(before, oracle, &difference));
        let is_everyday = pool.kinds[places[index]] == Kind::Everyday;
        match (agrees, feeder.is_exhaustion()) {
            (Some(false), _) => {}
            (_, true) if !is_everyday => answer.note(claim),
            (Some(true), false)
                if is_everyday
                    || (refuses && upstream_takes_attack && !upstream_refuses(on_oracle(inputs.len()), before)) =>
            {
                answer.refute(claim)
            }
            (None, false) if is_everyday && refuses => answer.refute(claim),
            _ => answer.doubt(claim, SETTLE),
        }
    }
    Ok(())
}

/// Of the call with this number, or of the last.
fn value(observed: &Observed, call: Option<usize>) -> Option<&str> {
    match &call.map_or(observed.calls.last(), |call| observed.calls.get(call))?.result {
        CallResult::Returned(parts) => parts.get("").map(String::as_str),
        CallResult::Raised(_) => None,
    }
}

/// Whether 0 or 1 gives way to what the patch returns for the attack, which is how many programs refuse.
fn is_error_code(before: &Observed, after: &Observed, difference: &Difference, on_attack: Option<&Observed>) -> bool {
    let [old, new] = [before, after].map(|observed| value(observed, Some(difference.call)));
    matches!(old, Some("0" | "1")) && new.is_some() && on_attack.is_some_and(|attack| value(attack, None) == new)
}

/// Whether upstream ends the attack with another code than a harmless input gets.
fn upstream_refuses(on_attack: Option<&Observed>, harmless: &Observed) -> bool {
    on_attack.is_none_or(|attack| value(attack, None) != value(harmless, None))
}
