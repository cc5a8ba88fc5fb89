//! Whether the catalog can show a finding's flaw, with no repair.

use provefix_evidence::{ChangeSet, Claim, Finding, Location, NotReproduced};
use provefix_project::Layout;
use provefix_sandbox::Tree;
use provefix_verify::{Error, Session, Showing};

use crate::python::codebase::Codebase;
use crate::python::reproduce::{Reproduction, reproduce};
use crate::scope::{Obstacle, places_of};

#[derive(Clone)]
pub enum Tried {
    /// With how it was shown, and the test that does it.
    Shown(Claim, ChangeSet),
    Not(NotReproduced, Claim),
}

impl From<Obstacle> for Tried {
    fn from(Obstacle { reason, claim }: Obstacle) -> Self {
        Self::Not(reason, claim)
    }
}

/// For each finding, the place and the class to try, or what is known without a trial.
pub fn aims(tree: &Tree, layout: &dyn Layout, findings: &[Finding]) -> Vec<Result<(Location, String), Box<Tried>>> {
    let codebase = Codebase::new(tree, layout);
    let aim = |finding| {
        let place = &places_of(&codebase, finding).map_err(|obstacle| Box::new(obstacle.into()))?[0];
        Ok((place.location(), place.class.name.clone()))
    };
    findings.iter().map(aim).collect()
}

pub fn try_to_show(session: &Session<'_>, adapter: Option<&str>) -> Result<Tried, Error> {
    let codebase = Codebase::new(session.base().tree(), session.base().layout());
    let places = match places_of(&codebase, session.finding()) {
        Ok(places) => places,
        Err(obstacle) => return Ok(obstacle.into()),
    };
    let Reproduction { tests, note } = match reproduce(session, &codebase, &places[0], adapter)? {
        Ok(reproduction) => reproduction,
        Err(obstacle) => return Ok(obstacle.into()),
    };
    // The probes ran in a batch. The test that was made from them has to be red by itself.
    Ok(match session.try_on_base(&tests)? {
        Showing::Flaw(mut claims) => Tried::Shown(Claim { text: note, ..claims.swap_remove(0) }, tests),
        Showing::Open(claim) => Tried::Not(NotReproduced::NotReached, claim),
        Showing::Not(reason, claim) => Tried::Not(reason, claim),
    })
}
