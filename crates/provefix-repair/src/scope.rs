//! Which of a project's places a finding means.

use provefix_catalog::Class;
use provefix_evidence::{Claim, Finding, Location, NotReproduced};
use provefix_project::Layout;
use provefix_sandbox::Tree;

use crate::python::codebase::Codebase;
use crate::python::places::{self, Place};

/// Why the catalog cannot show a flaw.
pub struct Obstacle {
    pub reason: NotReproduced,
    pub claim: Claim,
}

/// Each place where a search by syntax suspects the finding's class of flaw.
pub fn suspects(tree: &Tree, layout: &dyn Layout, finding: &Finding) -> Vec<Location> {
    let codebase = Codebase::new(tree, layout);
    places_of(&codebase, finding).unwrap_or_default().iter().map(Place::location).collect()
}

/// There is at least one.
pub fn places_of<'a>(codebase: &'a Codebase<'a>, finding: &Finding) -> Result<Vec<Place<'a>>, Obstacle> {
    let obstacle = |reason, text: String| Obstacle { reason, claim: Claim::new(text, []) };
    let unsupported = |text: String| obstacle(NotReproduced::UnsupportedClass, text);
    let cwe = finding.cwe.ok_or_else(|| unsupported("the finding names no weakness class".to_owned()))?;
    let class = Class::of(cwe.0).filter(|class| !class.recipe().sinks.is_empty());
    let class = class.ok_or_else(|| unsupported(format!("the catalog has no sinks for {cwe}")))?;
    let is_python = |location: &Location| location.path.ends_with(".py");
    if codebase.paths().next().is_none() || !finding.location.as_ref().is_none_or(is_python) {
        return Err(unsupported("the catalog's sinks are for Python only".to_owned()));
    }
    let (found, scope) = match &finding.location {
        Some(location) => (places::at(codebase, class, location), format!("the code at {location}")),
        None => (places::search(codebase, class), "the project".to_owned()),
    };
    let text = format!("{scope} has no call that the catalog suspects of {}", class.name);
    if found.is_empty() { Err(obstacle(NotReproduced::NotReached, text)) } else { Ok(found) }
}
