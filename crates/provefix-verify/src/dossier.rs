//! What the gates saw on their way, kept for the report's tables. No gate reads it.

use std::sync::{Mutex, PoisonError};

use provefix_catalog::Probe;
use provefix_evidence::{ChangeSet, Dossier, Event, GateResult, Observation, ProbeFate, Sha256, TestFate, Verdict};
use provefix_project::{Ending, TestResult};

use crate::subject::Subject;
use crate::wording::literal;
use crate::{Error, Session, judge};

#[derive(Default)]
pub struct Notebook(Mutex<Vec<Observation>>);

impl Notebook {
    pub fn add(&self, observation: Observation) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(observation);
    }

    pub fn probe(&self, probe: &Probe, fate: ProbeFate) {
        let input = probe.description.clone().unwrap_or_else(|| literal(&probe.data));
        self.add(Observation::Probe { technique: probe.technique.clone(), input, fate });
    }

    pub fn test(&self, id: &str, on_base: Option<&TestResult>, on_patch: Option<&TestResult>) {
        let [on_base, on_patch] = [on_base, on_patch].map(|result| match result.map(|result| &result.ending) {
            Some(Ending::Passed) => TestFate::Passed,
            Some(Ending::Failed(_)) => TestFate::Failed,
            _ => TestFate::NotRun,
        });
        self.add(Observation::Test { id: id.to_owned(), on_base, on_patch });
    }
}

impl Subject<'_> {
    pub fn file_dossier(&self, verdict: Verdict, gates: &[GateResult]) -> Result<(), Error> {
        let dossier = Dossier {
            tests: Sha256::of(self.candidate.tests.to_patch()),
            verdict,
            headline: judge::headline(verdict, gates),
            gates: gates.to_vec(),
            observations: std::mem::take(&mut *self.notebook.0.lock().unwrap_or_else(PoisonError::into_inner)),
        };
        let run = self.session.run;
        Ok(run.record(Event::Judged { dossier: run.store(&dossier.to_json()?)? })?)
    }
}

impl Session<'_> {
    pub(crate) fn note_pooled_test(&self, fix: &ChangeSet, tests: &ChangeSet, passed: bool) -> Result<(), Error> {
        // Models give their tests the same file name, so the hash tells them apart.
        let paths = Vec::from_iter(tests.files().iter().map(|change| change.path.as_str()));
        let test = format!("{} (pooled, {})", paths.join(", "), Sha256::of(tests.to_patch()).short());
        Ok(self.run.record(Event::PooledTest { patch: Sha256::of(fix.to_patch()), test, passed })?)
    }
}
