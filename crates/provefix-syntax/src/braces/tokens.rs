use tree_sitter::Node;

use super::{Dialect, callee};
use crate::nodes::{line_of, text_of, visit};
use crate::{Token, TokenKind};

pub fn is_text(node: Node<'_>) -> bool {
    node.kind().ends_with("string_literal") || matches!(node.kind(), "char_literal" | "rune_literal")
}

/// A text that goes straight into an error or a log, or into the formatting of one.
pub fn is_message(dialect: &Dialect, node: Node<'_>, text: &[u8]) -> bool {
    let mut own = node;
    loop {
        let Some(parent) = own.parent() else { return false };
        match callee(parent, text).as_deref() {
            Some(name) if dialect.messengers.contains(&name) => return true,
            Some("format!" | "Sprintf" | "into" | "to_string" | "to_owned") => {}
            None if matches!(parent.kind(), "arguments" | "argument_list" | "field_expression") => {}
            _ => return false,
        }
        own = parent;
    }
}

pub fn tokens(dialect: &Dialect, root: Node<'_>, text: &[u8]) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    visit(root, |node| {
        let own = || text_of(node, text).into_owned();
        let (kind, value) = match node.kind() {
            kind if kind.ends_with("comment") => return false,
            _ if is_text(node) && is_message(dialect, node, text) => return false,
            _ if is_text(node) => (TokenKind::Text, value(&own())),
            _ if node.child_count() > 0 => return true,
            _ if own().trim().is_empty() => return false,
            "{" | "}" | ";" => (TokenKind::Structure, own()),
            "integer_literal" | "int_literal" | "float_literal" => (TokenKind::Number, own()),
            kind if kind.ends_with("identifier") => (TokenKind::Name, own()),
            _ => (TokenKind::Symbol, own()),
        };
        if kind != TokenKind::Text && matches!(&*value, ")" | "]" | "}") {
            tokens.pop_if(|last| last.key() == (TokenKind::Symbol, ","));
        }
        tokens.push(Token { kind, text: value, offset: node.start_byte(), line: line_of(node) });
        false
    });
    tokens
}

/// An escape that is not among the common ones stays as it is written.
fn value(literal: &str) -> String {
    let quoted = literal.trim_start_matches(['b', 'c', 'r']).trim_matches('#');
    let inside = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    let mut value = if literal.starts_with('b') { Token::BYTES.to_string() } else { String::new() };
    if literal.trim_start_matches(['b', 'c']).starts_with(['r', '`']) {
        return value + inside;
    }
    let mut letters = inside.chars();
    while let Some(letter) = letters.next() {
        match (letter, if letter == '\\' { letters.next() } else { None }) {
            (_, Some('n')) => value.push('\n'),
            (_, Some('r')) => value.push('\r'),
            (_, Some('t')) => value.push('\t'),
            (_, Some(own @ ('\\' | '"' | '\''))) | (own, None) => value.push(own),
            (_, Some(other)) => value.extend([letter, other]),
        }
    }
    value
}
