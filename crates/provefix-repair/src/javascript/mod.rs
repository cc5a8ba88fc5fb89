//! From a weakness class to places, regression tests and patches, for JavaScript and TypeScript.

mod driver;
mod places;
mod rules;

use provefix_evidence::{Candidate, ChangeSet};
use provefix_verify::{Error, Session};

use self::driver::reproduce;
use self::places::{Place, places};
use crate::scope::Obstacle;
use crate::{Brief, Proposal, Proposer, Search, search};

const MOST_PLACES: usize = 4;

/// Whether the project's runner takes the tests that are written here.
pub fn applies(session: &Session<'_>) -> bool {
    session.base().tree().contains("package.json") && session.base().layout().holds_tests("a.test.js")
}

struct Rules<'a>(&'a [Place]);

impl Proposer for Rules<'_> {
    fn name(&self) -> &'static str {
        "rules"
    }

    fn propose(&self, brief: &Brief<'_>) -> Result<Proposal, Error> {
        let candidates = self.0.iter().take(MOST_PLACES).flat_map(|place| {
            let notes = vec![place.recipe.summary.clone()];
            let candidate = move |fix| Candidate {
                proposer: self.name().to_owned(),
                fix,
                tests: brief.tests.clone(),
                notes: notes.clone(),
            };
            rules::repairs(place).into_iter().map(candidate)
        });
        let candidates: Vec<Candidate> = candidates.collect();
        Ok(if candidates.is_empty() {
            Proposal::Declined("no rule fits this code".to_owned())
        } else {
            Proposal::Candidates(candidates)
        })
    }
}

/// The first of the places, of which there is at least one, at which a probe has its effect.
fn first_shown<'p>(
    session: &Session<'_>,
    places: &'p [Place],
) -> Result<Result<(&'p Place, ChangeSet, String), Obstacle>, Error> {
    let mut obstacles = Vec::new();
    for place in places.iter().take(MOST_PLACES) {
        match reproduce(session, place)? {
            Ok((tests, note)) => return Ok(Ok((place, tests, note))),
            Err(obstacle) => obstacles.push(obstacle),
        }
    }
    Ok(Err(obstacles.swap_remove(0)))
}

/// Asks `others`, and then the rules.
pub fn repair(session: &Session<'_>, others: &[&dyn Proposer], brief: &Brief<'_>) -> Result<Search, Error> {
    let ask = |places: &[Place], brief: &Brief<'_>| search(session, &[others, &[&Rules(places)]].concat(), brief);
    let places = match places(session) {
        found if session.has_test(brief.tests) => return ask(&found.unwrap_or_default(), brief),
        Ok(places) => places,
        Err(_) if session.finding().advisory.is_some() => return ask(&[], brief),
        Err(obstacle) => return Ok(obstacle.into()),
    };
    match first_shown(session, &places)? {
        Ok((place, tests, note)) => {
            let mut found = ask(std::slice::from_ref(place), &Brief { tests: &tests, ..*brief })?;
            found.candidate.iter_mut().for_each(|candidate| candidate.notes.push(note.clone()));
            Ok(found)
        }
        Err(obstacle) => Ok(obstacle.into()),
    }
}

/// The catalog's test with a note on it. With a `fix`, the files that it changes come first.
pub fn catalog_test(
    session: &Session<'_>,
    fix: Option<&ChangeSet>,
) -> Result<Result<(ChangeSet, String), Obstacle>, Error> {
    let mut places = match places(session) {
        Ok(places) => places,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    places.sort_by_key(|place| {
        !fix.is_some_and(|fix| fix.files().iter().any(|change| change.path == place.source.path()))
    });
    Ok(first_shown(session, &places)?.map(|(_, tests, note)| (tests, note)))
}
