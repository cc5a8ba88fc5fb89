//! The `application` gate: does a project that depends on the patched package still pass its own suite?

use std::time::Instant;

use provefix_evidence::{Candidate, ChangeSet, Claim, Event, Gate, GateResult, Source, Verdict};
use provefix_project::Error::NotPatchable;

use crate::gates::{Answer, tests};
use crate::judge::headline;
use crate::subject::Subject;
use crate::{Error, Judgement, Session};

impl Session<'_> {
    /// This session's base is the application. `judgement` is that of `fix` on the package's own source.
    pub fn judge_as_application(&self, package: &str, fix: &ChangeSet, judgement: &mut Judgement) -> Result<(), Error> {
        let (gate, started) = (Gate::Application, Instant::now());
        self.run.record(Event::GateStarted { gate })?;
        let answer = match self.base.with_patched_dependency(self.executor, package, fix) {
            Ok(patched) => {
                let unchanged = Candidate::of_tests(ChangeSet::default());
                let mut subject = Subject::new(self, &unchanged)?;
                subject.installation.project = Some(patched);
                tests::judge(&subject)?
            }
            Err(error @ NotPatchable(_)) => Answer::undecided(
                Claim::new(error.to_string(), [Source::Patch(self.run.store(&fix.to_patch())?)]),
                "Build the patched source as a package, install that, and run the application's suite yourself.",
            ),
            Err(error) => return Err(error.into()),
        };
        let (status, (summary, claims, settle)) = (answer.status(), answer.into_parts());
        self.run.record(Event::GateFinished { gate, status, summary: summary.clone() })?;
        let required = self.settings.required_gates.as_ref().is_none_or(|gates| gates.contains(&Gate::Tests));
        let seconds = started.elapsed().as_secs_f64();
        judgement.gates.push(GateResult { name: gate, status, required, summary, claims, settle, seconds });
        judgement.verdict = Verdict::of(&judgement.gates, None);
        judgement.headline = headline(judgement.verdict, &judgement.gates);
        Ok(())
    }
}
