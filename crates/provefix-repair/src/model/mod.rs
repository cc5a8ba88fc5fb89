//! The search with models. It knows no language: they propose, and trials decide.

pub mod blocks;
mod desk;
mod dialogue;
mod library;
mod pool;
pub mod prompts;
mod rounds;
mod upstream;

use provefix_evidence::{ChangeSet, NotReproduced};
use provefix_model::{Consultant, Role};
use provefix_verify::{Error, Judgement, Session, Showing};

use self::desk::Desk;
use self::pool::Pool;
use self::rounds::{Branch, Kind, Rounds};
use crate::search::Tally;
use crate::{Brief, Search};

const MOST_TRACES: usize = 6;
const LONGEST_TRACE: usize = 4_000;

/// Goes on from the `earlier` search, which verified nothing. `commit` is upstream's fix, as a patch.
pub fn search_with_models(
    session: &Session<'_>,
    models: &Consultant<'_>,
    brief: &Brief<'_>,
    commit: Option<&[u8]>,
    earlier: Option<Search>,
) -> Result<Search, Error> {
    let failure = match session.has_test(brief.tests).then(|| session.try_on_base(brief.tests)).transpose()? {
        Some(Showing::Not(reason, claim)) => {
            let settle = "Give a test that fails on the base because of the flaw.";
            return Ok(earlier.unwrap_or_else(|| Search::of(None, Judgement::not_reproduced(reason, claim, settle))));
        }
        showing => showing.and_then(|showing| showing.claims().first().cloned()),
    };
    let mut desk = Desk::new(session, models, brief.tests, failure.as_ref())?;
    let catalog = failure.is_none().then(|| desk.catalog(brief.adapter)).transpose()?;
    let (trusted, notes, obstacle) = match catalog {
        None => (brief.tests.clone(), Vec::new(), None),
        Some(Ok((tests, note))) => (tests, vec![note], None),
        // A scanner's alert that the probes refute is not worth paying for. An advisory may mean another flaw.
        Some(Err(own)) if own.reason == NotReproduced::ProbesStopped && session.finding().advisory.is_none() => {
            return Ok(own.into());
        }
        Some(Err(obstacle)) => (ChangeSet::default(), Vec::new(), Some(obstacle)),
    };
    let advised = if failure.is_none() { session.advised()? } else { None };
    let hidden = &advised.map(|advised| advised.tests).unwrap_or_default();
    let strategies = desk.plan()?;
    let (mut pool, mut tally, mut tests) = (Pool::default(), Tally::after(earlier), Vec::new());
    for test in if failure.is_none() { desk.tests()? } else { Vec::new() } {
        let test = test.map_err(|problem| tally.remark(format!("Asked for a test, {problem}."))).ok();
        tests.push(test.map(|files| pool.admit(session, files)).transpose()?.flatten());
    }
    if let Some(mut obstacle) = obstacle.filter(|_| pool.first().is_none() && hidden.is_empty()) {
        obstacle.claim.text += ", and no test from a model shows the flaw";
        return Ok(tally.with_remarks(obstacle.into()));
    }

    let blind = session.without_oracle();
    let mut rounds = Rounds { desk: &desk, blind, trusted, hidden, notes, pool, tally, traces: Vec::new() };
    let alone = |role, task: &str, observed: &str| {
        vec![Branch { dialogue: desk.open(role, task, observed), test: None, strategy: None }]
    };
    if let Some(task) = upstream::task(&desk, commit) {
        // A test that it writes may repeat upstream's, so the pool goes back to what it was.
        let pool = rounds.pool.clone();
        rounds.run(Kind::Adaptation, alone(Role::Propose, &task, ""))?;
        rounds.pool = pool;
    }
    if !rounds.tally.is_verified() {
        let branch = |(number, strategy): (usize, String)| Branch {
            dialogue: desk.open(Role::Propose, &format!("{}\n\nYour strategy: {strategy}", prompts::PATCH), ""),
            test: tests.get(number).copied().flatten(),
            strategy: Some(strategy),
        };
        rounds.run(Kind::Branch, strategies.into_iter().enumerate().map(branch).collect())?;
    }
    if !rounds.tally.is_verified() {
        let (patches, findings) = traces(&rounds.traces);
        let task =
            format!("{}\n\nOthers have tried and failed. Find out why, and do better.\n\n{patches}", prompts::PATCH);
        rounds.run(Kind::Escalation, alone(Role::Escalate, &task, &findings))?;
    }
    let written = if rounds.trusted.is_empty() && failure.is_none() { rounds.pool.first() } else { None };
    rounds.tally.close(session, written.unwrap_or(&rounds.trusted))
}

/// The latest failed patches, and apart from them what the trials found.
fn traces(traces: &[(ChangeSet, String)]) -> (String, String) {
    let one = |(number, (fix, objections)): (usize, &(ChangeSet, String))| {
        let patch = prompts::within(&String::from_utf8_lossy(&fix.to_patch()), LONGEST_TRACE);
        let found = if objections.is_empty() { "It was not accepted." } else { objections };
        let found = prompts::within(found, LONGEST_TRACE);
        (format!("Patch {number}:\n{}\n", prompts::fenced(&patch)), format!("Against patch {number}:\n{found}\n"))
    };
    (1..).zip(&traces[traces.len().saturating_sub(MOST_TRACES)..]).map(one).collect()
}
