use provefix_evidence::{Candidate, ChangeSet, Finding};
use provefix_project::Project;
use provefix_verify::Error;

/// What every proposer may know. The oracle is not part of it.
pub struct Brief<'a> {
    pub finding: &'a Finding,
    pub project: &'a dyn Project,
    /// The regression tests that the user gave.
    pub tests: &'a ChangeSet,
}

pub enum Proposal {
    /// The likeliest first.
    Candidates(Vec<Candidate>),
    /// Why this proposer has none.
    Declined(String),
}

/// A source of candidates. It only proposes: trials decide.
pub trait Proposer {
    fn name(&self) -> &'static str;

    fn propose(&self, brief: &Brief<'_>) -> Result<Proposal, Error>;
}
