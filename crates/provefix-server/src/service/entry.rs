//! What the service knows of a run.

use std::fmt;
use std::path::PathBuf;
use std::time::SystemTime;

use provefix_evidence::{Event, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunState {
    #[default]
    Queued,
    Running,
    /// It has a verdict, whichever.
    Finished,
    /// It has an error, and no verdict.
    Failed,
    Cancelled,
}

impl RunState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Starter {
    Api,
    Webhook,
    CommandLine,
}

/// A run as it is listed. Times are RFC 3339, in UTC.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: i64,
    pub title: String,
    pub starter: Starter,
    pub created: String,
    pub started: Option<String>,
    pub ended: Option<String>,
    /// More than one if the server died while it ran.
    pub attempts: u32,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub state: RunState,
    pub verdict: Option<Verdict>,
    pub headline: Option<String>,
    pub trials: Option<u64>,
    pub seconds: Option<f64>,
    pub digest: Option<String>,
    /// The folder whose verdict stands for the run.
    pub run_dir: Option<PathBuf>,
    pub pull_request: Option<String>,
    pub error: Option<String>,
    pub hint: Option<String>,
}

impl Outcome {
    pub(super) fn failed(error: impl Into<String>) -> Self {
        Self { state: RunState::Failed, error: Some(error.into()), ..Self::default() }
    }

    /// Reads a report, or what a command prints with `--json`. `None` if it is cut short.
    pub(super) fn read(json: &[u8]) -> Option<Self> {
        let mut fields: Map<String, Value> = serde_json::from_slice(json).ok()?;
        let pull_request = fields.remove("pull_request").and_then(|own| own["url"].as_str().map(str::to_owned));
        let outcome = Self::deserialize(fields).ok()?;
        let state = outcome.verdict.map(|_| RunState::Finished).or(outcome.error.as_ref().map(|_| RunState::Failed))?;
        Some(Self { state, pull_request, ..outcome })
    }

    /// The verdict, or else the state.
    pub fn word(&self) -> String {
        self.verdict.map_or_else(|| self.state.to_string(), |verdict| verdict.to_string())
    }

    pub(super) fn last_event(&self) -> Value {
        json!({ "kind": "ended", "state": self.state, "verdict": self.verdict })
    }
}

/// One event of a run. They are numbered from 1, without gaps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub number: i64,
    pub time: String,
    /// An [`Event`], or the queue's own, whose `kind` is `queued`, `started`, `interrupted` or `ended`.
    pub event: Value,
}

impl Notice {
    /// `None` for the queue's own.
    pub fn of_the_run(&self) -> Option<Event> {
        Event::deserialize(&self.event).ok()
    }
}

/// How many runs ended one way on one day.
#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    /// Such as `2027-01-31`.
    pub day: String,
    /// A verdict, `failed` or `cancelled`.
    pub outcome: String,
    pub runs: u32,
    pub seconds: f64,
}

pub(super) fn time(moment: SystemTime) -> String {
    humantime::format_rfc3339_millis(moment).to_string()
}

pub(super) fn now() -> String {
    time(SystemTime::now())
}
