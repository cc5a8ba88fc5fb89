//! What a run of tests reports, in terms that hold for any language.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::Finding;
use provefix_sandbox::End;
use serde::{Deserialize, Serialize};

use crate::Functions;

/// Sent by the kernel when a test outlasts its processor time in code that the runner cannot interrupt.
pub(crate) const SIGXCPU: i32 = 24;

/// What a shell adds to the number of the signal that ended its command.
pub(crate) const SIGNALLED: i32 = 128;

pub(crate) fn failure(kind: FailureKind, name: &str, message: impl Into<String>) -> Failure {
    Failure { kind, error: Raised { types: vec![name.to_owned()], message: message.into(), ..Raised::default() } }
}

pub(crate) fn describe(end: End) -> String {
    match end {
        End::Exited(code) => format!("exit code {code}"),
        End::Signalled(SIGXCPU) | End::TimedOut => "out of time".to_owned(),
        End::Signalled(signal) => format!("signal {signal}"),
        End::OutOfMemory => "out of memory".to_owned(),
        End::OutOfDisk => "out of disk".to_owned(),
        End::TooMuchOutput => "too much output".to_owned(),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestRun {
    pub collected: Vec<String>,
    /// Files whose tests could not be loaded, with the error.
    pub uncollected: BTreeMap<String, String>,
    pub results: Vec<TestResult>,
    /// Why the report cannot be trusted to be whole: it is cut short, or disagrees with the exit code.
    pub inconsistency: Option<String>,
    /// The file that each loaded module came from.
    pub modules: BTreeMap<String, String>,
    /// A fork could not take on its changed files, and ran nothing.
    pub needs_cold_start: bool,
    /// Whole commands ran, and the sandbox saw how each ended. Such a run has no canary, and cannot be split.
    pub is_judged_outside: bool,
}

impl TestRun {
    pub fn result(&self, id: &str) -> Option<&TestResult> {
        self.results.iter().find(|result| result.id == id)
    }

    pub fn passed(&self) -> impl Iterator<Item = &TestResult> {
        self.results.iter().filter(|result| result.passed())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestResult {
    pub id: String,
    pub file: String,
    /// The id without its parameters: the same for all cases of one test function.
    pub family: String,
    /// The name of that function.
    pub function: String,
    pub ending: Ending,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// With [`crate::Plan::profile`], the project's functions that ran, by their first line.
    pub functions: Functions,
    /// Those of them that the test called itself.
    pub entries: Functions,
    pub observed: Option<Observed>,
}

impl TestResult {
    pub fn passed(&self) -> bool {
        matches!(self.ending, Ending::Passed)
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.ending {
            Ending::Failed(failure) => Some(failure),
            Ending::Passed | Ending::Skipped => None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Ending {
    Passed,
    #[default]
    Skipped,
    Failed(Failure),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub error: Raised,
}

impl Failure {
    /// Whether both fail in the same way at the same line of the test.
    pub fn resembles(&self, other: &Self) -> bool {
        let same_place =
            || self.error.name() == other.error.name() && self.error.test_line() == other.error.test_line();
        self.kind == other.kind && (matches!(self.kind, FailureKind::Hang | FailureKind::Crash) || same_place())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    Assertion,
    /// The test expected an error, and none came.
    NotRefused,
    /// An error came out of the project's code.
    Exception,
    Crash,
    Hang,
    /// The test expected a warning, a log line or a call to a mock, none of which is an attack's effect.
    Incidental,
    /// A syntax, import, fixture or missing-symbol error, or another fault of the test itself.
    Broken,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Raised {
    /// The error's type, then its ancestors.
    pub types: Vec<String>,
    pub message: String,
    pub cause: String,
    /// The frames inside the project, outermost first.
    pub frames: Vec<Frame>,
    /// What a sanitizer or the kernel said of a crash.
    #[serde(default)]
    pub crash: Option<Box<Finding>>,
    /// It is a panic, which callers do not expect as they do an error.
    #[serde(default)]
    pub is_fatal: bool,
}

impl Raised {
    pub fn name(&self) -> &str {
        self.types.first().map_or("", String::as_str)
    }

    pub fn test_line(&self) -> Option<&Frame> {
        self.frames.iter().rfind(|frame| frame.in_test)
    }

    pub fn origin(&self) -> Option<&Frame> {
        self.frames.iter().rfind(|frame| !frame.in_test)
    }
}

impl std::fmt::Display for Raised {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let message: String = self.message.lines().next().unwrap_or_default().chars().take(200).collect();
        write!(formatter, "{}{}{message}", self.name(), if message.is_empty() { "" } else { ": " })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub path: String,
    pub line: u32,
    pub in_test: bool,
}

/// One test, seen at the border between the test and the project.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    /// How deep calls could go, where a test can set that.
    pub stack_limit: Option<u32>,
    /// False when the watch was lost on the way, as in a stack overflow.
    pub complete: bool,
    /// The test or the project started another process, in which nothing was seen.
    pub spawned: bool,
    /// The input to replace did come by.
    pub swapped: bool,
    pub calls: Vec<Call>,
    /// What those calls did besides returning: `process`, `network`, `write`, `delete`, `permissions`, `environment`,
    /// `prototype`.
    pub effects: BTreeSet<String>,
    /// The real paths that they opened, listed or removed.
    pub opened: Vec<String>,
    /// The temporary folders that the test left.
    pub folders: Vec<String>,
    pub inputs: Vec<Input>,
    pub lines: BTreeMap<String, BTreeSet<u32>>,
}

/// A call from a test into the project.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub function: String,
    pub result: CallResult,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallResult {
    /// The value's public parts by their place in it. The value itself is under the empty name.
    Returned(BTreeMap<String, String>),
    Raised(Raised),
}

/// A text, or bytes, or the content of a file, that a tapped test passed to some call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    #[serde(with = "hex")]
    pub data: Vec<u8>,
    /// Whether it may hold any bytes, or has to be text.
    pub binary: bool,
    pub file: Option<String>,
    /// It was seen in the arguments of a call into the project.
    pub enters: bool,
    /// It was seen in the arguments of a watched function.
    pub reaches: bool,
    /// That function made it part of a longer text, as of a query or a command.
    pub embedded: bool,
    #[serde(default)]
    pub form: Form,
}

/// What an input's data stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Text,
    /// Bytes that may be changed one by one.
    Bytes,
    /// An integer, in decimal digits.
    Number,
    /// What an iterator says of its length. A swap keeps its items.
    Hint,
}

impl Input {
    /// Whether any text can take its place.
    pub fn takes_text(&self) -> bool {
        matches!(self.form, Form::Text | Form::Bytes)
    }
}
