use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Location, Sha256};

/// A question about a candidate. The order is the order of judging.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    Policy,
    Build,
    Reproducer,
    Tests,
    Oracle,
    Variants,
    Refuzz,
    Catalog,
    Behaviour,
    Mutation,
    Rescan,
    Protocol,
    Audit,
    Application,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    Undecided,
    NotApplicable,
}

impl fmt::Display for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What a claim rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// A trial's log or another file, stored in the run folder under this hash.
    Object(Sha256),
    /// The text of the candidate, with this hash.
    Patch(Sha256),
}

/// One statement in a report: a counter-example, a survivor, an excuse or a proof.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// One line of plain text. It may quote untrusted text between backticks.
    pub text: String,
    pub location: Option<Location>,
    /// Source lines, an input or output, shown as it is.
    pub excerpt: Option<String>,
    pub sources: Vec<Source>,
}

impl Claim {
    pub fn new(text: impl Into<String>, sources: impl IntoIterator<Item = Source>) -> Self {
        Self { text: text.into(), location: None, excerpt: None, sources: sources.into_iter().collect() }
    }

    pub fn at(mut self, path: &str, line: u32) -> Self {
        self.location = Some(Location { path: path.to_owned(), line });
        self
    }

    pub fn showing(mut self, excerpt: impl Into<String>) -> Self {
        self.excerpt = Some(excerpt.into());
        self
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateResult {
    pub name: Gate,
    pub status: Status,
    /// Whether `verified` needs this gate to pass. A gate that is not required can still reject.
    pub required: bool,
    pub summary: String,
    /// The deciding claims come first. A gate that passed or failed has at least one.
    pub claims: Vec<Claim>,
    /// For an undecided gate, what would settle it.
    pub settle: Option<String>,
    pub seconds: f64,
}
