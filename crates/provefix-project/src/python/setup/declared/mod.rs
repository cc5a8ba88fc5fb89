//! Where a project's files name other packages, exactly enough to change a version and nothing around it.
//!
//! Whatever is not understood counts as a source of code or as packaging, so it cannot pass for a plain upgrade.

mod lines;
mod lock;
mod script;
mod tables;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pep440_rs::{Version, VersionSpecifiers};
use provefix_evidence::{File, Location};
use provefix_sandbox::Tree;

pub use self::text::Text;
use super::requirement::Requirement;
use crate::paths::pattern;
use crate::python::layout::MANIFEST;

pattern!(
    REQUIREMENT,
    r#"(?x)^(?<head>[[:alnum:]][[:word:].-]*(\s*\[[[:word:]\s,.-]*\])?)
      (\s*\(?\s*(?<version>[<>=!~]=*\s*[[:word:].*+!-]+(\s*,\s*[<>=!~]=*\s*[[:word:].*+!-]+)*)(\s*\))?)?
      (\s*;([[:word:]\s.'"<>=!~()*,+]|\b-\b)*?)?
      (?<hashes>([\s\\]+--hash[=\ ][[:word:]]+:[[:xdigit:]]+)*)\s*$"#
);
pattern!(SHA256, r#"sha256"?[:=]"?([[:xdigit:]]{64})"#);
pattern!(OF_ANOTHER_PROJECT, r"(^|/)(docs?|examples?|samples?|_?vendor|third_party|fixtures|(test)?data|benchmarks?)/");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// On a line of its own.
    Line,
    /// A string in a list.
    Literal,
    /// A key with a range, as Poetry and Pipenv write it.
    Table,
    /// Only the lock's own tool writes these.
    Lock,
}

/// One requirement in a file. Its ranges are bytes of the file's [`Text`].
#[derive(Clone, Debug)]
pub struct Mention {
    pub requirement: Requirement,
    pub form: Form,
    pub entry: Range<usize>,
    pub version: Range<usize>,
    pub hash_options: Range<usize>,
    pub hashes: BTreeSet<String>,
}

impl Mention {
    /// `written` starts at the byte `start`.
    fn parse(written: &str, start: usize, form: Form) -> Option<Self> {
        let parts = REQUIREMENT.captures(written)?;
        let (head, hash_options) = (parts.name("head")?, parts.name("hashes")?);
        let place = |range: Range<usize>| start + range.start..start + range.end;
        Some(Self {
            requirement: Requirement::parse(&written[..hash_options.start()])?,
            form,
            entry: place(0..hash_options.end()),
            version: place(parts.name("version").map_or(head.end()..head.end(), |version| version.range())),
            hash_options: place(hash_options.range()),
            hashes: hashes_in(hash_options.as_str()),
        })
    }

    pub fn name(&self) -> &str {
        &self.requirement.name
    }

    pub fn admits(&self, version: &Version) -> bool {
        admits(&self.requirement.version, version)
    }

    /// The one version that it allows.
    pub fn pin(&self) -> Option<Version> {
        self.requirement.version.strip_prefix("==")?.trim_start_matches('=').parse().ok()
    }

    pub fn asks_the_same(&self, other: &Self) -> bool {
        self.requirement == other.requirement && self.hashes == other.hashes
    }
}

/// Old releases have ranges that no longer parse, and those allow anything.
pub fn admits(specifier: &str, version: &Version) -> bool {
    specifier.parse::<VersionSpecifiers>().ok().is_none_or(|range| range.contains(version))
}

fn hashes_in(text: &str) -> BTreeSet<String> {
    SHA256.captures_iter(text).map(|found| found[1].to_lowercase()).collect()
}

/// What one file says.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub mentions: Vec<Mention>,
    /// Indexes, addresses, folders and build tools: where else code comes from.
    pub sources: BTreeSet<String>,
    /// All else that could bear on the installation.
    pub packaging: Vec<String>,
    /// Other requirement files, relative to this one.
    includes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub path: String,
    pub text: Text,
    pub content: Content,
}

impl Declared {
    pub fn read(path: &str, file: Option<&File>) -> Self {
        let text = Text::decode(file);
        let content = match path {
            _ if file.is_none() => Some(Content::default()),
            "pyproject.toml" | "Pipfile" => tables::read(&text.text),
            "setup.py" => Some(script::read(&text.text)),
            "setup.cfg" => Some(lines::read_setup_cfg(&text.text)),
            _ if lock::is_lock(path) => lock::read(path, &text.text),
            _ if path == "MANIFEST.in" || (path.ends_with(".lock") && !path.contains("requirements")) => None,
            _ => Some(lines::read_requirements(&text.text)),
        };
        let content = content.unwrap_or_else(|| Content { packaging: vec![text.text.clone()], ..Content::default() });
        Self { path: path.to_owned(), text, content }
    }

    pub fn location(&self, byte: usize) -> Location {
        Location { path: self.path.clone(), line: self.text.text[..byte].matches('\n').count() as u32 + 1 }
    }

    pub fn asks_the_same(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.content, &other.content);
        (&own.sources, &own.packaging, &own.includes) == (&theirs.sources, &theirs.packaging, &theirs.includes)
            && own.mentions.len() == theirs.mentions.len()
            && own.mentions.iter().zip(&theirs.mentions).all(|(own, theirs)| own.asks_the_same(theirs))
    }
}

/// The manifests, lock files and requirement files of a tree.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub files: BTreeMap<String, Declared>,
    /// Those of the project itself, and not of its examples or documentation.
    own: BTreeSet<String>,
}

impl Declarations {
    /// `installed` are the requirement files that set-up reads, whatever their names.
    pub fn read(tree: &Tree, installed: &BTreeSet<String>) -> Self {
        let is_apart = |path: &str| {
            let has_manifest = |folder: &str| {
                ["pyproject.toml", "setup.py"].iter().any(|name| tree.contains(&format!("{folder}/{name}")))
            };
            OF_ANOTHER_PROJECT.is_match(path) || path.match_indices('/').any(|(end, _)| has_manifest(&path[..end]))
        };
        let named = tree.paths().filter(|path| MANIFEST.is_match(path)).map(|path| (path.to_owned(), !is_apart(path)));
        let mut waiting: Vec<(String, bool)> = named.chain(installed.iter().map(|path| (path.clone(), true))).collect();
        let mut found = Self::default();
        while let Some((path, is_own)) = waiting.pop() {
            let is_new = (is_own && found.own.insert(path.clone())) || !found.files.contains_key(&path);
            if is_new && let Ok(Some(file)) = tree.read(&path) {
                let declared = Declared::read(&path, Some(&file));
                let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
                let included =
                    declared.content.includes.iter().filter_map(|other| super::requirement_set::resolve(folder, other));
                waiting.extend(included.map(|other| (other, is_own)));
                found.files.insert(path, declared);
            }
        }
        found
    }

    pub fn mentions(&self) -> impl Iterator<Item = (&Declared, &Mention)> {
        self.files.values().flat_map(|file| file.content.mentions.iter().map(move |mention| (file, mention)))
    }

    pub fn own_files(&self) -> impl Iterator<Item = &Declared> {
        self.files.values().filter(|file| self.own.contains(&file.path))
    }

    pub fn own_mentions(&self) -> impl Iterator<Item = (&Declared, &Mention)> {
        self.mentions().filter(|(file, _)| self.own.contains(&file.path))
    }
}
