//! Does the patched tree build, and is it the patched code that runs?

use provefix_evidence::{Claim, Source};
use provefix_project::Role;
use provefix_sandbox::Outcome;

use super::Answer;
use crate::Error;
use crate::bench::{Logged, transcript};
use crate::subject::Subject;
use crate::wording::{code, tail};

pub struct Built {
    outcome: Outcome,
    log: Source,
}

impl Built {
    pub fn run(subject: &Subject<'_>) -> Result<Self, Error> {
        let (session, edits) = (subject.session, subject.candidate.fix.edits());
        let outcome = session.executor.run_one(&session.base.build_trial(&edits), &subject.cancel)?;
        let purpose = "the build, on the patch";
        Ok(Self { log: session.store_log(purpose, &transcript(purpose, &edits, [], &outcome))?, outcome })
    }

    pub fn succeeded(&self) -> bool {
        self.outcome.succeeded()
    }

    pub fn shadowed(&self, subject: &Subject<'_>) -> Vec<(String, String)> {
        subject.session.base.shadowed(&self.outcome)
    }
}

/// `green` is the regression test's run on the patch, which tells where modules were loaded from.
pub fn judge(subject: &Subject<'_>, built: &Built, green: Option<&Logged>) -> Answer {
    if !built.succeeded() {
        let output = built.outcome.steps.last().map(|step| tail(&step.output)).unwrap_or_default();
        return Answer::failed(Claim::new("the patched tree does not build", [built.log.clone()]).showing(output));
    }
    let (project, mut answer) = (subject.session.base, Answer::default());
    for change in subject.candidate.fix.files() {
        if project.layout().role(&change.path) == Role::Manifest && project.layout().alters_installation(change) {
            let text = format!("the patch changes {}, and trials ran on the base's installation", code(&change.path));
            let settle = "Commit the change of dependencies or packaging on its own, and verify the rest on top of it.";
            answer.doubt(Claim::new(text, [subject.patch.clone()]).at(&change.path, 1), settle);
        }
        if let Some((green, copy)) =
            green.and_then(|green| Some((green, project.stale_copy(&change.path, &green.run)?)))
        {
            let text = format!("the tests load {} in place of the patched {}", code(&copy), code(&change.path));
            answer.doubt(
                Claim::new(text, [green.log.clone()]),
                "Remove the other copy of the project from the test requirements.",
            );
        }
    }
    let summary = "the patched tree builds, and no other copy of its code is loaded";
    answer.prove(Claim::new(summary, [built.log.clone()].into_iter().chain(green.map(|green| green.log.clone()))));
    answer.summarised(summary)
}
