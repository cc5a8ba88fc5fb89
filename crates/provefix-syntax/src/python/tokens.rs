//! A file's meaning as tokens, the same for spellings that cannot differ in effect.

use tree_sitter::Node;

use super::nodes::{field, is_inert, is_message, leaves_block, parts, string_value, text_of};
use crate::{Token, TokenKind};

enum Work<'a> {
    Node(Node<'a>),
    /// A structure token at the end of a node.
    Close(Node<'a>, &'static str),
    /// A block that needs no braces, since it is all that is left after a branch that never returns here.
    Unbraced(Node<'a>),
}

pub fn tokens(root: Node<'_>, text: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut pending = vec![Work::Unbraced(root)];
    while let Some(work) = pending.pop() {
        let mut next = Vec::new();
        match work {
            Work::Close(node, mark) => {
                let last = tokens.last().map_or((node.start_byte(), 1), |last: &Token| (last.offset, last.line));
                tokens.push(Token { kind: TokenKind::Structure, text: mark.to_owned(), offset: last.0, line: last.1 });
            }
            Work::Unbraced(block) => next.extend(parts(block).into_iter().map(Work::Node)),
            Work::Node(node) if is_inert(node, text) => {}
            Work::Node(node) => match leaf(node, text) {
                Some((kind, text)) => {
                    tokens.push(Token { kind, text, offset: node.start_byte(), line: super::nodes::line_of(node) });
                }
                None => next = expand(node, text),
            },
        }
        pending.extend(next.into_iter().rev());
    }
    tokens
}

fn leaf(node: Node<'_>, text: &[u8]) -> Option<(TokenKind, String)> {
    let kind = match node.kind() {
        "string" => return string_value(node, text).map(|value| (TokenKind::Text, bytes_mark(node, text) + &value)),
        "elif" if follows_exits(node.parent()?) => return Some((TokenKind::Symbol, "if".to_owned())),
        "string_content" => TokenKind::Text,
        "identifier" => TokenKind::Name,
        "integer" | "float" => TokenKind::Number,
        _ if node.child_count() == 0 => TokenKind::Symbol,
        _ => return None,
    };
    Some((kind, text_of(node, text).into_owned()))
}

fn bytes_mark(string: Node<'_>, text: &[u8]) -> String {
    let is_bytes = string.child(0).is_some_and(|start| text_of(start, text).contains(['b', 'B']));
    if is_bytes { Token::BYTES.to_string() } else { String::new() }
}

fn expand<'a>(node: Node<'a>, text: &[u8]) -> Vec<Work<'a>> {
    if node.kind() == "block" {
        return vec![Work::Close(node, "{"), Work::Unbraced(node), Work::Close(node, "}")];
    }
    if let Some(body) = field(node, "body").filter(|_| node.kind() == "else_clause" && follows_exits(node)) {
        return vec![Work::Unbraced(body)];
    }
    let children: Vec<Node<'_>> = node.children(&mut node.walk()).filter(|child| !child.is_extra()).collect();
    let is_idle = |index: usize, child: Node<'_>| {
        let next = children.get(index + 1).map(Node::kind);
        let trailing_comma = matches!(next, Some(")" | "]" | "}")) && !matches!(node.kind(), "tuple" | "subscript");
        (child.kind() == "," && trailing_comma)
            || (child.kind() == ":" && next == Some("type"))
            || is_message(child, node, text)
    };
    let kept = children.iter().enumerate().filter(|(index, child)| !is_idle(*index, **child));
    let mut work: Vec<Work<'_>> = kept.map(|(_, child)| Work::Node(*child)).collect();
    if node.kind().ends_with("_statement") && !children.iter().any(|child| child.kind() == "block") {
        work.push(Work::Close(node, ";"));
    }
    work
}

/// Whether every earlier branch of the same `if` leaves the block, so that `else` adds nothing.
fn follows_exits(clause: Node<'_>) -> bool {
    clause.parent().filter(|parent| parent.kind() == "if_statement").is_some_and(|statement| {
        let earlier = parts(statement).into_iter().take_while(|part| *part != clause).skip(1);
        earlier.map(|part| field(part, "consequence").unwrap_or(part)).all(leaves_block)
    })
}
