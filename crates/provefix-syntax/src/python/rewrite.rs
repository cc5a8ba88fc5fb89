//! Edits of a Python file that leave the rest of it as it is.

use std::collections::BTreeSet;
use std::ops::Range;

use super::nodes::{imported, is_import, is_inert};
use super::{Call, Expression, Module};
use crate::DefinitionKind;

/// Bytes, and what takes their place.
pub type Splice = (Range<usize>, String);

impl<'a> Module<'a> {
    /// `None` when two of them overlap. New text gets the file's line ends.
    pub fn spliced(&self, mut splices: Vec<Splice>) -> Option<Vec<u8>> {
        let text = self.source.text();
        let line_end = if text.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        splices.dedup();
        let (mut result, mut copied) = (Vec::new(), 0);
        for (bytes, new) in splices {
            result.extend(text.get(copied..bytes.start)?);
            result.extend(new.replace("\r\n", "\n").replace('\n', line_end).bytes());
            copied = bytes.end;
        }
        result.extend(&text[copied..]);
        Some(result)
    }

    /// Adds the import statements that the module lacks. `None` when one would hide a name that it uses otherwise.
    pub fn importing(&self, statements: &Module<'_>) -> Option<Vec<Splice>> {
        let top = self.whole().parts();
        let heading = top.iter().take_while(|own| is_import(own.node) || is_inert(own.node, own.text));
        let (imports, others): (Vec<&Expression<'_>>, Vec<_>) = heading.partition(|own| is_import(own.node));
        let mut splices = Vec::new();
        for statement in statements.whole().parts() {
            let binds = statement.all().into_iter().filter(|own| is_import(own.node));
            let (name, target) = binds.flat_map(|own| imported(own.node, own.text)).next()?;
            let is_same = |own: Expression<'_>| {
                is_import(own.node)
                    && own.function().is_none()
                    && imported(own.node, own.text).contains(&(name.clone(), target.clone()))
            };
            let is_dotted = statement.source().starts_with("import ") && statement.source().contains('.');
            let is_there = |own: Expression<'_>| is_same(own) && (!is_dotted || own.source() == statement.source());
            if self.whole().all().into_iter().any(is_there) {
                continue;
            }
            if self.whole().variables().contains(&name) && !self.aliases.contains(&(name.clone(), target.clone())) {
                return None;
            }
            // In the order of the alphabet, within the first block of imports.
            let line = statement.source();
            let rank = |line: &str| (!line.starts_with("import "), line.to_lowercase());
            let ordinary: Vec<_> = imports.iter().filter(|own| own.node.kind() != "future_import_statement").collect();
            let block = ordinary.chunk_by(|left, right| left.lines().end() + 1 == *right.lines().start()).next();
            let later = block.into_iter().flatten().find(|own| rank(&own.source()) > rank(&line));
            let last = block.and_then(|block| block.last().copied()).or(imports.last()).or(others.last());
            splices.push(match (later, last, top.first()) {
                (Some(later), _, _) => (later.bytes().start..later.bytes().start, format!("{line}\n")),
                (_, Some(last), _) => {
                    let end = self.line_end(last.bytes().end);
                    (end..end, format!("{}{line}", if block.is_some() { "\n" } else { "\n\n" }))
                }
                (_, _, first) => {
                    let start = self.start_with_comments(first?.bytes().start);
                    (start..start, format!("{line}\n\n\n"))
                }
            });
        }
        Some(splices)
    }

    /// Puts definitions before the statement of the module that holds `offset`, indented as the file is.
    pub fn defining(&self, offset: usize, definitions: &str) -> Option<Splice> {
        let statement = self.whole().parts().into_iter().find(|own| own.bytes().contains(&offset))?;
        let start = self.start_with_comments(statement.bytes().start);
        let block = self.whole().all().into_iter().find(|own| own.node.kind() == "block");
        let indent = block.map(|block| {
            self.source.slice(block.bytes().start - block.node.start_position().column..block.bytes().start)
        });
        let indent = indent.filter(|indent| indent.trim().is_empty()).unwrap_or_else(|| "    ".to_owned());
        Some((start..start, format!("{}\n\n\n", definitions.trim_end().replace("    ", &indent))))
    }

    fn line_end(&self, offset: usize) -> usize {
        let rest = &self.source.text()[offset..];
        offset + rest.iter().position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or(rest.len())
    }

    /// The start of the comment lines right above `offset`, but for those that must stay first in the file.
    fn start_with_comments(&self, offset: usize) -> usize {
        let lines: Vec<&[u8]> = self.source.text()[..offset].split_inclusive(|byte| *byte == b'\n').collect();
        let comments: Vec<_> = lines.iter().rev().take_while(|line| line.starts_with(b"#")).collect();
        if comments.len() == lines.len() {
            offset
        } else {
            offset - comments.iter().map(|line| line.len()).sum::<usize>()
        }
    }

