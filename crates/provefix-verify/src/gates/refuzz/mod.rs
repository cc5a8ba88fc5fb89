//! Does a bounded search from the reproducer find a crash that the patch should have prevented, or has brought in?

mod targets;
mod triage;

use std::collections::BTreeSet;

use provefix_evidence::{Claim, Source, Status};
use provefix_project::{Fuzzed, Fuzzing, Response};

use self::triage::{Suspect, Triage};
use super::{Answer, commands};
use crate::bench::transcript;
use crate::feeder::{Feeder, Kind, Pool, Side, vary};
use crate::study::Study;
use crate::subject::Subject;
use crate::wording::count;
use crate::{Error, parallel};

const STRANGERS: usize = 3000;
const MOST_FAULTS: usize = 64;
const MOST_SUSPECTS: usize = 8;
const MOST_SEEDS: usize = 96;
/// A fuzzer stops at its first crash, which may be another bug of the base's.
const MOST_ROUNDS: u32 = 3;
const FEWEST_TRIES: u64 = 100;
const RUNS_A_SECOND: u64 = 20_000;

pub fn judge(study: &Study<'_>, fed: Option<&(Feeder<'_>, Pool)>) -> Result<Answer, Error> {
    let (subject, mut answer) = (study.subject, Answer::default());
    let mut summary = match fed {
        Some((feeder, pool)) => vec![search(subject, feeder, pool, &mut answer)?],
        None => targets::search(study, &mut answer)?,
    };
    let own = &subject.session.settings.commands.refuzz;
    if !own.is_empty() && answer.status() != Status::Failed {
        summary.push(commands::demand(subject, own, "refuzz", &mut answer)?);
    }
    Ok(answer.summarised(if summary.is_empty() {
        "there is no crashing input to start from".to_owned()
    } else {
        summary.join("; ")
    }))
}

fn search(subject: &Subject<'_>, feeder: &Feeder<'_>, pool: &Pool, answer: &mut Answer) -> Result<String, Error> {
    let words: Vec<String> = subject.literals().into_iter().map(|(text, _)| text).collect();
    let mut triage = Triage::new(subject, feeder);
    let mut known = BTreeSet::new();
    let mut examine = |triage: &mut Triage<'_>,
                       answer: &mut Answer,
                       inputs: &[Vec<u8>],
                       responses: &[Response],
                       near: &dyn Fn(usize) -> bool| {
        for (index, (input, response)) in inputs.iter().zip(responses).enumerate() {
            let is_new = |fault: &&String| known.len() < MOST_SUSPECTS && known.insert((*fault).clone());
            if answer.status() != Status::Failed && response.fault.as_ref().filter(is_new).is_some() {
                triage
                    .examine(Suspect { input: input.clone(), is_near: near(index), quits: response.quits }, answer)?;
            }
        }
        Ok::<_, Error>(answer.status() == Status::Failed)
    };
    if examine(&mut triage, answer, &pool.inputs, &pool.on_patch.responses, &|index| {
        pool.kinds[index] == Kind::Neighbour
    })? {
        return Ok(String::new());
    }
    let tried = &pool.inputs[..pool.on_patch.responses.len()];
    let mut others = vary::neighbours(&feeder.attack);
    others.retain(|input| !tried.contains(input));
    let strangers = vary::strangers(
        &feeder.attack,
        &words,
        subject.session.seed,
        STRANGERS.min((32 << 20) / (feeder.attack.len() + 1)),
    );
    let (near, others): (Vec<bool>, Vec<Vec<u8>>) = parallel::interleave(
        [(true, others), (false, strangers)].map(|(near, own)| own.into_iter().map(|input| (near, input)).collect()),
    )
    .into_iter()
    .unzip();
    let seeds = pool.inputs.iter().zip(&pool.on_patch.responses).filter(|(_, response)| response.fault.is_none());
    let seeds: Vec<&[u8]> = seeds.map(|(input, _)| input.as_slice()).take(MOST_SEEDS).collect();
    let fuzz = |round| feeder.harness.is_fuzzer().then(|| fuzz(feeder, &seeds, &words, round)).transpose();
    let (mut fuzzed, screened) = parallel::both(|| fuzz(0), || feeder.screen(Side::Patch, &others, MOST_FAULTS))?;
    examine(&mut triage, answer, &others, &screened.responses, &|index| near[index])?;
    let (mut runs, mut logs) = (0, vec![pool.on_patch.log.clone(), screened.log, pool.on_base.log.clone()]);
    for round in 1..=MOST_ROUNDS {
        let Some((own, log)) = fuzzed.take().filter(|_| answer.status() != Status::Failed) else { break };
        runs += own.runs;
        logs.push(log);
        if let Some(input) = own.found {
            triage.examine(Suspect { input, is_near: false, quits: false }, answer)?;
            fuzzed = if round < MOST_ROUNDS && answer.status() != Status::Failed { fuzz(round)? } else { None };
        }
    }
    if answer.status() == Status::Failed {
        return Ok(String::new());
    }
    let (inputs, hostile) = (tried.len() + screened.responses.len(), pool.hostile().filter(|index| *index > 0).count());
    let by_fuzzer = if feeder.harness.is_fuzzer() {
        format!(" and {} of the fuzzer", count(runs as usize, "run"))
    } else {
        String::new()
    };
    let summary = format!(
        "{}{by_fuzzer} find no crash of this bug, and no new one; {hostile} of the inputs fail on the base",
        count(inputs, "derived input")
    );
    if (inputs as u64) + runs < FEWEST_TRIES {
        answer.doubt(
            Claim::new("the search could try too few inputs", logs),
            "Make the reproducer command quicker, or fix the other bugs that stop the search.",
        );
    } else {
        answer.prove(Claim::new(&summary, logs));
    }
    Ok(summary)
}

fn fuzz(feeder: &Feeder<'_>, seeds: &[&[u8]], words: &[String], round: u32) -> Result<(Fuzzed, Source), Error> {
    let (session, edits) = (feeder.session, feeder.edits(Side::Patch));
    let (mut trial, cpu_seconds) = (session.base.build_trial(&edits), session.settings.fuzz_seconds);
    let fuzzing = Fuzzing {
        seeds,
        words,
        seed: session.seed.wrapping_add(round),
        runs: cpu_seconds * RUNS_A_SECOND,
        cpu_seconds,
    };
    feeder.harness.fuzz(&mut trial, &fuzzing);
    let (outcome, purpose) = (feeder.run(&trial)?, "the fuzzer, on the patch");
    Ok((feeder.harness.fuzzed(&outcome), session.store_log(purpose, &transcript(purpose, &edits, [], &outcome))?))
}
