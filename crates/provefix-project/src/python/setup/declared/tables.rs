//! `pyproject.toml` and `Pipfile`.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Content, Form, Mention};
use crate::paths::pattern;
use crate::python::setup::poetry;
use crate::python::setup::requirement::Requirement;

// These match a value's keys, each followed by a slash.
pattern!(
    LIST,
    r"(?x)^(project/(dependencies|optional-dependencies/[^/]+) | dependency-groups/[^/]+
      | tool/(uv/(dev|constraint|override)-dependencies | pdm/dev-dependencies/[^/]+ | hatch/envs/[^/]+/dependencies))/$"
);
pattern!(TABLE, r"^(tool/poetry/(dev-|group/[^/]+/)?dependencies|(dev-)?packages)/$");
pattern!(
    SOURCE,
    r"(?x)^(source | tool/(uv/(pip/)?(sources|index|(extra-)?index-url|find-links) | (poetry|pdm)/source
      | poetry/requires-plugins))/"
);
pattern!(
    HARMLESS,
    r"(?x)^((project|tool/poetry)/(version|description|authors|maintainers|classifiers|keywords|urls|homepage|repository)
      | tool/(ruff|black|isort|mypy|pyright|pylint|codespell|towncrier|bumpversion))/"
);
const PLAIN_KEYS: [&str; 6] = ["version", "extras", "optional", "python", "markers", "platform"];

pub fn read(text: &str) -> Option<Content> {
    let root = DeTable::parse(text).ok()?;
    let mut reader = Reader { text, content: Content::default() };
    reader.walk("", &Spanned::new(root.span(), DeValue::Table(root.into_inner())));
    reader.content.mentions.sort_by_key(|mention| mention.entry.start);
    Some(reader.content)
}

struct Reader<'a> {
    text: &'a str,
    content: Content,
}

impl Reader<'_> {
    fn walk(&mut self, keys: &str, value: &Spanned<DeValue<'_>>) {
        match value.get_ref() {
            _ if HARMLESS.is_match(keys) => {}
            DeValue::Table(table) => {
                for (key, value) in table {
                    if TABLE.is_match(keys) && key.get_ref() != "python" {
                        self.add_entry(key.get_ref(), key.span().start, value);
                    } else {
                        self.walk(&format!("{keys}{}/", key.get_ref()), value);
                    }
                }
            }
            DeValue::Array(items) => items.iter().for_each(|item| self.walk(keys, item)),
            DeValue::String(written) if LIST.is_match(keys) => {
                let start = self.inside_quotes(value.span()).start;
                // An escape before the end of the version would shift its place.
                let is_in_place =
                    |mention: &Mention| self.text[start..].starts_with(&written[..mention.version.end - start]);
                match Mention::parse(written, start, Form::Literal).filter(is_in_place) {
                    Some(mention) => self.content.mentions.push(Mention { entry: value.span(), ..mention }),
                    None => _ = self.content.sources.insert(written.to_string()),
                }
            }
            other => {
                let written = other.as_str().unwrap_or(&self.text[value.span()]);
                let setting = format!("{} = {written}", keys.trim_end_matches('/').replace('/', "."));
                if SOURCE.is_match(keys) {
                    self.content.sources.insert(setting);
                    return;
                }
                if keys == "build-system/requires/" {
                    let tool = Requirement::parse(written).filter(|tool| tool.url().is_none());
                    self.content.sources.insert(tool.map_or_else(|| written.to_owned(), |tool| tool.name));
                }
                self.content.packaging.push(setting);
            }
        }
    }

    /// `name = "^1.2"`, the same with a table, or a list of such tables.
    fn add_entry(&mut self, name: &str, start: usize, value: &Spanned<DeValue<'_>>) {
        if let Some(alternatives) = value.get_ref().as_array() {
            return alternatives.iter().for_each(|each| self.add_entry(name, start, each));
        }
        let table = value.get_ref().as_table();
        let keys = || table.into_iter().flatten().map(|(key, value)| (&**key.get_ref(), value));
        for (key, value) in keys().filter(|(key, _)| !PLAIN_KEYS.contains(key)) {
            self.content.sources.insert(format!("{name}.{key} = {}", &self.text[value.span()]));
        }
        let version = if table.is_some() { value.get_ref().get("version") } else { Some(value) };
        let range = version.and_then(|version| version.get_ref().as_str()).unwrap_or("*");
        let Some(mut requirement) = Requirement::parse(&format!("{name}{}", poetry::specifier(range))) else {
            self.content.sources.insert(name.to_owned());
            return;
        };
        let conditions = keys().filter(|(key, _)| ["python", "markers", "platform"].contains(key));
        requirement.marker = conditions.filter_map(|(_, value)| value.get_ref().as_str()).map(String::from).next();
        let extras = value.get_ref().get("extras").and_then(|extras| extras.get_ref().as_array());
        requirement.extras =
            extras.into_iter().flatten().filter_map(|extra| extra.get_ref().as_str().map(String::from)).collect();
        let version = version.map_or(start..start, |version| self.inside_quotes(version.span()));
        let (entry, hash_options) = (start..start + name.len(), start..start);
        let hashes = Default::default();
        self.content.mentions.push(Mention { requirement, form: Form::Table, entry, version, hash_options, hashes });
    }

    fn inside_quotes(&self, span: Range<usize>) -> Range<usize> {
        let written = &self.text[span.clone()];
        let quotes = match written.as_bytes() {
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => 3,
            [b'"' | b'\'', ..] => 1,
            _ => 0,
        };
        span.start + quotes..span.end - quotes
    }
}
