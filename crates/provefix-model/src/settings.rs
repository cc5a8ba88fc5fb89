//! The `[models]` table, and what it comes to for each role.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Server};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Plan,
    Propose,
    Audit,
    Escalate,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Finite, and not negative.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(f64);

impl Dollars {
    pub(crate) fn in_millionths(self) -> u64 {
        (self.0 * 1e6).round() as u64
    }
}

impl TryFrom<f64> for Dollars {
    type Error = String;

    fn try_from(amount: f64) -> Result<Self, String> {
        let is_amount = amount.is_finite() && amount >= 0.0;
        is_amount.then_some(Self(amount)).ok_or_else(|| format!("{amount} is not an amount of dollars"))
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = text.trim_start_matches('$').parse::<f64>();
        amount.map_err(|_| "give an amount of dollars, such as 0.25".to_owned())?.try_into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub server: Option<Server>,
    pub url: Option<String>,
    pub key_variable: Option<String>,
    pub model: Option<String>,
    pub max_tokens: Option<NonZeroU32>,
    pub input_price: Option<Dollars>,
    pub output_price: Option<Dollars>,
    pub budget: Option<Dollars>,
    pub budget_saver: Option<bool>,
    /// How much source one question shows.
    pub context_characters: Option<NonZeroU32>,
    pub repair_rounds: Option<u8>,
    pub plan: RoleSettings,
    pub propose: RoleSettings,
    pub audit: RoleSettings,
    pub escalate: RoleSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoleSettings {
    model: Option<String>,
    thinking: Option<bool>,
    max_tokens: Option<NonZeroU32>,
    input_price: Option<Dollars>,
    output_price: Option<Dollars>,
}

/// What fills a role.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tier {
    pub model: String,
    /// With `None`, the server is not told.
    pub thinking: Option<bool>,
    pub max_tokens: u32,
    /// Dollars per million tokens, in and out.
    pub prices: Option<(f64, f64)>,
}

impl Tier {
    /// In millionths of a dollar, rounded up.
    pub fn cost(&self, input_tokens: u64, output_tokens: u64) -> u64 {
        let (input, output) = self.prices.unwrap_or_default();
        (input_tokens as f64 * input + output_tokens as f64 * output).ceil() as u64
    }
}

impl Settings {
    pub fn has_endpoint(&self) -> bool {
        self.server.is_some() || self.url.is_some()
    }

    /// Each of these settings, or else that of `earlier` ones. A new endpoint inherits neither the key nor the models
    /// of the old one.
    #[must_use]
    pub fn over(self, earlier: Self) -> Self {
        let is_elsewhere = earlier.has_endpoint()
            && ((self.url.is_some() && self.url != earlier.url)
                || (self.server.is_some() && self.server != earlier.server));
        let Self { budget, budget_saver, context_characters, repair_rounds, .. } = earlier;
        let earlier = if is_elsewhere { Self::default() } else { earlier };
        let role = |own: RoleSettings, earlier: RoleSettings| {
            let earlier = if self.model.is_some() { RoleSettings::default() } else { earlier };
            if own == RoleSettings::default() { earlier } else { own }
        };
        Self {
            plan: role(self.plan, earlier.plan),
            propose: role(self.propose, earlier.propose),
            audit: role(self.audit, earlier.audit),
            escalate: role(self.escalate, earlier.escalate),
            server: self.server.or(earlier.server),
            url: self.url.or(earlier.url),
            key_variable: self.key_variable.or(earlier.key_variable),
            model: self.model.or(earlier.model),
            max_tokens: self.max_tokens.or(earlier.max_tokens),
            input_price: self.input_price.or(earlier.input_price),
            output_price: self.output_price.or(earlier.output_price),
            budget: self.budget.or(budget),
            budget_saver: self.budget_saver.or(budget_saver),
            context_characters: self.context_characters.or(context_characters),
            repair_rounds: self.repair_rounds.or(repair_rounds),
        }
    }

    pub(crate) fn tier(&self, role: Role) -> Result<Tier, Error> {
        let (own, thinks) = match role {
            Role::Escalate if self.budget_saver == Some(true) => return self.tier(Role::Audit),
            Role::Plan => (&self.plan, false),
            Role::Propose => (&self.propose, false),
            Role::Audit => (&self.audit, true),
            Role::Escalate => (&self.escalate, true),
        };
        let model = own.model.as_deref().or(self.model.as_deref()).or_else(|| self.server?.model(role));
        let model = model.ok_or(Error::NoModel(role))?;
        // These two refuse a level of thinking for a model that has none.
        let thinking = own.thinking.or(match self.server {
            Some(Server::OpenAi) => None,
            Some(Server::Ollama) if thinks => None,
            _ => Some(thinks),
        });
        let given = own.input_price.or(self.input_price).zip(own.output_price.or(self.output_price));
        let prices = given.map(|(input, output)| (input.0, output.0)).or_else(|| self.server?.prices(model));
        if prices.is_none() && self.budget.is_some() {
            return Err(Error::NoPrices(model.to_owned()));
        }
        let usual = match thinking {
            Some(true) if self.server == Some(Server::Nebius) => 32_000,
            Some(false) => 4_096,
            _ => 16_000,
        };
        let max_tokens = own.max_tokens.or(self.max_tokens).map_or(usual, u32::from);
        Ok(Tier { model: model.to_owned(), thinking, max_tokens, prices })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nebius() -> Settings {
        Settings { server: Some(Server::Nebius), key_variable: Some("KEY".to_owned()), ..Settings::default() }
    }

    #[test]
    fn budget_saver_escalates_to_the_audit_tier() {
        let price = |settings: Settings| settings.tier(Role::Escalate).unwrap().cost(1_000_000, 1_000_000);
        assert_eq!(price(nebius()), 4_000_000);
        assert_eq!(price(Settings { budget_saver: Some(true), ..nebius() }), 1_200_000);
    }

    #[test]
    fn another_endpoint_keeps_the_budget_and_does_not_get_the_key() {
        let flags = Settings { url: Some("http://127.0.0.1:1/v1".to_owned()), ..Settings::default() };
        let merged = flags.clone().over(Settings { budget: Some(Dollars(1.0)), ..nebius() });
        assert_eq!(merged, Settings { budget: Some(Dollars(1.0)), ..flags });
    }

    #[test]
    fn a_budget_needs_prices() {
        let settings = Settings { model: Some("other".to_owned()), budget: Some(Dollars(1.0)), ..nebius() };
        assert!(matches!(settings.tier(Role::Propose), Err(Error::NoPrices(_))));
    }
}
