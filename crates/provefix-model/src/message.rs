use serde::Serialize;
use serde_json::Value;

use crate::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    System,
    User,
    Assistant,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub speaker: Speaker,
    pub text: String,
    /// What trials printed. It follows the text, and differs from run to run, so a kept reply is found without it.
    pub observed: String,
}

impl Message {
    pub fn new(speaker: Speaker, text: impl Into<String>) -> Self {
        Self { speaker, text: text.into(), observed: String::new() }
    }

    #[must_use]
    pub fn observing(self, observed: impl Into<String>) -> Self {
        Self { observed: observed.into(), ..self }
    }
}

pub struct Question<'a> {
    pub role: Role,
    /// For the ledger, such as `a patch`.
    pub purpose: &'a str,
    pub messages: &'a [Message],
    pub wants_json: bool,
}

/// The last JSON object in a reply that has this field. Models put fences and reasoning around it.
pub fn json_in(reply: &str, field: &str) -> Option<Value> {
    let at = |(start, _): (usize, _)| serde_json::Deserializer::from_str(&reply[start..]).into_iter().next()?.ok();
    reply.rmatch_indices('{').filter_map(at).find(|object: &Value| object.get(field).is_some())
}
