//! One completion, paid for at most once and never beyond the budget.

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use provefix_evidence::{ReplyOrigin, Sha256};
use provefix_http::{Mode, Retry};
use serde_json::Value;

use crate::budget::Budget;
use crate::endpoint::Endpoint;
use crate::journal::Journal;
use crate::settings::Tier;
use crate::wire::{self, Completion};
use crate::{Dollars, Error, Question, Role, Settings, Silence};

const LONGEST_THINKING: Duration = Duration::from_secs(900);
/// What a chat template may add to the messages.
const TEMPLATE_TOKENS: u64 = 256;

/// All runs of one command share it, and with it the budget.
pub struct Client {
    settings: Settings,
    endpoint: Endpoint,
    budget: Budget,
    /// A recording has to hold every reply, and a replay has them already.
    journal: Option<Journal>,
    ran_out: AtomicBool,
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(formatter)
    }
}

pub(crate) struct Exchange {
    pub body: Value,
    pub reply: Completion,
    pub microdollars: u64,
    pub origin: ReplyOrigin,
}

impl Client {
    /// Replies are kept in the folder `journal` until [`Self::finish`].
    pub fn new(settings: Settings, http: provefix_http::Client, journal: PathBuf) -> Result<Self, Error> {
        let journal = (*http.mode() == Mode::Live).then(|| Journal::new(journal));
        let endpoint = Endpoint::new(&settings, http)?;
        for role in [Role::Plan, Role::Propose, Role::Audit, Role::Escalate] {
            settings.tier(role)?;
        }
        let budget = Budget::new(settings.budget.map(Dollars::in_millionths));
        Ok(Self { settings, endpoint, budget, journal, ran_out: AtomicBool::new(false) })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same command will ask afresh, unless it was the budget that ended this one.
    pub fn finish(&self) {
        self.journal.iter().filter(|_| !self.ran_out.load(Ordering::Relaxed)).for_each(Journal::forget);
    }

    pub(crate) fn complete(&self, tier: &Tier, question: &Question<'_>) -> Result<Result<Exchange, Silence>, Error> {
        let [body, steady] = [true, false].map(|observed| wire::body(self.settings.server, tier, question, observed));
        // No token is shorter than a byte.
        let most = tier.cost(body.to_string().len() as u64 + TEMPLATE_TOKENS, tier.max_tokens.into());
        let cost = |reply: &Completion| reply.tokens.map_or(most, |(input, output)| tier.cost(input, output));
        let key = Sha256::of_parts([&self.endpoint.url, &steady.to_string()]);
        if let Some(reply) = self.journal.as_ref().and_then(|journal| journal.recall(key)) {
            self.budget.charge(cost(&reply));
            return Ok(Ok(Exchange { body, microdollars: cost(&reply), reply, origin: ReplyOrigin::Resumed }));
        }
        let Some(mut reservation) = self.budget.reserve(most) else {
            self.ran_out.store(true, Ordering::Relaxed);
            return Ok(Err(Silence::BudgetSpent));
        };
        // A request that broke off may have been billed, and only one was reserved for.
        let retry = Retry { after_broken_exchange: self.settings.budget.is_none(), ..Retry::default() };
        let call = self.endpoint.service.post("/chat/completions").json(&body).recorded_as(steady.to_string());
        let reply = match self.endpoint.send(&call.timeout(LONGEST_THINKING).retry(retry)) {
            Err(Error::Refused { status, message }) if status == 413 || (status == 400 && is_overflow(&message)) => {
                reservation.cost = 0;
                return Ok(Err(Silence::TooLong(message)));
            }
            reply => wire::completion(&reply?)?,
        };
        reservation.cost = cost(&reply);
        self.journal.iter().try_for_each(|journal| journal.keep(key, &reply))?;
        let is_replay = matches!(self.endpoint.http.mode(), Mode::Replay(_));
        let origin = if is_replay { ReplyOrigin::Replayed } else { ReplyOrigin::Endpoint };
        Ok(Ok(Exchange { body, reply, microdollars: reservation.cost, origin }))
    }
}

fn is_overflow(complaint: &str) -> bool {
    let complaint = complaint.to_lowercase().replace('_', " ");
    ["context size", "context length", "context window"].iter().any(|words| complaint.contains(words))
}
