use provefix_evidence::{Candidate, ChangeSet};
use provefix_verify::Error;

/// What every proposer may know. The oracle is not part of it.
pub struct Brief<'a> {
    /// The regression tests that the user gave.
    pub tests: &'a ChangeSet,
    /// The text of the user's adapter.
    pub adapter: Option<&'a str>,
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
