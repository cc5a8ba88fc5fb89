//! The content of a class's `python.toml`: where its flaws lie, how to show one, and how to repair it.
//! `docs/catalog.md` describes the keys.

use std::collections::BTreeMap;

use regex::Regex;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub sinks: Vec<Sink>,
    pub forms: BTreeMap<String, Form>,
    pub rules: BTreeMap<String, Rule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sink {
    /// With none, the sink is any string that is put together and matches `text`.
    pub calls: Vec<String>,
    /// Where the input goes in: a position, a keyword, or `receiver`.
    pub argument: Vec<String>,
    /// Calls around the argument that rules look through.
    pub through: Vec<String>,
    pub takes: Takes,
    /// What the argument's fixed text must have.
    pub text: Option<Pattern>,
    /// What the call, as it is written, must and must not have.
    pub when: Option<Pattern>,
    pub unless: Option<Pattern>,
    /// Pieces of code for rules and tests, each from the first source that has it.
    pub facts: BTreeMap<String, Vec<Fact>>,
    pub forms: Vec<String>,
    pub rules: Vec<String>,
}

/// What makes a call worth a trial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Takes {
    Anything,
    /// Its argument is no constant.
    #[default]
    Input,
    /// Its argument is a string with a value in it.
    Text,
    /// Its argument is a name joined to a folder.
    Path,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fact {
    /// Another call in the file, in place of the sink.
    pub of: Option<String>,
    pub argument: Vec<String>,
    /// The code to take when the call lacks the argument.
    pub default: Option<String>,
}

/// One kind of input that a sink may get, and the test for it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Form {
    /// The files of the class that judge the effects.
    pub checks: Vec<String>,
    /// Chooses among the class's probes by technique.
    pub techniques: Option<Pattern>,
    /// Takes the class's archive probes and controls.
    pub archives: bool,
    /// Further probes and controls, as code.
    pub probes: BTreeMap<String, String>,
    pub controls: Vec<String>,
    /// The inputs of the project's own tests are no controls, since they hold only in the run that made them.
    pub own_controls_only: bool,
    /// Makes an input of each of the class's controls, in place of `{}`.
    pub control: Option<String>,
    /// The ways in which a function may want `value`, as code.
    pub carriers: Vec<String>,
    /// Constants of the checks that come from the sink's facts.
    pub constants: BTreeMap<String, String>,
    /// Code for the parameters whose names match. They are no inputs.
    pub guesses: Vec<(String, String)>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// What it does, and what a reviewer should know of it.
    pub summary: String,
    /// The oldest Python that it works on.
    pub python: Vec<u64>,
    pub when: Option<Pattern>,
    pub unless: Option<Pattern>,
    /// What the file must and must not have.
    pub file: Option<Pattern>,
    pub not_file: Option<Pattern>,
    /// It is only for an argument that is not put together.
    pub whole_input: bool,
    pub imports: Vec<String>,
    /// New code for what is called, and for the argument.
    pub function: Option<String>,
    pub argument: Option<String>,
    /// Arguments to set and to remove, by position or keyword.
    pub set: BTreeMap<String, String>,
    pub drop: Vec<String>,
    /// The quotation marks of the language that the argument is written in.
    pub quotes: String,
    pub values: Vec<ValueRule>,
    /// New code for `os.path.join`, and for a path that is joined in another way.
    pub join: Option<String>,
    pub path: Option<String>,
    /// Moves a query's values into parameters, with this placeholder.
    pub bind: Option<String>,
    /// Splits a command into a list of words.
    pub words: bool,
    /// Rewrites of the argument's fixed text.
    pub rewrites: Vec<(Pattern, String)>,
}

/// What to put around a value in a string. The first that fits is used.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ValueRule {
    pub quoted: Option<bool>,
    /// What the text before the value must match.
    pub before: Option<Pattern>,
    pub wrap: String,
    /// Takes the value out of its quotation. Where the rest of that matches, it needs no quotes at all.
    pub unquote: Option<Pattern>,
}

#[derive(Debug)]
pub struct Pattern(pub Regex);

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Regex::new(&String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

impl Pattern {
    /// Whether `text` has what is `wanted`, and not what is `unwanted`.
    pub fn admits(wanted: &Option<Self>, unwanted: &Option<Self>, text: &str) -> bool {
        wanted.as_ref().is_none_or(|own| own.0.is_match(text))
            && !unwanted.as_ref().is_some_and(|own| own.0.is_match(text))
    }
}
