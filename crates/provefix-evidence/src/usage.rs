//! What models were asked, and what it cost.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Sha256;

/// One reply of a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completion {
    pub role: String,
    pub purpose: String,
    /// As the endpoint names it.
    pub model: String,
    pub id: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Millionths of a dollar. `None` when the model's prices are not known.
    pub microdollars: Option<u64>,
    pub origin: ReplyOrigin,
    /// The request and the reply, stored as an object of the run.
    pub transcript: Sha256,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplyOrigin {
    Endpoint,
    /// Paid for by the same command, before it stopped.
    Resumed,
    Replayed,
}

/// The sum of a run's completions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub models: BTreeSet<String>,
    pub completions: u64,
    /// Those that were resumed or replayed. They are in the sums, and were not paid for again.
    pub reused: u64,
    /// Those whose cost is not known.
    pub unpriced: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub microdollars: u64,
}

impl Usage {
    pub fn add(&mut self, completion: &Completion) {
        self.models.insert(completion.model.clone());
        self.completions += 1;
        self.reused += u64::from(completion.origin != ReplyOrigin::Endpoint);
        self.unpriced += u64::from(completion.microdollars.is_none());
        self.input_tokens = self.input_tokens.saturating_add(completion.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(completion.output_tokens);
        self.microdollars = self.microdollars.saturating_add(completion.microdollars.unwrap_or(0));
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { completions, reused, unpriced, input_tokens, output_tokens, .. } = self;
        let models = Vec::from_iter(self.models.iter().map(|model| format!("`{model}`"))).join(", ");
        write!(
            formatter,
            "Replies from {models}: {completions}, with {input_tokens} tokens in and {output_tokens} out"
        )?;
        if unpriced < completions {
            write!(formatter, ", for ${:.4}", self.microdollars as f64 / 1e6)?;
        }
        for (number, what) in [(unpriced, "with no known price"), (reused, "resumed or replayed, and not paid again")] {
            if *number > 0 {
                write!(formatter, "; {number} {what}")?;
            }
        }
        formatter.write_str(".")
    }
}
