//! The client at work for one run, whose ledger gets every exchange.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use provefix_evidence::{Completion, Event, Run, Source, Usage};
use serde_json::json;

use crate::client::Exchange;
use crate::settings::Tier;
use crate::{Client, Error, Question, Settings};

pub struct Consultant<'a> {
    client: &'a Client,
    run: &'a Run,
    usage: Mutex<Usage>,
}

pub struct Answer {
    pub text: String,
    /// As the server names it.
    pub model: String,
    /// The exchange, as it is stored in the run.
    pub transcript: Source,
}

/// Why a question has no answer, though the endpoint works.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Silence {
    BudgetSpent,
    CutOff,
    Empty,
    TooLong(String),
}

impl fmt::Display for Silence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BudgetSpent => formatter.write_str("the budget is spent"),
            Self::CutOff => formatter.write_str("the reply was cut off at `max_tokens`"),
            Self::Empty => formatter.write_str("the reply was empty"),
            Self::TooLong(complaint) => {
                write!(formatter, "the question is too long for the model; lower `context_characters` ({complaint})")
            }
        }
    }
}

impl<'a> Consultant<'a> {
    pub fn new(client: &'a Client, run: &'a Run) -> Self {
        Self { client, run, usage: Mutex::default() }
    }

    pub fn settings(&self) -> &Settings {
        self.client.settings()
    }

    pub fn usage(&self) -> Usage {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A reply that thinking left no room for is asked for once more without it.
    pub fn ask(&self, question: &Question<'_>) -> Result<Result<Answer, Silence>, Error> {
        let tier = self.settings().tier(question.role)?;
        match self.ask_once(&tier, question)? {
            Err(Silence::CutOff | Silence::Empty) if tier.thinking != Some(false) => {
                self.ask_once(&Tier { thinking: Some(false), ..tier }, question).or_else(|error| match error {
                    // The model has no thinking to turn off.
                    Error::Refused { status: 400, .. } => Ok(Err(Silence::CutOff)),
                    error => Err(error),
                })
            }
            answer => Ok(answer),
        }
    }

    fn ask_once(&self, tier: &Tier, question: &Question<'_>) -> Result<Result<Answer, Silence>, Error> {
        let Exchange { body, reply, microdollars, origin } = match self.client.complete(tier, question)? {
            Ok(exchange) => exchange,
            Err(silence) => return Ok(Err(silence)),
        };
        let transcript = self.run.store(format!("{:#}\n", json!({ "request": body, "reply": reply })).as_bytes())?;
        let (input_tokens, output_tokens) = reply.tokens.unwrap_or_default();
        let model = if reply.model.is_empty() { tier.model.clone() } else { reply.model };
        let completion = Completion {
            role: question.role.to_string(),
            purpose: question.purpose.to_owned(),
            model: model.clone(),
            id: reply.id,
            input_tokens,
            output_tokens,
            microdollars: tier.prices.map(|_| microdollars),
            origin,
            transcript,
        };
        self.usage.lock().unwrap_or_else(PoisonError::into_inner).add(&completion);
        self.run.record(Event::Completion(completion))?;
        Ok(match reply.text {
            _ if reply.is_cut_off => Err(Silence::CutOff),
            text if text.is_empty() => Err(Silence::Empty),
            text => Ok(Answer { text, model, transcript: Source::Object(transcript) }),
        })
    }
}