    /// The file without its type annotations, so that any version of Python reads it.
    pub fn unannotated(&self) -> Option<Vec<u8>> {
        let mut splices = Vec::new();
        for own in self.whole().all() {
            let Some(annotation) = own.field("return_type").or_else(|| own.field("type")) else { continue };
            let start = annotation.node.prev_named_sibling()?.end_byte();
            let default = own.field("value").map(|value| (start..value.bytes().start, "=".to_owned()));
            splices.push(default.unwrap_or((start..annotation.bytes().end, String::new())));
        }
        self.spliced(splices)
    }

    /// Taken as a library, what `wanted` needs of it: its import statements, and its other definitions.
    /// Of two definitions with one name, the later counts, and none where the user `has` its own.
    pub fn needed_for(&self, mut wanted: BTreeSet<String>, has: &dyn Fn(&str) -> bool) -> (Vec<String>, Vec<String>) {
        let mut chosen = Vec::new();
        let is_new = |chosen: &[usize], wanted: &BTreeSet<String>, index: usize| {
            let own = &self.source.definitions()[index];
            let is_latest = own.kind == DefinitionKind::Import
                || self.source.counterpart(own).is_some_and(|latest| latest.bytes == own.bytes && !has(&own.names[0]));
            own.owner.is_empty()
                && is_latest
                && !chosen.contains(&index)
                && own.names.iter().any(|name| wanted.contains(name))
        };
        let statement = |index: usize| {
            let start = self.source.definitions()[index].bytes.start;
            self.whole().parts().into_iter().find(|own| own.bytes().contains(&start))
        };
        while let Some(index) = (0..self.source.definitions().len()).find(|index| is_new(&chosen, &wanted, *index)) {
            chosen.push(index);
            wanted.extend(
                statement(index).filter(|own| !is_import(own.node)).into_iter().flat_map(Expression::variables),
            );
        }
        chosen.sort_unstable();
        let (imports, others): (Vec<_>, Vec<_>) =
            chosen.into_iter().filter_map(statement).partition(|own| is_import(own.node));
        let with_comments =
            |own: Expression<'_>| self.source.slice(self.start_with_comments(own.bytes().start)..own.bytes().end);
        (imports.into_iter().map(Expression::source).collect(), others.into_iter().map(with_comments).collect())
    }
}

impl Expression<'_> {
    /// The names in it that are no attributes, keywords or parts of an import.
    pub fn variables(self) -> BTreeSet<String> {
        let is_label = |name: &Self| {
            name.node.parent().map(|parent| name.with(parent)).is_some_and(|parent| match parent.node.kind() {
                "attribute" => parent.field("attribute").is_some_and(|own| own.node == name.node),
                "keyword_argument" => parent.field("name").is_some_and(|own| own.node == name.node),
                kind => kind == "dotted_name",
            })
        };
        self.all().into_iter().filter(|name| !is_label(name)).filter_map(Self::name).collect()
    }
}

impl Call<'_> {
    /// Adds an argument after the last, on a line of its own if that one has one.
    pub fn adding(&self, argument: &str) -> Splice {
        let Some(last) = self.arguments.last() else {
            let end = self.whole.bytes().end - 1;
            return (end..end, argument.to_owned());
        };
        let before = self.whole.text[..last.bytes.start].rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let gap = match before.trim_ascii() {
            [] => format!("\n{}", String::from_utf8_lossy(before)),
            _ => " ".to_owned(),
        };
        (last.bytes.end..last.bytes.end, format!(",{gap}{argument}"))
    }

    /// Removes the argument at these bytes, with its comma.
    pub fn dropping(&self, argument: &Range<usize>) -> Splice {
        let earlier = self.arguments.iter().rfind(|own| own.bytes.end <= argument.start);
        let bytes = match (earlier, self.arguments.get(1)) {
            (Some(earlier), _) => earlier.bytes.end..argument.end,
            (None, next) => argument.start..next.map_or(argument.end, |next| next.bytes.start),
        };
        (bytes, String::new())
    }
}

/// A string literal with this value.
pub fn quoted(value: &str) -> String {
    let mark = if value.contains('"') && !value.contains('\'') { '\'' } else { '"' };
    let spell = |letter: char| match letter {
        '\\' | '\n' | '\r' | '\t' => letter.escape_default().to_string(),
        _ if letter == mark => format!("\\{mark}"),
        _ if letter.is_control() || ('\u{fe00}'..='\u{ffff}').contains(&letter) => {
            format!("\\u{:04x}", u32::from(letter))
        }
        _ => letter.to_string(),
    };
    format!("{mark}{}{mark}", value.chars().map(spell).collect::<String>())
}
