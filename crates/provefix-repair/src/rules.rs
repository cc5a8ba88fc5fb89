//! The catalog at work: it writes the regression test where the user gave none, and proposes its rules' patches.

use provefix_evidence::{Candidate, ChangeSet, FileChange, Location, NotReproduced};
use provefix_project::python::setup::oldest_python;
use provefix_verify::{Error, Judgement, Session, revision};

use crate::python::codebase::Codebase;
use crate::python::places::Place;
use crate::python::reproduce::{Reproduction, reproduce};
use crate::python::rules::{Repair, repairs};
use crate::scope::{Obstacle, places_of};
use crate::{Brief, Proposal, Proposer, Search, go, javascript, search};

const MOST_CANDIDATES: usize = 8;
/// Of the places that one test runs, or one patch changes.
const MOST_PLACES: usize = 3;

struct Rules<'a> {
    session: &'a Session<'a>,
    codebase: &'a Codebase<'a>,
    /// The place that the brief's test was written for, unless it is the user's.
    shown: Option<&'a Place<'a>>,
}

/// Asks `others`, and then the rules.
pub fn repair(session: &Session<'_>, others: &[&dyn Proposer], brief: &Brief<'_>) -> Result<Search, Error> {
    if javascript::applies(session) {
        return javascript::repair(session, others, brief);
    } else if go::applies(session) {
        return go::repair(session, others, brief);
    }
    let codebase = Codebase::new(session.base().tree(), session.base().layout());
    let ask = |shown, brief: &Brief<'_>| {
        search(session, &[others, &[&Rules { session, codebase: &codebase, shown }]].concat(), brief)
    };
    if session.has_test(brief.tests) {
        return ask(None, brief);
    }
    let places = match places_of(&codebase, session.finding()) {
        Ok(places) => places,
        // The others may still have something to say about an advisory.
        Err(_) if session.finding().advisory.is_some() => return ask(None, brief),
        Err(obstacle) => return Ok(obstacle.into()),
    };
    let Reproduction { tests, note } = match reproduce(session, &codebase, &places[0], brief.adapter)? {
        Ok(reproduction) => reproduction,
        Err(obstacle) => return Ok(obstacle.into()),
    };
    let mut found = ask(Some(&places[0]), &Brief { tests: &tests, ..*brief })?;
    found.candidate.iter_mut().for_each(|candidate| candidate.notes.push(note.clone()));
    Ok(found)
}

/// Judges a patch. If it has no test or only a script, the catalog writes one for the finding's place or the functions that it changes.
pub fn judge_with_own_test(
    session: &Session<'_>,
    mut candidate: Candidate,
    adapter: Option<&str>,
) -> Result<Search, Error> {
    if javascript::applies(session) && !session.has_test(&candidate.tests) {
        match javascript::catalog_test(session, Some(&candidate.fix))? {
            Ok((tests, note)) => {
                candidate.tests = tests.then(&candidate.tests);
                candidate.notes.push(format!("The catalog wrote a test. {note}"));
            }
            Err(obstacle) => candidate.notes.push(format!("The catalog has no test: {}.", obstacle.claim.text)),
        }
    } else if !session.has_test_besides_script(&candidate.tests) || adapter.is_some() {
        let codebase = Codebase::new(session.base().tree(), session.base().layout());
        let places = places_of(&codebase, session.finding()).unwrap_or_default();
        let is_meant = |place: &&Place<'_>| {
            session.finding().location.is_some() || candidate.fix.files().iter().any(|change| changes(change, place))
        };
        for place in places.iter().filter(is_meant).take(MOST_PLACES).collect::<Vec<_>>() {
            match reproduce(session, &codebase, place, adapter)? {
                Ok(Reproduction { tests, note }) => {
                    candidate.tests = tests.then(&candidate.tests);
                    candidate.notes.push(format!("The catalog wrote a test for {}. {note}", place.location()));
                }
                // An adapter that the user gave must not drop out in silence.
                Err(obstacle) if adapter.is_some() => {
                    return Ok(Search { candidate: Some(candidate), ..obstacle.into() });
                }
                Err(obstacle) => candidate.notes.push(format!("The catalog has no test: {}.", obstacle.claim.text)),
            }
        }
    }
    let judgement = session.judge(&candidate)?;
    Ok(Search::of(Some(candidate), judgement))
}

