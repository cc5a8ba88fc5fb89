//! Two versions of a file, as hunks that can be applied one by one.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{Definition, DefinitionKind, Mutant, Source, Token, TokenKind};

pub struct Revision {
    pub before: Source,
    pub after: Source,
    pub hunks: Vec<Hunk>,
}

/// Neighbouring changed lines, without context.
#[derive(Clone, Debug)]
pub struct Hunk {
    /// Line numbers in each version. An empty range gives the line that follows.
    pub before: Range<u32>,
    pub after: Range<u32>,
    pub removed: Vec<Token>,
    pub added: Vec<Token>,
}

impl Revision {
    pub fn new(path: &str, before: &[u8], after: &[u8]) -> Self {
        let (before, after) = (Source::parse(path, before), Source::parse(path, after));
        let mut spans: Vec<(Range<u32>, Range<u32>)> = Vec::new();
        // Only the lengths of the library's operations are reliable, not their positions.
        let (mut old_line, mut new_line) = (1, 1);
        for operation in capture_diff_slices(Algorithm::Patience, &before.lines(), &after.lines()) {
            let (old, new) = (
                old_line..old_line + operation.old_range().len() as u32,
                new_line..new_line + operation.new_range().len() as u32,
            );
            (old_line, new_line) = (old.end, new.end);
            match spans.last_mut() {
                _ if operation.tag() == DiffTag::Equal => {}
                Some(last) if last.0.end == old.start && last.1.end == new.start => {
                    (last.0.end, last.1.end) = (old.end, new.end)
                }
                _ => spans.push((old, new)),
            }
        }
        let spans = spans.into_iter().flat_map(|(old, new)| split_insertion(old, new, &after));
        let hunks = spans.map(|(old, new)| Hunk::new(old, new, &before, &after)).collect();
        Self { before, after, hunks }
    }

    pub fn path(&self) -> &str {
        self.after.path()
    }

    /// The old version with only the chosen hunks.
    pub fn with_hunks(&self, chosen: impl Fn(usize) -> bool) -> Vec<u8> {
        let (old, new) = (self.before.lines(), self.after.lines());
        let (mut text, mut copied) = (Vec::new(), 0);
        for (_, hunk) in self.hunks.iter().enumerate().filter(|(index, _)| chosen(*index)) {
            let replaced = indices(&hunk.before);
            text.extend(old[copied..replaced.start].concat());
            text.extend(new[indices(&hunk.after)].concat());
            copied = replaced.end;
        }
        text.extend(old[copied..].concat());
        text
    }

    /// The old program with the new lines as comments: it has the fix's words and none of its effect.
    pub fn decoy(&self) -> Vec<u8> {
        let Some(comment) = self.after.line_comment() else { return self.before.text().to_vec() };
        let (old, new) = (self.before.lines(), self.after.lines());
        // Only before a statement is a comment sure to be one, and not part of a text or of a continued line.
        let starts: BTreeSet<u32> = self.before.statements().iter().map(|statement| *statement.lines.start()).collect();
        let mut comments = vec![Vec::new(); old.len() + 1];
        for hunk in &self.hunks {
            let is_inside =
                self.before.function_at(hunk.before.start).is_some_and(|own| *own.lines.start() < hunk.before.start);
            let next = starts.range(hunk.before.start..).next();
            let same_function = |line: &&u32| {
                self.before.function_at(**line).map(|own| &own.bytes)
                    == self.before.function_at(hunk.before.start).map(|own| &own.bytes)
            };
            let line =
                next.filter(|line| !is_inside || same_function(line)).or(starts.range(..hunk.before.start).next_back());
            for text in new[indices(&hunk.after)].iter().flat_map(|text| text.split(|byte| *byte == b'\r')) {
                let place: &mut Vec<u8> = &mut comments[line.map_or(0, |line| *line as usize - 1)];
                place.extend([comment.as_bytes(), text.trim_ascii_end(), b"\n"].concat());
            }
        }
        comments
            .into_iter()
            .zip(old.into_iter().chain([&[][..]]))
            .flat_map(|(comment, line)| [&comment, line].concat())
            .collect()
    }

    pub fn added(&self) -> impl Iterator<Item = &Token> {
        self.hunks.iter().flat_map(|hunk| &hunk.added)
    }

    fn adds_within(&self, bytes: &Range<usize>) -> bool {
        self.added().any(|token| bytes.contains(&token.offset))
    }

    pub fn hunk_at(&self, line: u32) -> Option<usize> {
        self.hunks.iter().position(|hunk| hunk.after.contains(&line))
    }

    /// Mutants of the added code.
    pub fn mutants(&self) -> Vec<Mutant> {
        let touched = |lines: RangeInclusive<u32>| self.added().any(|token| lines.contains(&token.line));
        self.after.mutants(&touched).into_iter().filter(|mutant| self.adds_within(&mutant.subject)).collect()
    }

