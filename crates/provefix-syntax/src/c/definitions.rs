//! Functions, classes, declarations and macros, found by their brackets.

use super::lexer::{Lexed, lex, nesting, symbol};
use crate::{Definition, DefinitionKind, Token, TokenKind};

/// They take brackets in a heading, and name no function.
const NOT_FUNCTIONS: [&str; 9] =
    ["__attribute__", "__declspec", "decltype", "alignas", "noexcept", "throw", "sizeof", "void", "int"];

pub fn definitions(text: &[u8]) -> Vec<Definition> {
    let lexed = lex(text);
    let tokens = lexed.visible();
    let (mut found, mut owners) = (Vec::new(), Vec::<String>::new());
    let (mut start, mut index) = (0, 0);
    while index < tokens.len() {
        let heading = &tokens[start..index];
        let mut add = |kind, (owner, name): (String, Option<String>), last: &Token| {
            let (owner, first) = (owners.concat() + &owner, tokens[start]);
            let (bytes, lines) = (first.offset..last.offset + 1, first.line..=last.line);
            found.push(Definition { kind, owner, names: Vec::from_iter(name), bytes, lines });
        };
        let mut ends = true;
        match symbol(tokens[index]) {
            "{" => match opened_by(heading) {
                Opened::Function(name) => {
                    index = closing(&tokens, index);
                    add(DefinitionKind::Function, name, tokens[index]);
                }
                Opened::Class(name) => {
                    add(DefinitionKind::Class, (String::new(), Some(name.clone())), tokens[index]);
                    owners.push(name + ".");
                }
                Opened::Namespace => owners.push(String::new()),
                Opened::Value => (index, ends) = (closing(&tokens, index), false),
            },
            "(" | "[" => (index, ends) = (closing(&tokens, index), false),
            "}" => drop(owners.pop()),
            ";" if heading.is_empty() => {}
            ";" if declares_parameters(&tokens[start..], index - start) => ends = false,
            ";" => match function_name(heading).filter(|_| position(heading, "=").is_none()) {
                Some(name) => add(DefinitionKind::Import, name, tokens[index]),
                None => add(DefinitionKind::Assignment, (String::new(), variable_name(heading)), tokens[index]),
            },
            ":" => ends = heading.last().is_some_and(|last| ["public", "private", "protected"].contains(&&*last.text)),
            // A macro on a line of its own, with a gap below it, is no part of what follows.
            _ => {
                ends =
                    heading.is_empty() && tokens.get(index + 1).is_some_and(|next| next.line > tokens[index].line + 1)
            }
        }
        index += 1;
        start = if ends { index } else { start };
    }
    let macros = directives(&lexed, text, &found);
    found.extend(macros);
    found.sort_by_key(|definition| definition.bytes.start);
    found
}

fn directives(lexed: &Lexed, text: &[u8], others: &[Definition]) -> Vec<Definition> {
    let is_outside = |offset: usize| {
        let before = others.partition_point(|other| other.bytes.start < offset);
        others[..before].last().is_none_or(|other| other.bytes.end <= offset)
    };
    let outside = lexed.directives.iter().filter(|(bytes, _)| is_outside(bytes.start));
    let definition = outside.map(|(bytes, tokens)| {
        let own = &lexed.tokens[tokens.clone()];
        let (kind, name) = match lexed.keyword(tokens) {
            "define" => (DefinitionKind::Assignment, own.get(2).map(|name| name.text.clone())),
            "include" => (DefinitionKind::Import, None),
            _ => (DefinitionKind::Other, None),
        };
        let last = own[0].line + text[bytes.clone()].iter().filter(|byte| **byte == b'\n').count() as u32;
        let (names, lines) = (Vec::from_iter(name), own[0].line..=last);
        Definition { kind, owner: String::new(), names, bytes: bytes.clone(), lines }
    });
    definition.collect()
}

enum Opened {
    Function((String, Option<String>)),
    Class(String),
    Namespace,
    /// An initialiser, or the members of an enumeration or of a type without a name.
    Value,
}

fn opened_by(heading: &[&Token]) -> Opened {
    let is_word = |token: &Token, words: &[&str]| token.kind == TokenKind::Name && words.contains(&&*token.text);
    let outer = outermost(heading);
    let last = outer.last().map(|index| heading[*index]);
    let keyword = outer.iter().copied().rfind(|index| is_word(heading[*index], &["class", "struct", "union", "enum"]));
    let last_bracket = outer.iter().copied().rfind(|index| symbol(heading[*index]) == "(");
    let initialises_member =
        position(heading, ":").zip(position(heading, "(")).is_some_and(|(colon, open)| open < colon)
            && last.is_some_and(|last| last.kind == TokenKind::Name);
    if heading.iter().any(|token| is_word(token, &["namespace"]))
        || last.is_some_and(|last| last.kind == TokenKind::Text)
    {
        Opened::Namespace
    } else if position(heading, "=").is_some() || initialises_member {
        Opened::Value
    } else if let Some(keyword) = keyword.filter(|keyword| last_bracket.is_none_or(|bracket| bracket < *keyword)) {
        let end = position(heading, ":").filter(|colon| *colon > keyword).unwrap_or(heading.len());
        let mut names = outer.iter().filter(|index| (keyword + 1..end).contains(index)).map(|index| heading[*index]);
        let name = names.rfind(|token| token.kind == TokenKind::Name && token.text != "final");
        let is_enumeration = heading.iter().any(|token| is_word(token, &["enum"]));
        name.filter(|_| !is_enumeration).map_or(Opened::Value, |name| Opened::Class(name.text.clone()))
    } else {
        function_name(heading).map_or(Opened::Value, Opened::Function)
    }
}

