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
    /// The class vouches that it is an attack wherever the reproducer's input is one.
    pub hostile_by_design: bool,
}

impl Probe {
    pub(crate) fn new(technique: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        Self { technique: technique.into(), data: data.into(), ..Self::default() }
    }
}

impl Class {
    /// The probes that can stand in for `input`. `folders` are the test's own, relative to `root`.
    pub fn probes_for(&self, input: &[u8], marks: &Marks, root: &str, folders: &[String]) -> Vec<Probe> {
        let mut probes = Vec::new();
        let siblings =
            folders.iter().rev().take(MOST_SIBLINGS).map(|folder| format!("{folder}-x/{}.txt", marks.secret_name()));
        for (round, secret) in [marks.secret()].into_iter().chain(siblings).enumerate() {
            let fill = |text: &str| {
                let text = text.replace("{word}", &marks.word).replace("{up}", UP);
                let text = text.replace("{marker}", &format!("{root}/{}", marks.marker()));
                text.replace("{secret}", &format!("{root}/{secret}")).replace("{sibling}", &format!("{root}/{secret}"))
            };
            let mut add = |template: &str, probe: Probe| {
                let plants = template.contains("{secret}") || template.contains("{sibling}");
                if template.contains("{sibling}") == (round > 0) {
                    probes.push(Probe { secret: plants.then(|| secret.clone()), hostile_by_design: true, ..probe });
                }
            };
            match ArchiveKind::of(input) {
                Some(own) => {
                    for (kind, (technique, members)) in
                        own.and_other().flat_map(|kind| self.archive_probes.iter().map(move |row| (kind, row)))
                    {
                        if let Some(probe) = kind.probe(technique, members, &fill, own) {
                            add(&format!("{members:?}"), probe);
                        }
                    }
                }
                None => {
                    let fitting = self
                        .probes
                        .iter()
                        .filter(|(_, template)| template.like().is_none_or(|like| matches(like, input)));
                    for (technique, template) in fitting {
                        match template {
                            Template::Text(text) | Template::Like { text, .. } => {
                                add(text, Probe::new(technique, fill(text)))
                            }
                            Template::Bytes { bytes } => {
                                add(
                                    bytes,
                                    Probe::new(
                                        technique,
                                        fill(bytes).chars().map(|char| char as u8).collect::<Vec<_>>(),
                                    ),
                                );
                            }
                        }
                    }
                }
            }
        }
        probes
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
