//! The dependencies that a patch asks for, installed apart from the base's.

use provefix_evidence::{Candidate, Claim, Edits, Source};
use provefix_project::{Concern, Exposure, Project, Reinstalled, Remark, Role, Standing, Start};

use crate::bench::Bench;
use crate::subject::Subject;
use crate::{Error, Session};

#[derive(Default)]
pub struct Installation {
    /// `None` when the base's serves, or when the patch's could not be made.
    pub project: Option<Box<dyn Project>>,
    pub remarks: Vec<Remark>,
    pub logs: Vec<Source>,
}

/// What has to be allowed for the policy gate to pass a concern.
fn allowance(concern: Concern) -> Option<&'static str> {
    match concern {
        Concern::NewCode => Some("dependencies"),
        Concern::Plugin => Some("settings"),
        _ => None,
    }
}

impl Installation {
    pub fn new(session: &Session<'_>, candidate: &Candidate) -> Result<Self, Error> {
        let Some(dependencies) = session.base.dependencies() else { return Ok(Self::default()) };
        let refused = |concern| allowance(concern).is_some_and(|allowance| !session.allows(allowance));
        let Reinstalled { project, remarks } =
            dependencies.reinstall(session.executor, &candidate.fix, &refused)?.unwrap_or_default();
        let logs = project.iter().flat_map(|project| project.setup_logs());
        let logs = logs.filter(|log| !session.base.setup_logs().contains(log));
        let logs = logs.map(|log| session.store_log("set-up, on the patch", log)).collect::<Result<_, _>>()?;
        Ok(Self { project, remarks, logs })
    }

    pub fn is_broken(&self) -> bool {
        self.remarks.iter().any(|remark| remark.concern == Concern::Broken)
    }
}

impl<'a> Subject<'a> {
    /// The project that the fix's edits go on top of.
    pub fn patched(&self) -> &dyn Project {
        self.installation.project.as_deref().unwrap_or(self.session.base)
    }

    pub fn on_patch(&self, start: Start) -> Bench<'_> {
        Bench::new(self.session, self.patched(), "patch", start, &self.cancel)
    }

    /// On the base's installation, these are only words.
    pub fn manifest_edits(&self) -> Edits {
        let is_manifest = |path: &String| self.session.base.layout().role(path) == Role::Manifest;
        self.candidate.fix.edits().into_iter().filter(|(path, _)| is_manifest(path)).collect()
    }

    pub fn installation_claim(&self, text: String) -> Claim {
        Claim::new(text, self.installation.logs.iter().cloned().chain([self.patch.clone()]))
    }

    pub fn remarks(&self) -> impl Iterator<Item = (Concern, Claim)> {
        self.installation.remarks.iter().cloned().map(|Remark { concern, text, location, excerpt }| {
            (concern, Claim { location, excerpt, ..self.installation_claim(text) })
        })
    }

    /// Each with the allowance that permits it.
    pub fn installation_breaches(&self) -> impl Iterator<Item = (&'static str, Claim)> {
        self.remarks().filter_map(|(concern, claim)| Some((allowance(concern)?, claim)))
    }

    /// How each package of the advisory stands on the base, and on the patch.
    pub fn exposures(&self) -> Vec<(Standing, Exposure)> {
        let [before, after] = [self.session.base, self.patched()].map(|project| {
            project.dependencies().map(|own| own.exposures(&self.session.finding.affected)).unwrap_or_default()
        });
        before.into_iter().map(|exposure| exposure.standing).zip(after).collect()
    }
}
