//! What a project's tests need around them, in any ecosystem: variables, set-up commands and services.

mod service;

use std::collections::BTreeMap;

use provefix_evidence::{Edits, Sha256};
use provefix_sandbox::{Cancel, Checkpoint, Executor, Outcome, Step, Trial};
use serde::{Deserialize, Serialize};

pub use self::service::Service;
use crate::command::{failure, log};
use crate::config::paths;
use crate::paths::pattern;
use crate::{Command, Error, Result, covers};

const DATA: &str = "services";
/// For a trial that sets up again. An overlay cannot always remove a folder of its checkpoint and make it anew.
const NEW_DATA: &str = "services-anew";

pattern!(SETUP_INPUT, r"(^|/)(migrations?|migrate|alembic|fixtures|seeds?)/|\.sql$");
pattern!(VARIABLE, r"^[A-Za-z_][A-Za-z0-9_]*$");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Surroundings {
    pub environment: BTreeMap<Variable, String>,
    pub setup: Setup,
    /// They start in this order.
    pub services: Vec<Service>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    pub commands: Vec<Command>,
    /// Further files and folders that the commands read.
    pub inputs: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Variable(String);

impl TryFrom<String> for Variable {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_usable = VARIABLE.is_match(&name) && !name.starts_with("PROVEFIX_");
        if is_usable { Ok(Self(name)) } else { Err(format!("`{name}` is not a variable that can be set")) }
    }
}

/// A checkpoint that holds what the set-up left.
pub(crate) struct Prepared {
    pub checkpoint: Checkpoint,
    pub versions: Vec<String>,
    pub log: Option<String>,
}

impl Surroundings {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The same variables, with nothing to run.
    pub(crate) fn only_variables(&self) -> Self {
        Self {
            environment: self.variables().map(|(name, value)| (name.clone(), value.clone())).collect(),
            ..Self::default()
        }
    }

    fn variables(&self) -> impl Iterator<Item = (&Variable, &String)> {
        self.services.iter().flat_map(|service| &service.environment).chain(&self.environment)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&String> {
        self.variables().filter(|(own, _)| own.0 == name).map(|(_, value)| value).last()
    }

    /// `root` is the executor's.
    pub(crate) fn with_variables(&self, mut step: Step, root: &str) -> Step {
        let expand = |value: &String| value.replace("{workspace}", &format!("{root}/project"));
        step.environment.extend(self.variables().map(|(name, value)| (name.0.clone(), expand(value))));
        step
    }

    /// Whether the set-up would leave something else with these files of the project changed.
    pub(crate) fn is_outdated_by(&self, edits: &Edits) -> bool {
        let is_read = |path: &String| {
            SETUP_INPUT.is_match(path)
                || self.setup.inputs.iter().any(|input| covers(input, path))
                || paths(&self.setup.commands).any(|named| named == path)
        };
        self.has_steps() && edits.keys().any(is_read)
    }

    fn has_steps(&self) -> bool {
        !(self.services.is_empty() && self.setup.commands.is_empty())
    }

    /// What comes before a trial's tests. `like` is a step of the project's, whose folder and variables they get.
    pub(crate) fn opening(&self, like: &Step, root: &str, sets_up_again: bool) -> Vec<Step> {
        match sets_up_again {
            true => self.setup_steps(like, root, NEW_DATA),
            false => steps(like, self.services.iter().flat_map(|service| service.starting(root, DATA))),
        }
    }

    fn setup_steps(&self, like: &Step, root: &str, data: &str) -> Vec<Step> {
        let services = self.services.iter().flat_map(|own| [own.creating(root, data), own.starting(root, data)]);
        steps(like, services.flatten().chain(self.setup.commands.iter().map(|command| command.expand(root, ""))))
    }

    /// Runs the set-up on the checkpoint of `last`, then that trial's own steps, and stops the services in good order.
    pub(crate) fn prepare(&self, executor: &dyn Executor, like: &Step, mut last: Trial) -> Result<Prepared> {
        if !self.has_steps() {
            return Ok(Prepared { checkpoint: last.checkpoint, versions: Vec::new(), log: None });
        }
        if last.access.network && !self.services.is_empty() {
            return Err(Error::SharedNetwork);
        }
        let root = executor.root();
        let asked = self.services.iter().flat_map(|service| &service.version).map(|command| command.expand(root, ""));
        let asked = Trial { steps: steps(like, asked), ..last.clone() };
        let answers = executor.run_one(&asked, &Cancel::default())?;
        if !answers.succeeded() {
            return Err(not_set_up(&asked, &answers));
        }
        let versions: Vec<String> = log(&answers).lines().map(String::from).collect();
        last.steps.splice(..0, self.setup_steps(like, root, DATA));
        last.steps.extend(steps(like, self.services.iter().rev().map(Service::stopping)));
        let (checkpoint, outcome) = executor.derive(Sha256::of(format!("{versions:?} {:?}", last.steps)), &last)?;
        let checkpoint = checkpoint.ok_or_else(|| not_set_up(&last, &outcome))?;
        Ok(Prepared { checkpoint, versions, log: Some(log(&outcome)) })
    }
}

fn steps(like: &Step, commands: impl IntoIterator<Item = Vec<String>>) -> Vec<Step> {
    commands.into_iter().map(|command| Step { command, ..like.clone() }).collect()
}

fn not_set_up(trial: &Trial, outcome: &Outcome) -> Error {
    match failure(trial, outcome) {
        Error::Command { command, end, log } => Error::Setup { command: service::shown(&command), end, log },
        other => other,
    }
}