/// The catalog's test for the finding's likeliest place, with a note on it.
pub(crate) fn catalog_test(
    session: &Session<'_>,
    adapter: Option<&str>,
) -> Result<Result<(ChangeSet, String), Obstacle>, Error> {
    if javascript::applies(session) {
        return javascript::catalog_test(session, None);
    }
    let codebase = Codebase::new(session.base().tree(), session.base().layout());
    Ok(match places_of(&codebase, session.finding()) {
        Ok(places) => reproduce(session, &codebase, &places[0], adapter)?.map(|own| (own.tests, own.note)),
        Err(obstacle) => Err(obstacle),
    })
}

/// What to ask a model for, if an adapter could get past this obstacle.
pub(crate) fn adapter_task(obstacle: &Obstacle) -> Option<String> {
    let place = obstacle.claim.location.as_ref().filter(|_| obstacle.reason == NotReproduced::NotReached)?;
    Some(format!(
        "Do not fix the flaw. Write the new file adapter.py, with a function `send(value, folder)` that passes `value` to the \
         project's public code as an attacker's input, so that it reaches {place}, and returns the result. `folder` is an \
         empty folder for whatever has to be set up. Call the project's own code: do not copy or mock it."
    ))
}

fn changes(change: &FileChange, place: &Place<'_>) -> bool {
    let is_changed = |own| {
        let revision = revision(change);
        !revision.before.is_alike(own, &revision.after)
    };
    change.path == place.location().path && place.definition().is_some_and(is_changed)
}

impl Rules<'_> {
    fn candidates(&self, place: &Place<'_>, tests: &ChangeSet, note: Option<String>) -> Result<Vec<Candidate>, Error> {
        let candidate = |Repair { fix, mut notes }| {
            notes.extend(note.clone());
            Candidate { proposer: self.name().to_owned(), fix, tests: tests.clone(), notes }
        };
        let oldest = oldest_python(self.codebase.tree)?;
        Ok(repairs(self.codebase, place, &oldest).into_iter().take(MOST_CANDIDATES).map(candidate).collect())
    }

    /// At the places that the user's test runs. The catalog's test joins it, where one can be made.
    fn for_given_test(&self, brief: &Brief<'_>) -> Result<Result<Vec<Candidate>, String>, Error> {
        let mut places = match places_of(self.codebase, self.session.finding()) {
            Ok(places) => places,
            Err(obstacle) => return Ok(Err(obstacle.claim.text)),
        };
        if places.len() > 1 {
            let run = self.session.functions_run_by(brief.tests)?;
            let is_run = |place: &Place<'_>| {
                let start = |line: &u32| Location { path: place.location().path, line: *line };
                place.definition().is_some_and(|own| run.contains(&start(own.lines.start())))
            };
            let loads = |place: &Place<'_>| {
                place.sites[0].whole.function().is_none() && run.iter().any(|own| own.path == place.location().path)
            };
            places.retain(|place| is_run(place) || loads(place));
        }
        let mut candidates = Vec::new();
        for place in places.iter().take(MOST_PLACES) {
            let (tests, note) = match reproduce(self.session, self.codebase, place, brief.adapter)? {
                Ok(Reproduction { tests, note }) => (tests.then(brief.tests), Some(note)),
                Err(_) => (brief.tests.clone(), None),
            };
            candidates.extend(self.candidates(place, &tests, note)?);
        }
        Ok(if places.is_empty() {
            Err("the test runs no call that the catalog suspects".to_owned())
        } else {
            Ok(candidates)
        })
    }
}

impl Proposer for Rules<'_> {
    fn name(&self) -> &'static str {
        "rules"
    }

    fn propose(&self, brief: &Brief<'_>) -> Result<Proposal, Error> {
        let found = match self.shown {
            Some(place) => Ok(self.candidates(place, brief.tests, None)?),
            None => self.for_given_test(brief)?,
        };
        Ok(match found {
            Ok(candidates) if candidates.is_empty() => Proposal::Declined("no rule fits this code".to_owned()),
            Ok(candidates) => Proposal::Candidates(candidates),
            Err(reason) => Proposal::Declined(reason),
        })
    }
}

impl From<Obstacle> for Search {
    fn from(Obstacle { reason, claim }: Obstacle) -> Self {
        let settle = match reason {
            NotReproduced::UnsupportedClass => {
                "Give a test that shows the flaw with `--test`, and the fixed release with `--oracle`."
            }
            NotReproduced::NotReached => {
                "Name the call with `--at`, or give an `--adapter` or a `--test` that reaches it."
            }
            NotReproduced::ProbesStopped => "If you know an input that gets through, give it in a `--test`.",
        };
        Self::of(None, Judgement::not_reproduced(reason, claim, settle))
    }
}
