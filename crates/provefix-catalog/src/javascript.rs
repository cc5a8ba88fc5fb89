//! The content of a class's `javascript.toml`. `docs/javascript.md` describes the keys.

use serde::Deserialize;

use crate::{Class, Pattern};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JavaScriptRecipe {
    /// The calls that are sinks. With none, the sinks are stores under a computed key.
    pub calls: Option<Pattern>,
    /// What the fixed text of the first argument must have.
    pub text: Option<Pattern>,
    pub rule: JavaScriptRule,
    /// What the rule does, and what a reviewer should know of it.
    pub summary: String,
    /// The function that the rule adds to the file.
    #[serde(default)]
    pub helper: String,
    pub forms: Vec<JavaScriptForm>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JavaScriptRule {
    Confine,
    Quote,
    Bind,
    GuardKeys,
}

/// One kind of input that a function may want.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JavaScriptForm {
    /// Chooses among the class's probes.
    pub techniques: Pattern,
    /// How a function gets `value`, as code.
    pub carrier: String,
    /// Makes an input of `word`, one of the class's controls, as code.
    pub control: String,
}

impl Class {
    pub fn javascript(&self) -> Option<JavaScriptRecipe> {
        let text = Some(self.file("javascript.toml")).filter(|text| !text.is_empty())?;
        Some(toml::from_str(text).expect("the embedded recipes are valid"))
    }
}
