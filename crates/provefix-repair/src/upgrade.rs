use std::cell::RefCell;

use provefix_evidence::{Affected, Attempt, Candidate, Finding, Gate, NotReproduced, Status, Verdict};
use provefix_project::{Dependencies, Exposure, Project, Standing, Upgraded};
use provefix_sandbox::Executor;
use provefix_verify::{Error, Judgement, Session};

use crate::{Brief, Proposal, Proposer, Search, search};

/// Moves a dependency out of an advisory's ranges.
pub struct Upgrade<'a> {
    executor: &'a dyn Executor,
    dependencies: Option<&'a dyn Dependencies>,
    finding: &'a Finding,
    exposures: Vec<Exposure>,
    /// The advisory's entries, and the releases proposed so far: each proposal goes further than the last.
    avoided: RefCell<Vec<Affected>>,
}

impl<'a> Upgrade<'a> {
    pub fn new(executor: &'a dyn Executor, project: &'a dyn Project, finding: &'a Finding) -> Self {
        let dependencies = project.dependencies();
        let exposures = dependencies.map(|own| own.exposures(&finding.affected)).unwrap_or_default();
        Self { executor, dependencies, finding, exposures, avoided: RefCell::new(finding.affected.clone()) }
    }

    /// Whether the advisory is about other people's packages, so that the flaw is not to be sought in the project's code.
    pub fn is_in_charge(&self) -> bool {
        let is_used = |exposure: &Exposure| match exposure.standing {
            Standing::Affected(_) | Standing::Unaffected(_) | Standing::Unknown(_) => true,
            Standing::Absent => !exposure.pins.is_empty(),
            Standing::Own | Standing::Foreign(_) => false,
        };
        // A product of NVD's may be the runtime, whose flaws a project has to work around.
        let names_packages = self.finding.affected.iter().all(|entry| entry.ecosystem.is_some());
        let is_elsewhere = !self.exposures.is_empty() && names_packages && self.finding.location.is_none();
        !self.has(|standing| *standing == Standing::Own) && (is_elsewhere || self.exposures.iter().any(is_used))
    }

    /// As [`search`], but an upgrade that nothing speaks against is `plausible` and not dropped.
    pub fn search(&self, session: &Session<'_>, brief: &Brief<'_>) -> Result<Search, Error> {
        let is_clear = |exposure: &Exposure| {
            exposure.pins.is_empty() && matches!(exposure.standing, Standing::Unaffected(_) | Standing::Absent)
        };
        let own = || self.exposures.iter().filter(|exposure| !matches!(exposure.standing, Standing::Foreign(_)));
        if own().next().is_some() && own().all(is_clear) {
            let judgement = Judgement {
                verdict: Verdict::NotReproduced,
                reason: Some(NotReproduced::NotReached),
                headline: format!("Nothing to upgrade: {}.", self.standings()),
                gates: Vec::new(),
                not_checked: vec!["Other versions that the project's ranges allow, and copies in its tree.".to_owned()],
                context: Vec::new(),
            };
            return Ok(Search::of(None, judgement));
        }
        let mut found = self.until_the_attack_stops(session, brief)?;
        if let Some(attempt) = found.attempts.last().filter(|attempt| attempt.verdict == Verdict::Plausible) {
            (found.judgement.verdict, found.judgement.headline) = (attempt.verdict, attempt.headline.clone());
        }
        Ok(found)
    }

    /// The release that an advisory calls fixed may have a gap, which a later one closes.
    fn until_the_attack_stops(&self, session: &Session<'_>, brief: &Brief<'_>) -> Result<Search, Error> {
        let mut found = search(session, &[self], brief)?;
        while found.attempts.len() < MOST_UPGRADES && lets_attack_through(&found.judgement) {
            let mut next = search(session, &[self], brief)?;
            let Some(candidate) = next.candidate.as_mut().filter(|_| !next.attempts.is_empty()) else { break };
            let reason = |attempt: &Attempt| format!("A smaller upgrade was rejected by {}", attempt.headline);
            candidate.notes.extend(found.attempts.iter().map(reason));
            found = Search { attempts: [found.attempts, next.attempts].concat(), ..next };
        }
        Ok(found)
    }

    fn has(&self, test: impl Fn(&Standing) -> bool) -> bool {
        self.exposures.iter().any(|exposure| test(&exposure.standing))
    }

    fn standings(&self) -> String {
        let describe = |Exposure { package, standing, pins }: &Exposure| {
            let standing = match standing {
                Standing::Foreign(ecosystem) => {
                    format!("is a package of `{ecosystem}`, and this project has none of those")
                }
                Standing::Own => "is the project itself".to_owned(),
                Standing::Absent => "is not installed with the project or its tests".to_owned(),
                Standing::Affected(version) => format!("is installed at {version}, which the advisory affects"),
                Standing::Unaffected(version) => {
                    format!("is installed at {version}, which the advisory does not affect")
                }
                Standing::Unknown(version) => {
                    format!("is installed at {version}, and the advisory has no versions to compare")
                }
            };
            let pin = pins.first().map(|(place, version)| {
                format!(", but {place} holds it at {version}; choose what the tests install in target.toml")
            });
            format!("`{package}` {standing}{}", pin.unwrap_or_default())
        };
        let mut all: Vec<String> = self.exposures.iter().map(describe).collect();
        all.dedup();
        all.truncate(MOST_LISTED);
        all.join("; ")
    }
}

const MOST_LISTED: usize = 6;
const MOST_UPGRADES: usize = 3;

fn lets_attack_through(judgement: &Judgement) -> bool {
    let mut failed = judgement.gates.iter().filter(|gate| gate.status == Status::Failed);
    failed.any(|gate| matches!(gate.name, Gate::Reproducer | Gate::Variants | Gate::Catalog))
}

impl Proposer for Upgrade<'_> {
    fn name(&self) -> &'static str {
        "upgrade"
    }

    fn propose(&self, brief: &Brief<'_>) -> Result<Proposal, Error> {
        let dependencies = self.dependencies.filter(|_| self.has(|standing| matches!(standing, Standing::Affected(_))));
        let Some(dependencies) = dependencies else {
            return Ok(Proposal::Declined(match &self.finding.advisory {
                Some(id) if self.finding.affected.is_empty() => {
                    format!("it needs an OSV file of `{id}` that names the affected packages")
                }
                _ if self.exposures.is_empty() => "the finding names no package of this project".to_owned(),
                _ => self.standings(),
            }));
        };
        let mut avoided = self.avoided.borrow_mut();
        Ok(match dependencies.upgrade(self.executor, &avoided)? {
            Ok(Upgraded { fix, notes, releases }) => {
                avoided.extend(releases);
                let tests = brief.tests.clone();
                Proposal::Candidates(vec![Candidate { proposer: self.name().to_owned(), fix, tests, notes }])
            }
            Err(obstacle) => Proposal::Declined(obstacle),
        })
    }
}
