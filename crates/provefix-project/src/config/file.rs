//! One configuration file as it is written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use provefix_evidence::Gate;
use serde::Deserialize;

use crate::surroundings::{Service, Setup, Variable};
use crate::{Error, GateCommands, Language, Result};

pub type Amount = std::num::NonZeroU32;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    #[serde(skip)]
    pub name: String,
    pub project: Project,
    pub executor: Executor,
    pub reproduction: Reproduction,
    pub verification: Verification,
    pub policy: Policy,
    pub python: Python,
    pub c: C,
    pub environment: Option<BTreeMap<Variable, String>>,
    pub setup: Option<Setup>,
    pub services: Option<Vec<Service>>,
    pub rust: Option<super::BuildConfig>,
    pub go: Option<super::BuildConfig>,
    pub research: Option<super::ResearchConfig>,
    pub gates: Option<GateCommands>,
    pub models: Option<provefix_model::Settings>,
    pub agent: Option<toml::Table>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub name: Option<String>,
    pub language: Option<String>,
    pub root: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Executor {
    pub mode: Option<String>,
    pub image: Option<String>,
    pub network: Option<bool>,
    pub allow_local: Option<bool>,
    pub timeout_seconds: Option<Amount>,
    pub memory_mb: Option<Amount>,
    pub disk_mb: Option<Amount>,
    pub processes: Option<Amount>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reproduction {
    pub failure_regex: Option<Pattern>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub String);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match regex::Regex::new(&text) {
            Ok(pattern) if pattern.is_match("") => Err("the pattern matches any output".to_owned()),
            Ok(_) => Ok(Self(text)),
            Err(error) => Err(error.to_string()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct C {
    pub sanitizers: Option<Vec<Sanitizer>>,
    pub fuzz_target: Option<String>,
    pub build_script: Option<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Sanitizer(pub String);

impl TryFrom<String> for Sanitizer {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_lowercase() || letter == '-');
        if is_name { Ok(Self(name)) } else { Err(format!("`{name}` is not a sanitizer, such as `address`")) }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verification {
    pub required_gates: Option<Vec<Gate>>,
    pub test_cpu_seconds: Option<Amount>,
    pub fuzz_seconds: Option<Amount>,
    pub select: Option<Vec<String>>,
    pub only_reaching: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub allow: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Python {
    pub version: Option<String>,
    pub requirements: Option<Vec<String>>,
    pub extras: Option<Vec<String>>,
    pub groups: Option<Vec<String>>,
    pub install: Option<bool>,
    pub test_args: Option<Vec<String>>,
    pub project: Option<Subfolder>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Subfolder(pub String);

impl TryFrom<String> for Subfolder {
    type Error = provefix_evidence::Error;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        provefix_evidence::relative_path(path.trim_end_matches('/')).map(Self)
    }
}

impl ConfigFile {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let file = toml::from_str(&text).map_err(|error: toml::de::Error| Error::Config {
            file: name.to_owned(),
            line: 1 + text.bytes().take(error.span().unwrap_or(0..0).start).filter(|byte| *byte == b'\n').count(),
            message: error.message().replace("unknown field", "unknown key"),
        })?;
        Ok(Self { name: name.to_owned(), ..file })
    }

    /// The first setting that is part of the format but would have no effect.
    pub fn unsupported(&self) -> Option<String> {
        if let Some(language) = self.project.language.as_ref().filter(|name| Language::named(name).is_none()) {
            return Some(format!("`project.language = {language:?}`"));
        }
        if let Some(mode) = self.executor.mode.as_deref().filter(|mode| !["native", "local"].contains(mode)) {
            return Some(format!("`executor.mode = {mode:?}`"));
        }
        self.executor.image.as_ref().map(|_| "`executor.image`".to_owned())
    }
}
