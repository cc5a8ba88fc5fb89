use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::RegexBuilder;
use serde::Deserialize;

use crate::Effect;
use crate::archive::Member;
use crate::probe::Template;

const FILES: &[&str] = include!(concat!(env!("OUT_DIR"), "/classes.rs"));

static CLASSES: LazyLock<Vec<Class>> =
    LazyLock::new(|| FILES.iter().map(|text| toml::from_str(text).expect("the embedded classes are valid")).collect());

/// The content of one `class.toml`. `docs/gates.md` describes the keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Class {
    pub name: String,
    pub(crate) cwes: Vec<u32>,
    /// How an attack shows. With none, only the regression test can tell whether a probe was stopped.
    pub effects: Vec<Effect>,
    pub(crate) signs: String,
    /// Matches only attacks of this class, and so tells the class when the finding does not.
    pub(crate) telltale: Option<String>,
    /// Set when the effect is wrong for every input of the changed code: the probes to try on the others.
    pub other_inputs: Option<Vec<String>>,
    /// Settings that only ever make a call safer, without quotes or spaces.
    pub hardening: Vec<String>,
    pub(crate) probes: BTreeMap<String, Template>,
    pub(crate) archive_probes: BTreeMap<String, Vec<Member>>,
    pub(crate) archive_controls: BTreeMap<String, Vec<Member>>,
    pub(crate) controls: Vec<String>,
    pub(crate) fragments: Vec<String>,
    pub(crate) rewrites: Vec<(String, String)>,
    pub(crate) rewrites_are_hostile: bool,
    pub(crate) joiners: Vec<String>,
    pub(crate) encodings: Vec<String>,
}

impl Class {
    pub fn all() -> &'static [Self] {
        &CLASSES
    }

    pub fn of(cwe: u32) -> Option<&'static Self> {
        Self::all().iter().find(|class| class.cwes.contains(&cwe))
    }

    pub fn recognises(&self, input: &[u8]) -> bool {
        self.telltale.as_ref().is_some_and(|telltale| matches(telltale, input))
    }

    /// Whether an input has the look of this class's attacks.
    pub fn suspects(&self, input: &[u8]) -> bool {
        matches(&self.signs, input) || (!self.archive_probes.is_empty() && crate::ArchiveKind::of(input).is_some())
    }
}

pub(crate) fn matches(pattern: &str, input: &[u8]) -> bool {
    RegexBuilder::new(pattern).unicode(false).build().is_ok_and(|pattern| pattern.is_match(input))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_no_cwe_has_two_classes() {
        let mut seen = Vec::new();
        for class in Class::all() {
            let likes = class.probes.values().filter_map(Template::like);
            for pattern in likes.chain([class.signs.as_str()]).chain(class.telltale.as_deref()) {
                RegexBuilder::new(pattern).unicode(false).build().unwrap();
            }
            for (pattern, _) in &class.rewrites {
                regex::Regex::new(pattern).unwrap();
            }
            assert!(class.other_inputs.iter().flatten().all(|name| class.probes.contains_key(name)), "{}", class.name);
            assert!(class.cwes.iter().all(|cwe| !seen.contains(cwe)), "{}", class.name);
            seen.extend(class.cwes.iter().copied());
        }
    }
}