/// The class that the heading names, with a closing dot, and the function.
fn function_name(heading: &[&Token]) -> Option<(String, Option<String>)> {
    let end = position(heading, ":").into_iter().chain(position(heading, ";")).min().unwrap_or(heading.len());
    let spell = |tokens: &[&Token]| tokens.iter().map(|token| token.text.as_str()).collect::<String>();
    if let Some(start) = heading[..end].iter().position(|token| token.key() == (TokenKind::Name, "operator")) {
        let length = heading[start..].iter().skip(2).position(|token| symbol(token) == "(")? + 2;
        return Some((String::new(), Some(spell(&heading[start..start + length]))));
    }
    let is_called = |index: &usize| {
        let token = heading[*index];
        *index < end
            && token.kind == TokenKind::Name
            && !NOT_FUNCTIONS.contains(&&*token.text)
            && heading.get(index + 1).is_some_and(|next| symbol(next) == "(")
    };
    let called: Vec<usize> = outermost(heading).into_iter().filter(is_called).collect();
    let is_lower = |index: &&usize| heading[**index].text.contains(|letter: char| letter.is_ascii_lowercase());
    let index = *called.iter().rfind(is_lower).or(called.last())?;
    // A macro that stands for the whole heading, as in `TEST(Suite, case)`, is told from others by its arguments.
    if index == 0 && !is_lower(&&index) {
        return Some((String::new(), Some(spell(&heading[..=closing(heading, 1)]))));
    }
    let start = if index > 0 && symbol(heading[index - 1]) == "~" { index - 1 } else { index };
    let owner = match heading[..start] {
        [.., class, colons] if symbol(colons) == "::" && class.kind == TokenKind::Name => format!("{}.", class.text),
        _ => String::new(),
    };
    Some((owner, Some(spell(&heading[start..=index]))))
}

fn variable_name(heading: &[&Token]) -> Option<String> {
    let end = position(heading, "=").unwrap_or(heading.len());
    let mut outer = outermost(&heading[..end]).into_iter().map(|index| heading[index]);
    outer.rfind(|token| token.kind == TokenKind::Name).map(|name| name.text.clone())
}

/// Whether the semicolon at `end` closes a parameter's declaration, as in `f(a, b) int a; int b; {`.
fn declares_parameters(tokens: &[&Token], end: usize) -> bool {
    let lists = outermost(&tokens[..end]).into_iter().filter(|open| symbol(tokens[*open]) == "(");
    lists.into_iter().any(|open| {
        let close = closing(tokens, open).min(end);
        let parameters = &tokens[open + 1..close.max(open + 1)];
        let is_bare = parameters.iter().enumerate().all(|(index, token)| match index % 2 {
            0 => token.kind == TokenKind::Name,
            _ => symbol(token) == ",",
        });
        let is_parameter = |token: &&Token| parameters.iter().step_by(2).any(|name| name.key() == token.key());
        let last = tokens[close..end].rsplit(|token| symbol(token) == ";").next().unwrap_or_default();
        is_bare && last.iter().any(is_parameter)
    })
}

/// The places of the tokens that are in no brackets, and of the brackets that open there. A template's count too.
fn outermost(tokens: &[&Token]) -> Vec<usize> {
    let (mut places, mut index, mut angles) = (Vec::new(), 0, 0);
    while index < tokens.len() {
        let follows_operator = tokens[index.saturating_sub(2)..index].iter().any(|token| token.text == "operator");
        match symbol(tokens[index]) {
            "<" | ">" | "=" if follows_operator => {}
            "<" => angles += 1,
            ">" => angles = (angles - 1).max(0),
            _ if angles == 0 => places.push(index),
            _ => {}
        }
        index = if nesting(tokens[index]) > 0 { closing(tokens, index) + 1 } else { index + 1 };
    }
    places
}

fn position(heading: &[&Token], wanted: &str) -> Option<usize> {
    outermost(heading).into_iter().find(|index| symbol(heading[*index]) == wanted)
}

/// The place of the bracket that closes the one at `open`, or of the last token.
fn closing(tokens: &[&Token], open: usize) -> usize {
    let mut depth = 0;
    let length = tokens[open..].iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    });
    length.map_or(tokens.len() - 1, |length| open + length)
}
