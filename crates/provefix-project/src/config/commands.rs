//! The commands under `[gates]`.

use serde::{Deserialize, Serialize};

const REPRODUCER: &str = "{reproducer}";

/// A program and its arguments. No shell reads them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Command(Vec<String>);

impl TryFrom<Vec<String>> for Command {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        if words.first().is_none_or(String::is_empty) {
            Err("a command needs a program")
        } else if words.iter().any(|word| word.contains('\0')) {
            Err("a command cannot hold a NUL character")
        } else {
            Ok(Self(words))
        }
    }
}

impl Command {
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(words.into_iter().map(Into::into).collect())
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    pub fn takes_input(&self) -> bool {
        self.0.iter().any(|word| word.contains(REPRODUCER))
    }

    /// `root` is the executor's.
    pub fn expand(&self, root: &str, reproducer: &str) -> Vec<String> {
        let expand =
            |word: &String| word.replace("{workspace}", &format!("{root}/project")).replace(REPRODUCER, reproducer);
        self.0.iter().map(expand).collect()
    }
}

impl std::fmt::Display for Command {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.join(" ").replace('\n', " "))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateCommands {
    pub build: Vec<Command>,
    pub reproducer: Vec<Command>,
    pub tests: Vec<Command>,
    /// The JUnit report that `tests` write, by its path in the project.
    pub junit: Option<String>,
    pub rescan: Vec<Command>,
    pub refuzz: Vec<Command>,
    pub protocol: Vec<Command>,
}

impl GateCommands {
    /// Whether they say how to build or test, which a project's own runner would otherwise decide.
    pub fn replace_runner(&self) -> bool {
        !(self.build.is_empty() && self.reproducer.is_empty() && self.tests.is_empty())
    }

    /// Whether the reproducer is a program that needs no input, and fails when it sees the flaw.
    pub fn reproduce_alone(&self) -> bool {
        !self.reproducer.is_empty() && !self.reproducer.iter().any(Command::takes_input)
    }

    /// The files that the judging commands name, such as the script of an oracle.
    pub(crate) fn judging_files(&self) -> impl Iterator<Item = &str> {
        let commands = [&self.reproducer, &self.tests, &self.rescan, &self.refuzz, &self.protocol];
        commands.into_iter().flat_map(|commands| paths(commands))
    }
}

pub(crate) fn paths(commands: &[Command]) -> impl Iterator<Item = &str> {
    let words = commands.iter().flat_map(Command::words).flat_map(|word| word.split([' ', '=', ';']));
    words.map(|word| word.trim_start_matches("{workspace}/").trim_start_matches("./"))
}
