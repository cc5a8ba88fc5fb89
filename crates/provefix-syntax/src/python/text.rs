//! A string that is put together from fixed text and values: by an f-string, `+`, `%` or `format`.

use std::ops::Range;

use super::{Expression, Module};

#[derive(Clone)]
pub struct Text<'a> {
    pub whole: Expression<'a>,
    pub units: Vec<Unit<'a>>,
}

#[derive(Clone)]
pub enum Unit<'a> {
    /// One character of fixed text, and how the source spells it.
    Letter(char, Range<usize>),
    Value(Expression<'a>, Conversion),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// It is added as it is, so it is a string.
    None,
    /// It may be of any type, and is turned into a string.
    Text,
    /// It is formatted as a number, or by `repr`.
    Other,
}

impl<'a> Unit<'a> {
    pub fn letter(&self) -> Option<char> {
        if let Self::Letter(letter, _) = self { Some(*letter) } else { None }
    }

    pub fn value(&self) -> Option<Expression<'a>> {
        if let Self::Value(value, _) = self { Some(*value) } else { None }
    }
}

impl Text<'_> {
    /// Stands for a value in [`Self::outline`].
    pub const HOLE: char = '\u{fffc}';

    pub fn outline(units: &[Unit<'_>]) -> String {
        units.iter().map(|unit| unit.letter().unwrap_or(Self::HOLE)).collect()
    }

    /// For each unit, the index of the quotation mark that opened the quotation which it is in or closes.
    pub fn quotations(&self, marks: &str) -> Vec<Option<usize>> {
        let mut open: Option<usize> = None;
        let step = |(index, unit): (usize, &Unit<'_>)| match open {
            Some(start) if self.units[start].letter() == unit.letter() => open.take(),
            None if unit.letter().is_some_and(|letter| marks.contains(letter)) => open.replace(index),
            _ => open,
        };
        self.units.iter().enumerate().map(step).collect()
    }
}

impl<'a> Module<'a> {
    pub fn text(&self, whole: Expression<'a>) -> Option<Text<'a>> {
        self.units(whole).map(|units| Text { whole, units })
    }

    fn units(&self, whole: Expression<'a>) -> Option<Vec<Unit<'a>>> {
        match (whole.node.kind(), whole.parts().as_slice()) {
            ("string", pieces) => Some(string(pieces)),
            ("concatenated_string" | "parenthesized_expression", pieces) => {
                Some(pieces.iter().map(|piece| self.units(*piece)).collect::<Option<Vec<_>>>()?.concat())
            }
            ("binary_operator", [left, right]) => match whole.field("operator")?.node.kind() {
                "+" => Some(
                    [left, right]
                        .map(|side| self.units(*side).unwrap_or_else(|| vec![Unit::Value(*side, Conversion::None)]))
                        .concat(),
                ),
                "%" => percent(&self.template(*left)?, *right),
                _ => None,
            },
            ("call", _) => {
                let call = whole.as_call().filter(|call| call.name() == "format")?;
                let look_up = |position, name: &str| Some(call.argument(position, Some(name))?.value);
                braces(&self.template(call.receiver?)?, look_up)
            }
            _ => None,
        }
    }

    /// A format string, which may be kept in a variable.
    fn template(&self, written: Expression<'a>) -> Option<Vec<Unit<'a>>> {
        match self.assignments(written).as_slice() {
            [only] if only.is_constant() => self.units(*only),
            _ => self.units(written),
        }
    }
}

fn string<'a>(pieces: &[Expression<'a>]) -> Vec<Unit<'a>> {
    let prefix = pieces.first().map(|start| start.source().to_lowercase()).unwrap_or_default();
    let mut units = Vec::new();
    for piece in pieces {
        if let Some(value) = piece.field("expression") {
            let is_plain = piece.parts()[1..].iter().all(|option| option.source() == "!s");
            units.push(Unit::Value(value, if is_plain { Conversion::Text } else { Conversion::Other }));
        } else if piece.node.kind() == "string_content" {
            let (content, start) = (piece.source(), piece.bytes().start);
            let mut letters = content.char_indices().peekable();
            while let Some((offset, first)) = letters.next() {
                let is_pair = |(_, next): &(usize, char)| match first {
                    '\\' => !prefix.contains('r') && "nt\\'\"".contains(*next),
                    '{' | '}' => prefix.contains('f'),
                    _ => false,
                };
                let letter = match letters.next_if(is_pair) {
                    Some((_, 'n')) => '\n',
                    Some((_, 't')) => '\t',
                    second => second.map_or(first, |(_, second)| second),
                };
                let end = letters.peek().map_or(content.len(), |(next, _)| *next);
                units.push(Unit::Letter(letter, start + offset..start + end));
            }
        }
    }
    units
}

fn percent<'a>(template: &[Unit<'a>], values: Expression<'a>) -> Option<Vec<Unit<'a>>> {
    let mut listed = if values.node.kind() == "tuple" { values.parts() } else { vec![values] }.into_iter();
    let (mut units, mut rest) = (Vec::new(), template);
    while let Some((first, after)) = rest.split_first() {
        rest = after;
        if first.letter() != Some('%') {
            units.push(first.clone());
            continue;
        }
        let outline: Vec<char> = Text::outline(after).chars().collect();
        let key_end =
            if outline.first() == Some(&'(') { outline.iter().position(|letter| *letter == ')')? } else { 0 };
        let end = key_end + outline[key_end..].iter().position(|letter| letter.is_alphabetic() || *letter == '%')?;
        rest = &after[end + 1..];
        let conversion = if outline[end] == 's' { Conversion::Text } else { Conversion::Other };
        units.push(match outline[end] {
            '%' => first.clone(),
            _ if key_end == 0 => Unit::Value(listed.next()?, conversion),
            _ => {
                let key = Some(String::from_iter(&outline[1..key_end]));
                let pair =
                    values.parts().into_iter().find(|pair| pair.field("key").and_then(Expression::literal) == key);
                Unit::Value(pair?.field("value")?, conversion)
            }
        });
    }
    Some(units)
}

fn braces<'a>(
    template: &[Unit<'a>],
    look_up: impl Fn(Option<usize>, &str) -> Option<Expression<'a>>,
) -> Option<Vec<Unit<'a>>> {
    let (mut units, mut rest, mut counted) = (Vec::new(), template, 0..);
    while let Some((first, after)) = rest.split_first() {
        let is_doubled = matches!(first.letter(), Some('{' | '}')) && after.first()?.letter() == first.letter();
        if is_doubled || first.letter() != Some('{') {
            units.push(first.clone());
            rest = &after[usize::from(is_doubled)..];
            continue;
        }
        let end = after.iter().position(|unit| unit.letter() == Some('}'))?;
        let field = Text::outline(&after[..end]);
        let (name, options) = field.split_at(field.find([':', '!']).unwrap_or(field.len()));
        let position = if name.is_empty() { counted.next() } else { name.parse().ok() };
        let conversion = if matches!(options, "" | "!s") { Conversion::Text } else { Conversion::Other };
        units.push(Unit::Value(look_up(position, name)?, conversion));
        rest = &after[end + 1..];
    }
    Some(units)
}
