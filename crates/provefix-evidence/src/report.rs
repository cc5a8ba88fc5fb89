use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Finding, Gate, GateResult, Sha256, Status, Usage};

/// The version of the run folder's layout and of its JSON files.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Verified,
    Plausible,
    Rejected,
    NotReproduced,
    NoPatch,
}

/// Why the flaw could not be shown on the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NotReproduced {
    ProbesStopped,
    NotReached,
    UnsupportedClass,
}

impl Verdict {
    /// The only way to a verdict on a candidate.
    pub fn of(gates: &[GateResult], not_reproduced: Option<NotReproduced>) -> Self {
        let passed = |gate: &GateResult| gate.status == Status::Passed;
        let shown = gates.iter().any(|gate| gate.name == Gate::Reproducer && passed(gate));
        if gates.iter().any(|gate| gate.status == Status::Failed) {
            Self::Rejected
        } else if not_reproduced.is_some() {
            Self::NotReproduced
        } else if shown && gates.iter().filter(|gate| gate.required).all(passed) {
            Self::Verified
        } else {
            Self::Plausible
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Everything that a verdict depends on, and nothing that differs between two runs of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pub base_tree: Sha256,
    pub oracle_tree: Option<Sha256>,
    /// The hash of `candidate.patch`.
    pub patch: Sha256,
    /// The hash of `tests.patch`.
    pub tests: Sha256,
    /// The runtime and each installed package with its version.
    pub toolchain: Vec<String>,
    /// The hash of `config.json`, the settings in force.
    pub configuration: Sha256,
}

/// What a probe inside the sandbox saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Isolation {
    pub executor: String,
    /// Each property that was probed, in words, and whether it held.
    pub checks: Vec<(String, bool)>,
}

impl Isolation {
    pub fn held(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|(_, held)| *held)
    }
}

/// A candidate that `fix` tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub proposer: String,
    /// The candidate's patch, stored as an object of the run.
    pub patch: Sha256,
    pub verdict: Verdict,
    pub headline: String,
}

/// The content of `verification-report.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format_version: u32,
    pub provefix_version: String,
    pub verdict: Verdict,
    pub reason: Option<NotReproduced>,
    /// One sentence that explains the verdict.
    pub headline: String,
    pub gates: Vec<GateResult>,
    pub trials: u64,
    pub digest: Sha256,
    pub finding: Finding,
    pub inputs: Inputs,
    pub isolation: Isolation,
    /// Drawn after the patch was frozen; it names markers and picks variants.
    pub seed: u32,
    pub attempts: Vec<Attempt>,
    /// Of models, if any was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub notes: Vec<String>,
    pub not_checked: Vec<String>,
    pub seconds: f64,
}
