//! The kinds of endpoint, and what each has by default.

use std::str::FromStr;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Server {
    Nebius,
    OpenAi,
    #[serde(rename = "llama.cpp")]
    LlamaCpp,
    Ollama,
    Vllm,
}

/// Each role's model, with its dollars per million tokens in and out.
const NEMOTRON: [(Role, &str, f64, f64); 4] = [
    (Role::Plan, "nvidia/Nemotron-3_5-Lightning", 0.06, 0.24),
    (Role::Propose, "nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B", 0.06, 0.24),
    (Role::Audit, "nvidia/nemotron-3-super-120b-a12b", 0.30, 0.90),
    (Role::Escalate, "nvidia/Nemotron-3-Ultra-550b-a55b", 1.00, 3.00),
];

impl Server {
    pub(crate) fn url(self) -> &'static str {
        match self {
            Self::Nebius => "https://api.tokenfactory.nebius.com/v1",
            Self::OpenAi => "https://api.openai.com/v1",
            Self::LlamaCpp => "http://127.0.0.1:8080/v1",
            Self::Ollama => "http://127.0.0.1:11434/v1",
            Self::Vllm => "http://127.0.0.1:8000/v1",
        }
    }

    pub(crate) fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::Nebius => Some("NEBIUS_API_KEY"),
            Self::OpenAi => Some("OPENAI_API_KEY"),
            _ => None,
        }
    }

    pub(crate) fn model(self, role: Role) -> Option<&'static str> {
        match self {
            Self::Nebius => NEMOTRON.iter().find(|tier| tier.0 == role).map(|tier| tier.1),
            // It serves the one model that it has loaded, under any name.
            Self::LlamaCpp => Some("default"),
            _ => None,
        }
    }

    pub(crate) fn prices(self, model: &str) -> Option<(f64, f64)> {
        NEMOTRON.iter().find(|tier| self == Self::Nebius && tier.1 == model).map(|tier| (tier.2, tier.3))
    }
}

impl FromStr for Server {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(StrDeserializer::new(name))
    }
}
