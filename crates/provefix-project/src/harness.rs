//! Feeding bare inputs to a project, in terms that hold for any language.

use provefix_evidence::{Edits, Sha256};
use provefix_sandbox::{Outcome, Trial};

use crate::Observed;

const FOLDER: &str = "tests/reproducers/";
/// Where a step finds the input that `{reproducer}` stands for, below the executor's root.
pub const REPRODUCER: &str = "tmp/reproducer";

/// The place in the tree of a bare input. It is a regression test there, and the reproducer command runs it.
pub fn reproducer_path(data: &[u8], extension: Option<&str>) -> String {
    let ending = extension.map(|extension| format!(".{extension}")).unwrap_or_default();
    format!("{FOLDER}input-{}{ending}", &Sha256::of(data).to_string()[..12])
}

pub fn is_reproducer(path: &str) -> bool {
    path.starts_with(FOLDER)
}

/// The program that takes a bare input. Its steps go at the end of a trial in which the tree is built.
pub trait Harness: Sync {
    /// Edits with which one process takes many inputs, and notes what the project answers. They may not build.
    fn tap(&self) -> Edits;

    /// A first look at many inputs. What it shows has to be confirmed by a run alone, on untapped files.
    fn screen(&self, trial: &mut Trial, inputs: &[&[u8]], screening: Screening);

    /// One for each input, up to where the run stopped.
    fn responses(&self, outcome: &Outcome) -> Vec<Response>;

    /// Whether it can search for inputs by itself, guided by coverage.
    fn is_fuzzer(&self) -> bool;

    fn fuzz(&self, trial: &mut Trial, fuzzing: &Fuzzing<'_>);

    fn fuzzed(&self, outcome: &Outcome) -> Fuzzed;

    /// Inputs that the project's own tests and seed folders hold.
    fn samples(&self) -> Vec<Sample>;
}

#[derive(Clone, Copy, Debug)]
pub struct Screening {
    /// The trial has the edits of [`Harness::tap`]. Without them, each input takes a process.
    pub tapped: bool,
    /// A tapped run stops after this many.
    pub most_faults: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Response {
    /// Set when the run does not end well. Inputs that fail at the same place in one build have the same text.
    pub fault: Option<String>,
    /// The process ended in the middle of the input, with no report and no signal.
    pub quits: bool,
    pub observed: Observed,
}

pub struct Fuzzing<'a> {
    pub seeds: &'a [&'a [u8]],
    pub words: &'a [String],
    pub seed: u32,
    pub runs: u64,
    pub cpu_seconds: u64,
}

#[derive(Debug, Default)]
pub struct Fuzzed {
    pub runs: u64,
    /// The input at which it stopped.
    pub found: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub data: Vec<u8>,
    /// A test's author wrote it out. A seed file may be anything that a fuzzer once made.
    pub is_written: bool,
}
