//! Writes moves into the files that people edit, and leaves every other byte as it is.

use std::collections::BTreeSet;
use std::ops::Range;

use super::solver::{Move, Moves};
use super::specifier::raised;
use crate::python::setup::declared::{Declared, Form, Mention};

/// A package that no file names, to be written beside one that brings it.
pub struct Addition<'a> {
    pub name: &'a str,
    pub beside: &'a str,
}

/// The file's new text.
pub fn rewritten(file: &Declared, moves: &Moves, additions: &[Addition<'_>]) -> String {
    let (text, mut edits) = (&file.text.text, Vec::<(Range<usize>, String)>::new());
    for mention in file.content.mentions.iter().filter(|mention| mention.form != Form::Lock) {
        let is_pinned_set = !mention.hashes.is_empty();
        for addition in additions.iter().filter(|addition| addition.beside == mention.name()) {
            let moved = &moves[addition.name];
            // The installer finds a new package by itself, except where it wants a hash for each.
            if is_pinned_set || moved.because.is_none() {
                edits.extend(inserted(file, mention, addition.name, moved));
            }
        }
        let Some(moved) = moves.get(mention.name()).filter(|moved| has_to_change(mention, moved)) else { continue };
        if mention.form != Form::Table || !mention.version.is_empty() {
            edits.push((mention.version.clone(), raised(&text[mention.version.clone()], &moved.to)));
        }
        if is_pinned_set {
            edits.push((mention.hash_options.clone(), hash_options(file, mention, &moved.details.hashes)));
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut text = text.clone();
    edits.into_iter().rev().for_each(|(range, new)| text.replace_range(range, &new));
    text
}

fn has_to_change(mention: &Mention, moved: &Move) -> bool {
    let is_in_use = moved.from.as_ref().is_some_and(|from| mention.admits(from));
    // A line with a marker may be for another Python, and one file may be behind the others.
    let is_behind = mention.requirement.marker.is_none() && mention.pin().is_some_and(|pin| pin < moved.to);
    match moved.because {
        None => is_in_use || is_behind,
        Some(_) => is_in_use && !mention.admits(&moved.to),
    }
}

fn hash_options(file: &Declared, like: &Mention, hashes: &BTreeSet<String>) -> String {
    let old = &file.text.text[like.hash_options.clone()];
    let lead = &old[..old.find("--hash").unwrap_or_default()];
    hashes.iter().map(|hash| format!("{lead}--hash=sha256:{hash}")).collect()
}

/// A new entry before `beside`, in the same form.
fn inserted(file: &Declared, beside: &Mention, name: &str, moved: &Move) -> Option<(Range<usize>, String)> {
    let (text, start, version) = (&file.text.text, beside.entry.start, &moved.to);
    let before = &text[text[..start].rfind('\n').map_or(0, |end| end + 1)..start];
    let line_break = before.trim().is_empty().then(|| format!("{}{before}", file.text.line_ending()));
    let operator = if beside.pin().is_some() { "==" } else { ">=" };
    let entry = match beside.form {
        Form::Line => {
            let hashes = if beside.hashes.is_empty() { &beside.hashes } else { &moved.details.hashes };
            format!("{name}{operator}{version}{}{}", hash_options(file, beside, hashes), line_break?)
        }
        Form::Literal => {
            let is_item = line_break.is_some() || before.trim_end().ends_with(['[', ',']);
            let quote = is_item.then(|| &text[start..=start])?;
            format!("{quote}{name}{operator}{version}{quote},{}", line_break.as_deref().unwrap_or(" "))
        }
        Form::Table => format!("{name} = \"{operator}{version}\"{}", line_break?),
        Form::Lock => return None,
    };
    Some((start..start, entry))
}
