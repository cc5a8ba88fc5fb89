//! One module for each gate.

pub mod advisory;
pub mod audit;
pub mod behaviour;
pub mod build;
pub mod catalog;
pub mod commands;
pub mod mutation;
pub mod oracle;
pub mod policy;
pub mod refuzz;
pub mod reproducer;
pub mod rescan;
pub mod responses;
pub mod script;
pub mod tests;
pub mod variants;

use provefix_evidence::{Claim, Status};

const MOST_CLAIMS_OF_A_KIND: usize = 8;

/// What a gate found. It gathers claims by their weight, and the heaviest decides its status.
#[derive(Debug, Default)]
pub struct Answer {
    counter_evidence: Vec<Claim>,
    doubts: Vec<Claim>,
    proofs: Vec<Claim>,
    notes: Vec<Claim>,
    summary: String,
    settle: Option<String>,
}

impl Answer {
    pub fn not_applicable(summary: impl Into<String>) -> Self {
        Self::default().summarised(summary)
    }

    pub fn failed(claim: Claim) -> Self {
        Self { counter_evidence: vec![claim], ..Self::default() }
    }

    pub fn undecided(claim: Claim, settle: &str) -> Self {
        Self { doubts: vec![claim], settle: Some(settle.to_owned()), ..Self::default() }
    }

    pub fn refute(&mut self, claim: Claim) {
        self.counter_evidence.push(claim);
    }

    pub fn doubt(&mut self, claim: Claim, settle: &str) {
        self.doubts.push(claim);
        self.settle.get_or_insert_with(|| settle.to_owned());
    }

    /// Without a proof, a gate that has nothing against the patch is not applicable.
    pub fn prove(&mut self, claim: Claim) {
        self.proofs.push(claim);
    }

    pub fn note(&mut self, claim: Claim) {
        self.notes.push(claim);
    }

    /// Sets the summary for the case that nothing speaks against the patch.
    pub fn summarised(self, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..self }
    }

    pub fn status(&self) -> Status {
        let weights = [
            (&self.counter_evidence, Status::Failed),
            (&self.doubts, Status::Undecided),
            (&self.proofs, Status::Passed),
        ];
        weights.into_iter().find(|(claims, _)| !claims.is_empty()).map_or(Status::NotApplicable, |(_, status)| status)
    }

    /// The summary, the claims, and what would settle a doubt.
    pub fn into_parts(self) -> (String, Vec<Claim>, Option<String>) {
        let summary =
            self.counter_evidence.iter().chain(&self.doubts).next().map_or(self.summary, |claim| claim.text.clone());
        let settle = self.settle.filter(|_| self.counter_evidence.is_empty());
        let mut claims = Vec::new();
        for mut kind in [self.counter_evidence, self.doubts, self.proofs, self.notes] {
            let rest = kind.split_off(kind.len().min(MOST_CLAIMS_OF_A_KIND));
            claims.append(&mut kind);
            if !rest.is_empty() {
                let list = rest.iter().map(|claim| match &claim.location {
                    Some(location) => format!("{location}: {}", claim.text),
                    None => claim.text.clone(),
                });
                let list = list.collect::<Vec<_>>().join("\n");
                let mut sources: Vec<_> = rest.iter().flat_map(|claim| claim.sources.first().cloned()).collect();
                sources.dedup();
                claims.push(Claim::new(format!("and {} more", rest.len()), sources).showing(list));
            }
        }
        (summary, claims, settle)
    }
}
