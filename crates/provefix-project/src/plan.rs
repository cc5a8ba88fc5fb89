//! What a run of tests is asked to do, in terms that hold for any language.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::Edits;
use serde::Serialize;

/// The tree and the test files that a runner starts with.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub edits: Edits,
    /// Files of code with the tests that they are to have. Their code is that of `edits` or of the tree.
    pub inline_tests: Edits,
    /// With none, the project's whole suite.
    pub test_files: Vec<String>,
    /// Source files that forks may replace.
    pub swappable: Vec<String>,
    /// Forks start before any of the project's code is loaded, so they may replace any file.
    pub forks_early: bool,
    /// Failures need no explanation, which may cost more than the tests.
    pub is_terse: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    /// Test ids, in the order to run them. With `None`, all that were collected.
    pub select: Option<Vec<String>>,
    /// Only the tests in these folders or files, or with these ids. See [`crate::Layout::is_divisible`].
    pub within: Option<Vec<String>>,
    /// Tests are drawn at random, and only until this time is spent.
    pub sample_seconds: Option<f64>,
    /// When not empty, only the tests made from functions with these names.
    pub functions: BTreeSet<String>,
    /// The name of a test to add that must fail.
    pub canary: Option<String>,
    pub stop: Stop,
    /// Processor time after which a test counts as hanging.
    pub cpu_seconds: Option<f64>,
    /// With `cpu_seconds`, the time after which a test that only waits is ended too.
    pub idle_seconds: Option<f64>,
    pub cpu_seconds_by_test: BTreeMap<String, f64>,
    /// Shorter limits for the tests that follow a hang, which has then been shown at full length.
    pub cpu_seconds_after_hang: Option<f64>,
    pub cpu_seconds_after_hang_by_test: BTreeMap<String, f64>,
    /// Record the functions that each test calls.
    pub profile: bool,
    /// Record where each module was loaded from.
    pub modules: bool,
    pub watch: Option<Watch>,
    /// With a watch, one for each selected test, or none. A test may then be selected more than once.
    pub swaps: Vec<Swap>,
    /// The selected tests are fuzz targets, and each is to search for this long.
    #[serde(skip)]
    pub fuzz_seconds: Option<u64>,
    /// Files to read back, relative to the executor's root.
    #[serde(skip)]
    pub collect: Vec<String>,
    /// An earlier run's outcome will do.
    #[serde(skip)]
    pub reusable: bool,
    /// These tests need not wait for a turn at a core.
    #[serde(skip)]
    pub is_extra: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    #[default]
    Never,
    AtHang,
    AtFailure,
}

/// Asks for an [`crate::Observed`] of each test.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Watch {
    /// By file, the first and last lines of the functions to look into: which lines run, and which inputs get there.
    pub functions: BTreeMap<String, Vec<(u32, u32)>>,
}

/// Replaces one input wherever a tapped test passes it on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Swap {
    #[serde(with = "hex")]
    pub old: Vec<u8>,
    #[serde(with = "hex")]
    pub new: Vec<u8>,
    /// Set when the input is the content of this file.
    pub file: Option<String>,
    /// Added to the file's name, to change its type.
    pub suffix: String,
    /// How deep calls may go from the swap on.
    pub stack_limit: Option<u32>,
    /// Text files to make, by absolute path, when the swap happens.
    pub plant: BTreeMap<String, String>,
}
