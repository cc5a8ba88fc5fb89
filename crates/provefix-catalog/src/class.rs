use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::RegexBuilder;
use serde::Deserialize;

use crate::archive::Member;
use crate::probe::Template;
use crate::{Effect, Recipe};

type Folder = &'static [(&'static str, &'static str)];

const FOLDERS: &[Folder] = include!(concat!(env!("OUT_DIR"), "/classes.rs"));

static CLASSES: LazyLock<Vec<Class>> = LazyLock::new(|| {
    let read = |files: &Folder| {
        let text = Class { files, ..Class::default() }.file("class.toml");
        Class { files, ..toml::from_str(text).expect("the embedded classes are valid") }
    };
    FOLDERS.iter().map(read).collect()
});

/// The content of one `class.toml`. `docs/catalog.md` describes the keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Class {
    pub name: String,
    pub cwes: Vec<u32>,
    /// How an attack shows. With none, only the regression test can tell whether a probe was stopped.
    pub effects: Vec<Effect>,
    pub(crate) signs: String,
    /// Matches only attacks of this class, and so tells the class when the finding does not.
    pub(crate) telltale: Option<String>,
    /// Matches inputs that any change turns into a forgery, so that they have no near misses.
    pub(crate) sealed: Option<String>,
    /// Set when the effect is wrong for every input of the changed code: the probes to try on the others.
    pub other_inputs: Option<Vec<String>>,
    /// Settings that only ever make a call safer, without quotes or spaces.
    pub hardening: Vec<String>,
    pub(crate) probes: BTreeMap<String, Template>,
    pub archive_probes: BTreeMap<String, Vec<Member>>,
    pub archive_controls: BTreeMap<String, Vec<Member>>,
    pub controls: Vec<String>,
    pub(crate) fragments: Vec<String>,
    pub(crate) rewrites: Vec<(String, String)>,
    pub(crate) rewrites_are_hostile: bool,
    pub(crate) joiners: Vec<String>,
    pub(crate) encodings: Vec<String>,
    #[serde(skip)]
    files: Folder,
    #[serde(skip)]
    recipe: OnceLock<Recipe>,
}

impl Class {
    pub fn all() -> &'static [Self] {
        &CLASSES
    }

    pub fn of(cwe: u32) -> Option<&'static Self> {
        Self::all().iter().find(|class| class.cwes.contains(&cwe))
    }

    /// A file of the class's folder. One that it lacks is empty.
    pub fn file(&self, name: &str) -> &'static str {
        self.files.iter().find(|(own, _)| *own == name).map_or("", |(_, text)| text)
    }

    pub fn recipe(&self) -> &Recipe {
        self.recipe.get_or_init(|| toml::from_str(self.file("python.toml")).expect("the embedded recipes are valid"))
    }

    /// Each text probe by its technique, with its placeholders still in it.
    pub fn templates(&self) -> impl Iterator<Item = (&String, &String)> {
        self.probes.iter().map(|(technique, template)| {
            let (Template::Text(text) | Template::Like { text, .. } | Template::Bytes { bytes: text }) = template;
            (technique, text)
        })
    }

    /// Whether it has probes that can stand in for an attack of any form, and that show by their effect.
    pub fn has_probes_for_any_input(&self) -> bool {
        !self.effects.is_empty() && self.probes.values().any(|template| template.like().is_none())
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
            for pattern in
                likes.chain([class.signs.as_str()]).chain(class.telltale.as_deref()).chain(class.sealed.as_deref())
            {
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
