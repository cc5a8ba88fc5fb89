//! All that the gates saw of one candidate. It is for readers: no verdict and no digest rests on it.

use serde::{Deserialize, Serialize};

use crate::{GateResult, Location, Result, Sha256, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dossier {
    /// The regression test's patch, stored as an object of the run.
    pub tests: Sha256,
    pub verdict: Verdict,
    pub headline: String,
    pub gates: Vec<GateResult>,
    pub observations: Vec<Observation>,
}

impl Dossier {
    pub fn to_json(&self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(self)?)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Observation {
    Probe { technique: String, input: String, fate: ProbeFate },
    Test { id: String, on_base: TestFate, on_patch: TestFate },
    Mutant { location: Location, change: String, fate: MutantFate },
}

/// The worst comes first, here and below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProbeFate {
    GetsThrough,
    InDoubt,
    /// Nothing shows that it is an attack, or that it arrived.
    Unproven,
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestFate {
    Failed,
    NotRun,
    Passed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutantFate {
    Survived,
    Unreached,
    /// It did not build or load, which is no credit to the tests.
    Broken,
    Noticed,
}
