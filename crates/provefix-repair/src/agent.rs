//! A coding agent as the proposer, in rounds. It is told nothing that came from the oracle.

use std::collections::BTreeSet;

use provefix_agent::{Agent, Assignment, Objection, Remark, Reply, Round};
use provefix_evidence::{Candidate, ChangeSet, Patch, Sha256, Verdict};
use provefix_sandbox::Tree;
use provefix_verify::{Error, Judgement, Session, Showing, split_candidate};

use crate::advisory::credited;
use crate::python::codebase::Codebase;
use crate::python::reproduce::{Reproduction, reproduce};
use crate::scope::places_of;
use crate::{Brief, Proposal, Proposer, Search, search};

const NAME: &str = "agent";
const LONGEST_SHOWN_PATCH: usize = 100_000;

/// What the agent handed in, or why there is nothing to judge.
struct HandedIn(Result<Candidate, String>);

impl Proposer for HandedIn {
    fn name(&self) -> &'static str {
        NAME
    }

    fn propose(&self, _: &Brief<'_>) -> Result<Proposal, Error> {
        Ok(self.0.clone().map_or_else(Proposal::Declined, |candidate| Proposal::Candidates(vec![candidate])))
    }
}

/// The agent is asked only once the test, if there is one, has shown the flaw.
pub fn ask_agent<E>(session: &Session<'_>, agent: &Agent, brief: &Brief<'_>) -> Result<Search, E>
where
    E: From<Error> + From<provefix_agent::Error>,
{
    let written = if session.has_test(brief.tests) { None } else { catalog_test(session, brief)? };
    let tests = written.as_ref().map_or_else(|| brief.tests.clone(), |own| own.tests.then(brief.tests));
    let brief = &Brief { tests: &tests, ..*brief };
    let mut assignment = Assignment { finding: session.finding().clone(), ..Assignment::default() };
    if session.has_test(&tests) {
        match session.for_feedback().try_on_base(&tests)? {
            Showing::Not(..) => {
                let reason = "not asked, since the test does not show the flaw".to_owned();
                return Ok(search(session, &[&HandedIn(Err(reason))], brief)?);
            }
            shown => assignment.reproduction = Remark::of(shown.claims()),
        }
        assignment.regression_tests = session.test_files(&tests);
    }
    let tree = session.base().tree().edited(&tests.edits()).map_err(Error::from)?;
    let (mut found, mut notes) = (None::<Search>, Vec::from_iter(written.map(|own| own.note)));
    let (mut seen, mut last_problem) = (BTreeSet::new(), String::new());
    for number in 1..=agent.config.rounds {
        session.announce(format!("asking the agent, round {number} of {}", agent.config.rounds))?;
        let patch = match agent.ask(&tree, &assignment)? {
            Reply::Patch(patch) => patch,
            Reply::Nothing(reason) => {
                notes.push(format!("In the agent's round {number}, {reason}."));
                last_problem = reason;
                break;
            }
        };
        let text = String::from_utf8_lossy(&patch[..patch.len().min(LONGEST_SHOWN_PATCH)]).into_owned();
        if !seen.insert(Sha256::of(&patch)) {
            notes.push(format!("In round {number}, the agent gave an earlier patch again."));
            break;
        }
        let candidate = match candidate(session, &tree, &tests, &patch) {
            Ok(candidate) => candidate,
            Err(problem) => {
                notes.push(format!("In the agent's round {number}, {problem}."));
                let headline = problem.clone();
                assignment.earlier_rounds.push(Round {
                    patch: text,
                    verdict: None,
                    headline,
                    counter_evidence: Vec::new(),
                });
                last_problem = problem;
                continue;
            }
        };
        let mut judged = search(session, &[&HandedIn(Ok(candidate.clone()))], brief)?;
        let is_last = judged.judgement.verdict == Verdict::Verified || number == agent.config.rounds;
        judged.attempts.splice(..0, found.take().into_iter().flat_map(|earlier| earlier.attempts));
        found = Some(judged);
        if is_last {
            break;
        }
        let Some(round) = feedback(session, &candidate, text)? else { break };
        assignment.earlier_rounds.push(round);
    }
    let mut found = found.map_or_else(|| search(session, &[&HandedIn(Err(last_problem))], brief), Ok)?;
    found.candidate.iter_mut().for_each(|candidate| candidate.notes.append(&mut notes));
    Ok(credited(session, found, "provefix or the agent wrote it"))
}

/// Where the catalog can write none, the agent has to bring its own.
fn catalog_test(session: &Session<'_>, brief: &Brief<'_>) -> Result<Option<Reproduction>, Error> {
    let codebase = Codebase::new(session.base().tree(), session.base().layout());
    let Ok(places) = places_of(&codebase, session.finding()) else { return Ok(None) };
    Ok(reproduce(session, &codebase, &places[0], brief.adapter)?.ok())
}

/// `tree` is the base with the `given` tests.
fn candidate(session: &Session<'_>, tree: &Tree, given: &ChangeSet, patch: &[u8]) -> Result<Candidate, String> {
    let changes = Patch::parse(patch).and_then(|patch| patch.apply(&|path| tree.read(path)));
    let changes = changes.map_err(|error| error.to_string())?;
    if let Some(test) = given.files().iter().find(|test| changes.files().iter().any(|own| own.path == test.path)) {
        return Err(format!("the patch changes the regression test `{}`", test.path));
    }
    let candidate = split_candidate(NAME, &changes, given.files().to_vec(), session.base().layout());
    if candidate.fix.is_empty() { Err("the patch changes only tests".to_owned()) } else { Ok(candidate) }
}

/// The deciding judgement is kept from the agent, so this is a second one. `None` if nothing objects in it.
fn feedback(session: &Session<'_>, candidate: &Candidate, patch: String) -> Result<Option<Round>, Error> {
    let Judgement { verdict, headline, gates, .. } = session.for_feedback().judge(candidate)?;
    let round = Round { patch, verdict: Some(verdict), headline, counter_evidence: Objection::of(&gates) };
    Ok((verdict != Verdict::Verified).then_some(round))
}