    /// The definitions of each version that a hunk changes.
    pub fn definitions_of(&self, hunk: &Hunk) -> [Vec<&Definition>; 2] {
        [(&self.before, &hunk.before), (&self.after, &hunk.after)].map(|(source, lines)| {
            let overlaps = |own: &&Definition| *own.lines.start() < lines.end && lines.start <= *own.lines.end();
            source.definitions().iter().filter(overlaps).collect()
        })
    }

    /// The new version's functions that the revision changes, or that use a changed name of this file.
    pub fn affected_functions(&self) -> Vec<&Definition> {
        let mut affected: Vec<&Definition> = Vec::new();
        let mut changed_names = BTreeSet::new();
        for hunk in self.hunks.iter().filter(|hunk| !self.is_cosmetic(hunk)) {
            let [old, new] = self.definitions_of(hunk);
            affected.extend(new.into_iter().chain(old.into_iter().filter_map(|old| self.after.counterpart(old))));
        }
        let mut visited = 0;
        while let Some(definition) = affected.get(visited).copied() {
            visited += 1;
            let mut names = definition.names.clone();
            if definition.kind == DefinitionKind::Other {
                let mentioned =
                    self.after.tokens_in(&definition.bytes).iter().find(|token| token.kind == TokenKind::Name);
                names.extend(mentioned.map(|token| token.text.clone()));
            }
            names.retain(|name| definition.kind != DefinitionKind::Function && changed_names.insert(name.clone()));
            let uses = |user: &&Definition| {
                self.after
                    .tokens_in(&user.bytes)
                    .iter()
                    .any(|token| token.kind == TokenKind::Name && names.contains(&token.text))
            };
            affected.extend(self.after.definitions().iter().filter(uses));
        }
        let is_affected = |function: &&Definition| affected.iter().any(|definition| definition.bytes == function.bytes);
        self.after.functions().filter(is_affected).collect()
    }

    fn is_cosmetic(&self, hunk: &Hunk) -> bool {
        let [old, new] = [(&self.before, &hunk.before), (&self.after, &hunk.after)]
            .map(|(source, lines)| source.tokens().iter().filter(|token| lines.contains(&token.line)).count());
        old + new == 0
    }
}

fn indices(lines: &Range<u32>) -> Range<usize> {
    lines.start as usize - 1..lines.end as usize - 1
}

/// An insertion of several definitions becomes one hunk for each.
fn split_insertion(old: Range<u32>, new: Range<u32>, after: &Source) -> Vec<(Range<u32>, Range<u32>)> {
    let inserted: Vec<&Definition> = after.definitions().iter().filter(|own| new.contains(own.lines.start())).collect();
    let is_in_new_class =
        |own: &Definition| inserted.iter().any(|class| own.owner.starts_with(&format!("{}.", class.qualified_name())));
    let starts = inserted.iter().filter(|own| !is_in_new_class(own)).map(|own| *own.lines.start());
    let mut cuts: Vec<u32> = starts.filter(|_| old.is_empty()).collect();
    let lines = after.lines();
    let is_lead_in = |line: u32| {
        let text = lines[line as usize - 1].trim_ascii();
        text.is_empty() || after.line_comment().is_some_and(|comment| text.starts_with(comment.trim().as_bytes()))
    };
    for cut in &mut cuts {
        while *cut > new.start && is_lead_in(*cut - 1) {
            *cut -= 1;
        }
    }
    cuts.retain(|cut| *cut > new.start);
    cuts.dedup();
    let starts = [new.start].into_iter().chain(cuts.clone());
    starts.zip(cuts.into_iter().chain([new.end])).map(|(start, end)| (old.clone(), start..end)).collect()
}

impl Hunk {
    /// Its lines in the new version.
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.after.start..=self.after.end - 1
    }

    fn new(before: Range<u32>, after: Range<u32>, old: &Source, new: &Source) -> Self {
        let [old, new] = [(old, &before), (new, &after)].map(|(source, lines)| {
            let index = |line| source.tokens().partition_point(|token| token.line < line);
            let tokens = &source.tokens()[index(lines.start)..index(lines.end)];
            tokens.iter().filter(|token| token.kind != TokenKind::Structure).collect::<Vec<_>>()
        });
        let [old_keys, new_keys] =
            [&old, &new].map(|tokens| tokens.iter().map(|token| token.key()).collect::<Vec<_>>());
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for operation in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            if operation.tag() != DiffTag::Equal {
                removed.extend(operation.old_range().map(|index| old[index].clone()));
                added.extend(operation.new_range().map(|index| new[index].clone()));
            }
        }
        Self { before, after, removed, added }
    }
}
