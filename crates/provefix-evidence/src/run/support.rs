//! Whether a report follows from its run. A run is neither finished nor called intact unless it does.

use std::collections::BTreeSet;

use super::layout::{self, CONFIGURATION, LEDGER, PATCH, REPORT, TESTS_PATCH};
use crate::text::printable;
use crate::{Report, Sha256, Source, Status, Verdict, digest};

/// The hashes of what a run holds.
pub struct Holdings<'a> {
    pub patch: Sha256,
    pub tests: Sha256,
    pub configuration: Sha256,
    pub objects: &'a BTreeSet<Sha256>,
}

impl Holdings<'_> {
    /// The file of the run that a source means.
    pub fn file_of(&self, source: &Source) -> Option<String> {
        match *source {
            Source::Patch(hash) if hash == self.patch => Some(PATCH.to_owned()),
            Source::Patch(hash) if hash == self.tests => Some(TESTS_PATCH.to_owned()),
            Source::Patch(hash) | Source::Object(hash) => self.objects.contains(&hash).then(|| layout::object(hash)),
        }
    }

    fn lacks(&self, citing: &str, source: &Source) -> Option<String> {
        let (Source::Object(hash) | Source::Patch(hash)) = *source;
        self.file_of(source)
            .is_none()
            .then(|| format!("{citing} cites {}, which is not in the run", layout::object(hash)))
    }

    /// Whatever keeps a statement of the report from being traced to a file.
    pub fn unsourced(&self, report: &Report) -> Vec<String> {
        let mut problems = Vec::new();
        for gate in &report.gates {
            let citing = format!("{REPORT}: the gate `{}`", gate.name);
            if gate.claims.is_empty() && matches!(gate.status, Status::Passed | Status::Failed) {
                problems.push(format!("{citing} {} without a claim", gate.status));
            }
            for claim in &gate.claims {
                if claim.sources.is_empty() {
                    problems.push(format!("{citing} has a claim without a source: {}", printable(&claim.text)));
                }
                problems.extend(claim.sources.iter().filter_map(|source| self.lacks(&citing, source)));
            }
        }
        let citing = format!("{REPORT}: an attempt");
        problems
            .extend(report.attempts.iter().filter_map(|attempt| self.lacks(&citing, &Source::Patch(attempt.patch))));
        problems
    }

    /// Whatever comes out differently when it is worked out again.
    pub fn contradictions(&self, report: &Report, cited_by_ledger: &[Source]) -> Vec<String> {
        let mut problems: Vec<_> = cited_by_ledger.iter().filter_map(|source| self.lacks(LEDGER, source)).collect();
        let inputs = &report.inputs;
        for (file, held, stated) in [
            (PATCH, self.patch, inputs.patch),
            (TESTS_PATCH, self.tests, inputs.tests),
            (CONFIGURATION, self.configuration, inputs.configuration),
        ] {
            if held != stated {
                problems.push(format!("{file} is not the input that {REPORT} names"));
            }
        }
        if digest(inputs, &report.finding, &report.gates) != report.digest {
            problems.push(format!("{REPORT}: the digest does not follow from the inputs, the finding and the gates"));
        }
        let derived = Verdict::of(&report.gates, report.reason);
        let found_nothing = report.verdict == Verdict::NoPatch && derived != Verdict::Verified;
        if report.verdict != derived && !found_nothing {
            problems.push(format!("{REPORT}: the verdict is `{}`, but the gates give `{derived}`", report.verdict));
        }
        problems
    }
}
