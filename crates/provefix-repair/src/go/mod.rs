//! From a weakness class to places, regression tests and patches, for Go.

mod driver;
mod rules;

use provefix_catalog::Class;
use provefix_evidence::{Candidate, Claim, File, FileChange, Location, NotReproduced};
use provefix_project::Role;
use provefix_syntax::Source;
use provefix_verify::{Error, Session, Showing};

use self::rules::{Rule, Site};
use crate::scope::Obstacle;
use crate::{Brief, Proposal, Proposer, Search, search};

const MOST_PLACES: usize = 4;

struct Place {
    source: Source,
    site: Site,
}

/// Whether the project's runner takes the tests that are written here.
pub fn applies(session: &Session<'_>) -> bool {
    session.base().tree().contains("go.mod") && session.base().layout().holds_tests("a_test.go")
}

fn places(session: &Session<'_>, rule: Rule) -> Vec<Place> {
    let (base, wanted) = (session.base(), session.finding().location.as_ref());
    let is_own =
        |path: &&str| path.ends_with(".go") && !path.starts_with("vendor/") && base.layout().role(path) == Role::Source;
    let mut found = Vec::new();
    for path in base.tree().paths().filter(is_own).filter(|path| wanted.is_none_or(|own| own.path == *path)) {
        let Some(text) = base.tree().read(path).ok().flatten().and_then(|file| String::from_utf8(file.bytes).ok())
        else {
            continue;
        };
        for site in rule.sites(&text) {
            let source = Source::parse(path, text.as_bytes());
            let is_meant = |own: &Location| {
                source.function_at(site.line).is_some_and(|function| function.lines.contains(&own.line))
            };
            if wanted.is_none_or(is_meant) {
                found.push(Place { source, site });
            }
        }
    }
    found.truncate(MOST_PLACES);
    found
}

struct Rules<'a>(&'a [Place]);

impl Proposer for Rules<'_> {
    fn name(&self) -> &'static str {
        "rules"
    }

    fn propose(&self, brief: &Brief<'_>) -> Result<Proposal, Error> {
        let mut candidates = Vec::new();
        for Place { source, site } in self.0 {
            for repair in &site.repairs {
                let [before, after] =
                    [source.text().to_vec(), source.replaced(&site.bytes, repair)].map(File::new).map(Some);
                let fix = [FileChange { path: source.path().to_owned(), before, after }].into_iter().collect();
                candidates.push(Candidate {
                    proposer: self.name().to_owned(),
                    fix,
                    tests: brief.tests.clone(),
                    notes: Vec::new(),
                });
            }
        }
        let declined = || Proposal::Declined("no rule fits this code".to_owned());
        Ok(if candidates.is_empty() { declined() } else { Proposal::Candidates(candidates) })
    }
}

/// Asks `others`, and then the rules.
pub fn repair(session: &Session<'_>, others: &[&dyn Proposer], brief: &Brief<'_>) -> Result<Search, Error> {
    let ask = |places: &[Place], brief: &Brief<'_>| search(session, &[others, &[&Rules(places)]].concat(), brief);
    let known =
        session.finding().cwe.and_then(|cwe| Class::of(cwe.0)).and_then(|class| Some((class, Rule::of(class)?)));
    let places = known.map(|(_, rule)| places(session, rule)).unwrap_or_default();
    if session.has_test(brief.tests) || (places.is_empty() && session.finding().advisory.is_some()) {
        return ask(&places, brief);
    }
    let obstacle = |reason, text: &str| Obstacle { reason, claim: Claim::new(text, []) };
    let Some((class, _)) = known else {
        return Ok(obstacle(NotReproduced::UnsupportedClass, "the catalog has no Go sinks for this class").into());
    };
    let mut last =
        obstacle(NotReproduced::NotReached, "the catalog can drive no function with a call that it suspects");
    for place in &places {
        let Some(tests) = driver::test(class, place).filter(|own| !session.base().tree().contains(&own.path)) else {
            continue;
        };
        let tests = [tests].into_iter().collect();
        last = match session.try_on_base(&tests)? {
            Showing::Flaw(_) => return ask(std::slice::from_ref(place), &Brief { tests: &tests, ..*brief }),
            Showing::Open(claim) => Obstacle { reason: NotReproduced::NotReached, claim },
            Showing::Not(reason, claim) => Obstacle { reason, claim },
        };
    }
    Ok(last.into())
}
