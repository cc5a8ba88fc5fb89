//! Files with a requirement on each line.

use super::{Content, Form, Mention};
use crate::paths::pattern;
use crate::python::setup::requirement_set::{split_option, without_comment};

// Lines end wherever Python's `splitlines` ends them. A comment is never continued.
pattern!(
    LINE,
    r"(\\\r?\n|[^\r\n\v\f\x1c-\x1e\x85\u{2028}\u{2029}\#]|\b\#|/\#)+|\#[^\r\n\v\f\x1c-\x1e\x85\u{2028}\u{2029}]*"
);
pattern!(LIST_OPTION, r"^(options\.(install_requires|tests_require)|options\.extras_require\..*)$");
pattern!(HARMLESS_OPTION, r"^(metadata\.[^n]|(flake8|isort|mypy|pycodestyle|bumpversion)\b)");

pub fn read_requirements(text: &str) -> Content {
    let mut content = Content::default();
    for found in LINE.find_iter(text) {
        let line = found.as_str().trim_end_matches(|letter: char| letter.is_whitespace() || letter == '\\');
        match split_option(line.trim()) {
            _ if line.is_empty() || line.starts_with('#') => {}
            Some(("-r" | "--requirement" | "-c" | "--constraint", path)) if !path.contains([':', ' ']) => {
                content.includes.push(path.to_owned());
            }
            _ => add_line(&mut content, line, found.start()),
        }
    }
    content
}

pub fn read_setup_cfg(text: &str) -> Content {
    let (mut content, mut section, mut option, mut end) = (Content::default(), "", String::new(), 0);
    for whole in text.split_inclusive(['\n', '\r']) {
        let start = end;
        end += whole.len();
        let line = &whole[..whole.len() - whole.trim_start().len() + without_comment(whole.trim_start()).len()];
        let mut value = line;
        if line.trim().is_empty() || line.trim_start().starts_with(';') {
            continue;
        } else if let Some(name) = line.trim_start().strip_prefix('[') {
            section = name.trim_end_matches(']');
            option = format!("{section}.");
        } else if !line.starts_with([' ', '\t']) {
            let (key, rest) = line.split_once(['=', ':']).unwrap_or(("", line));
            (option, value) = (format!("{section}.{}", key.trim()), rest);
        }
        if LIST_OPTION.is_match(&option) && !option.ends_with('.') {
            match value.trim().strip_prefix("file:") {
                Some(files) => content.includes.extend(files.split(',').map(|file| file.trim().to_owned())),
                None if value.trim().is_empty() => {}
                None => add_line(&mut content, value, start + line.len() - value.len()),
            }
        } else if !HARMLESS_OPTION.is_match(&option) || line.contains("attr:") {
            content.packaging.push(line.to_owned());
        }
    }
    content
}

fn add_line(content: &mut Content, line: &str, start: usize) {
    let written = line.trim_start();
    match Mention::parse(written, start + line.len() - written.len(), Form::Line) {
        Some(mention) => content.mentions.push(mention),
        None => _ = content.sources.insert(written.to_owned()),
    }
}
