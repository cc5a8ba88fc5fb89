//! A class's hostile inputs, made concrete for one run.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::class::matches;
use crate::{ArchiveKind, Class, Marks};

const UP: &str = "../../../../../../../../../../../..";
const MOST_SIBLINGS: usize = 6;

static TEMPORARY_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(/[\w.-]+)*/tmp/[\w./-]+").expect("the pattern is valid"));

static QUOTED: LazyLock<regex::bytes::Regex> =
    LazyLock::new(|| regex::bytes::Regex::new(r#"'[^']*'|"[^"]*""#).expect("the pattern is valid"));

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum Template {
    Text(String),
    /// Only for inputs that match `like`.
    Like {
        text: String,
        like: String,
    },
    /// One byte for each character.
    Bytes {
        bytes: String,
    },
}

impl Template {
    pub(crate) fn like(&self) -> Option<&str> {
        if let Self::Like { like, .. } = self { Some(like) } else { None }
    }
}

/// An input that may be hostile.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    pub technique: String,
    pub data: Vec<u8>,
    /// For data that people cannot read, what it holds.
    pub description: Option<String>,
    /// A new ending for the name of the file that holds the data.
    pub suffix: String,
    /// The file, relative to the executor's root, that must hold the secret text when the probe runs.
    pub secret: Option<String>,
    /// The same probe without its trick. If that fares the same, the trick is not the cause.
    pub contrast: Option<Box<Probe>>,
    /// The limit on the stack under which it is an attack.
    pub stack_limit: Option<u32>,
    /// The class vouches that it is an attack wherever the reproducer's input is one.
    pub hostile_by_design: bool,
}

impl Probe {
    pub fn new(technique: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        Self { technique: technique.into(), data: data.into(), ..Self::default() }
    }
}

impl Class {
    /// The probes that can stand in for `input`. `folders` are the test's own, relative to `root`.
    pub fn probes_for(&self, input: &[u8], marks: &Marks, root: &str, folders: &[String]) -> Vec<Probe> {
        let aimed_at = |secret: String, is_sibling| self.filled(input, marks, root, &secret, is_sibling);
        let mut probes = aimed_at(marks.secret(), false);
        for folder in folders.iter().rev().take(MOST_SIBLINGS) {
            let parent = folder.rsplit_once('/').map_or("", |(parent, _)| parent);
            let [prefixed, plain] = [format!("{folder}-x"), format!("{parent}/{}", marks.twin)]
                .map(|folder| aimed_at(format!("{folder}/{}.txt", marks.secret_name()), true));
            let paired = prefixed.into_iter().zip(plain);
            probes.extend(paired.map(|(probe, contrast)| Probe { contrast: Some(Box::new(contrast)), ..probe }));
        }
        probes
    }

    /// For an input that is itself a program, such as a template: the probes in place of the attack that it quotes.
    pub fn probes_in_quotes(&self, input: &[u8], marks: &Marks, root: &str) -> Vec<Probe> {
        let mut probes = Vec::new();
        for quoted in QUOTED.find_iter(input).filter(|quoted| self.recognises(quoted.as_bytes())) {
            let (before, rest) = input.split_at(quoted.start() + 1);
            let (attack, after) = rest.split_at(quoted.len() - 2);
            let fitting = self.probes_for(attack, marks, root, &[]).into_iter();
            probes.extend(fitting.filter(|probe| !probe.data.contains(&after[0])).map(|probe| {
                Probe::new(format!("{}, in the quoted text", probe.technique), [before, &probe.data, after].concat())
            }));
        }
        probes
    }

    /// The text probes that aim at a file, aimed at the one with this absolute path.
    pub fn probes_at(&self, path: &str) -> Vec<Probe> {
        let aimed = self.probes.iter().filter_map(|(technique, template)| match template {
            Template::Text(text) if text.contains("{secret}") => {
                Some((technique, text.replace("{up}", UP).replace("{secret}", path)))
            }
            _ => None,
        });
        aimed.map(|(technique, text)| Probe::new(technique, text)).collect()
    }

    /// The probes that aim at a `{sibling}`, or all the others.
    fn filled(&self, input: &[u8], marks: &Marks, root: &str, secret: &str, is_sibling: bool) -> Vec<Probe> {
        let fill = |text: &str| {
            let text = text.replace("{word}", &marks.word).replace("{up}", UP).replace("{sibling}", "{secret}");
            text.replace("{marker}", &format!("{root}/{}", marks.marker()))
                .replace("{secret}", &format!("{root}/{secret}"))
        };
        let mut made: Vec<(String, Option<Probe>)> = Vec::new();
        for (own, kind) in
            ArchiveKind::of(input).into_iter().flat_map(|own| own.and_other().map(move |kind| (own, kind)))
        {
            let rows = self.archive_probes.iter();
            made.extend(
                rows.map(|(technique, members)| (format!("{members:?}"), kind.probe(technique, members, &fill, own))),
            );
        }
        let fits = |template: &Template| template.like().is_none_or(|like| matches(like, input));
        if made.is_empty() {
            made.extend(self.probes.iter().filter(|(_, template)| fits(template)).map(|(technique, template)| {
                let (text, data) = match template {
                    Template::Text(text) | Template::Like { text, .. } => (text, fill(text).into_bytes()),
                    Template::Bytes { bytes } => (bytes, fill(bytes).chars().map(|byte| byte as u8).collect()),
                };
                (text.clone(), Some(Probe::new(technique, data)))
            }));
        }
        let finish = |(template, probe): (String, Option<Probe>)| {
            let secret = (is_sibling || template.contains("{secret}")).then(|| secret.to_owned());
            Some(Probe { secret, hostile_by_design: true, ..probe? })
        };
        made.into_iter()
            .filter(|(template, _)| template.contains("{sibling}") == is_sibling)
            .filter_map(finish)
            .collect()
    }
}

impl Marks {
    /// The reproducer's own input for use in another test, aimed at our marker in place of its own.
    pub fn aim(&self, input: &[u8], root: &str) -> Probe {
        let marker = format!("{root}/{}", self.marker());
        let aimed =
            str::from_utf8(input).map(|text| TEMPORARY_PATH.replace_all(text, regex::NoExpand(&marker)).into_owned());
        Probe::new("the reproducer's input", aimed.map_or_else(|_| input.to_vec(), String::into_bytes))
    }
}
