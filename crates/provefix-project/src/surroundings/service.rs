//! A server that runs inside each trial, on that trial's own loopback and files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Variable;
use crate::Command;

const SCRIPT: &str = include_str!("service.sh");
const KNOWN: &str = include_str!("known.toml");
const READY_SECONDS: u32 = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Service {
    name: String,
    init: Vec<Command>,
    start: Command,
    ready: Command,
    ready_seconds: u32,
    pub(super) version: Option<Command>,
    pub(super) environment: BTreeMap<Variable, String>,
}

/// A known name gives what is left out.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    name: String,
    init: Option<Vec<Command>>,
    start: Option<Command>,
    ready: Option<Command>,
    ready_seconds: Option<u32>,
    version: Option<Command>,
    environment: Option<BTreeMap<Variable, String>>,
}

impl TryFrom<Written> for Service {
    type Error = String;

    fn try_from(own: Written) -> Result<Self, String> {
        let name = own.name;
        if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
            return Err("a service needs a `name` of letters, digits, `-` and `_`".to_owned());
        }
        let mut known: BTreeMap<String, Written> = toml::from_str(KNOWN).expect("the known services are valid");
        let known = known.remove(&name).unwrap_or_default();
        let lacks =
            |key| format!("the service `{name}` needs `{key}`: only `postgresql` and `redis` are known by name");
        // Another server than the known one has another version.
        let version = own.version.or(known.version.filter(|_| own.start.is_none()));
        Ok(Self {
            init: own.init.or(known.init).unwrap_or_default(),
            start: own.start.or(known.start).ok_or_else(|| lacks("start"))?,
            ready: own.ready.or(known.ready).ok_or_else(|| lacks("ready"))?,
            ready_seconds: own.ready_seconds.unwrap_or(READY_SECONDS),
            environment: own.environment.or(known.environment).unwrap_or_default(),
            version,
            name,
        })
    }
}

impl Service {
    pub(super) fn creating(&self, root: &str, data: &str) -> Vec<Vec<String>> {
        let folder = ["mkdir", "-p", "{data}"];
        [&Command::new(folder)].into_iter().chain(&self.init).map(|command| self.expand(command, root, data)).collect()
    }

    pub(super) fn starting(&self, root: &str, data: &str) -> Vec<Vec<String>> {
        let step = |(action, command)| [self.script(action), self.expand(command, root, data)].concat();
        [("start", &self.start), ("await", &self.ready)].map(step).into()
    }

    pub(super) fn stopping(&self) -> Vec<String> {
        self.script("stop")
    }

    fn script(&self, action: &str) -> Vec<String> {
        ["sh", "-c", SCRIPT, "service", action, &self.name, &self.ready_seconds.to_string()].map(String::from).into()
    }

    fn expand(&self, command: &Command, root: &str, data: &str) -> Vec<String> {
        let folder = format!("{root}/{data}/{}", self.name);
        command.expand(root, "").iter().map(|word| word.replace("{data}", &folder)).collect()
    }
}

/// A command as a person knows it, without the script around it.
pub(super) fn shown(command: &str) -> String {
    let words: Vec<&str> = command.split_once(SCRIPT).iter().flat_map(|(_, rest)| rest.split_whitespace()).collect();
    match words.as_slice() {
        [_, action, name, ..] => format!("{action} {name}"),
        _ => command.to_owned(),
    }
}
