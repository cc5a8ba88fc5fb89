//! A file's meaning as tokens, the same whatever its quotes, semicolons and closing commas.

use tree_sitter::Node;

use super::nodes::{is_inert, is_statement, line_of, string_value, text_of, visit};
use crate::{Token, TokenKind};

pub fn tokens(root: Node<'_>, text: &[u8]) -> Vec<Token> {
    let (mut tokens, mut statement_ends) = (Vec::<Token>::new(), Vec::new());
    let close = |tokens: &mut Vec<Token>, ends: &mut Vec<usize>, offset: usize| {
        while ends.pop_if(|end| *end <= offset).is_some() {
            let last = tokens.last().filter(|last| last.kind != TokenKind::Structure).cloned();
            tokens.extend(last.map(|last| Token { kind: TokenKind::Structure, text: ";".to_owned(), ..last }));
        }
    };
    visit(root, |node| {
        close(&mut tokens, &mut statement_ends, node.start_byte());
        if is_inert(node, text) || node.kind() == ";" || node.byte_range().is_empty() {
            return false;
        }
        statement_ends.extend(is_statement(node).then(|| node.end_byte()));
        let value = string_value(node, text);
        let is_of_block = || node.parent().is_some_and(|own| matches!(own.kind(), "statement_block" | "class_body"));
        let kind = match node.kind() {
            _ if value.is_some() => TokenKind::Text,
            _ if node.child_count() > 0 => return true,
            "string_fragment" | "regex_pattern" => TokenKind::Text,
            "number" => TokenKind::Number,
            "{" | "}" if is_of_block() => TokenKind::Structure,
            "," if node.next_sibling().is_some_and(|next| matches!(next.kind(), ")" | "]" | "}")) => return false,
            kind if kind.contains("identifier") => TokenKind::Name,
            _ => TokenKind::Symbol,
        };
        let text = value.unwrap_or_else(|| text_of(node, text).into_owned());
        tokens.push(Token { kind, text, offset: node.start_byte(), line: line_of(node) });
        false
    });
    close(&mut tokens, &mut statement_ends, usize::MAX);
    tokens
}
