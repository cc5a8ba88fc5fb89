//! What a trial is asked to do and what it reports. Relative paths start at [`crate::Executor::root`].

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use provefix_evidence::{Edits, Sha256};
use serde::{Deserialize, Serialize};

/// An immutable state of the trial's root, named by what it was made from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// From the bottom up. The default, with none, is the empty root.
    pub layers: Vec<Sha256>,
}

impl Checkpoint {
    pub fn id(&self) -> Sha256 {
        Sha256::of_parts(&self.layers)
    }

    /// An overlay takes no layer twice. Only a tree can come again, and it hides its earlier self.
    pub(crate) fn with_layer(&self, top: Sha256) -> Self {
        Self { layers: self.layers.iter().copied().filter(|layer| *layer != top).chain([top]).collect() }
    }
}

/// The folders that every trial finds in its root.
pub(crate) const PROJECT: &str = "project";
pub(crate) const HOME: &str = "home";
pub(crate) const TEMPORARY: &str = "tmp";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    pub checkpoint: Checkpoint,
    /// Written before the first step, with the current time, never through a link.
    pub files: Edits,
    /// Run in order until one does not exit with 0.
    pub steps: Vec<Step>,
    /// Files to read back after the last step. A folder or a link counts as an empty file.
    pub collect: Vec<String>,
    pub access: Access,
    pub limits: Limits,
    /// It need not wait for a turn at a core, as when it spends nearly all its time waiting.
    pub is_extra: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub command: Vec<String>,
    pub directory: String,
    /// Added to a clean environment that has `PATH`, `HOME`, `TMPDIR` and `LANG`.
    pub environment: BTreeMap<String, String>,
    /// The next step runs however this one ends, unless the trial's time is up.
    pub may_fail: bool,
}

/// What of the host a trial may use, beyond the system's own programs and libraries.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Access {
    /// Toolchains, visible read-only at their own paths.
    pub read_only: Vec<PathBuf>,
    pub network: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// For all steps together, by the clock.
    pub time: Duration,
    pub memory_bytes: u64,
    pub processes: u64,
    pub disk_bytes: u64,
    /// For what a step prints, and for each collected file.
    pub output_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(1800),
            memory_bytes: 4 << 30,
            processes: 1024,
            disk_bytes: 4 << 30,
            output_bytes: 64 << 20,
        }
    }
}

/// One child of a warm runner, on its own clean copy of the runner's files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fork {
    pub files: Edits,
    pub collect: Vec<String>,
    pub time: Duration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// One for each step that started. A fork has exactly one.
    pub steps: Vec<StepOutcome>,
    /// Those of the files to collect that existed.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.steps.iter().all(|step| step.end == End::Exited(0))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepOutcome {
    pub end: End,
    /// Standard output and error together. Of a long output, the start and the end.
    pub output: String,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    OutOfMemory,
    OutOfDisk,
    TooMuchOutput,
}
