//! A closer reading for repair rules: calls, the strings that they get, and stores under computed keys.

use std::ops::Range;

use tree_sitter::Node;

use super::abilities::Bindings;
use super::definitions::function;
use super::nodes::{
    arguments, field, is_function, line_of, parameters, parts, string_value, text_of, unwrapped, visit,
};
use crate::{Definition, Source};

const MOST_PIECES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// The code of a value that is put into the string.
    Value(String),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub bytes: Range<usize>,
    /// Where its value is written: there, or in the one declaration of the variable that it names.
    pub origin: Range<usize>,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// With imports resolved. A method of a value of unknown origin is `.name`.
    pub name: String,
    pub bytes: Range<usize>,
    pub callee: Range<usize>,
    pub line: u32,
    pub arguments: Vec<Argument>,
}

/// An assignment such as `target[key] = value`.
#[derive(Clone, Debug)]
pub struct Store {
    pub key: String,
    pub line: u32,
    /// The start of the first statement in its loop or function that looks that key up.
    pub first_use: usize,
}

fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

fn origin<'a>(argument: Node<'a>, text: &[u8]) -> Node<'a> {
    let (name, mut values) = (text_of(argument, text), Vec::new());
    if let Some(scope) = ancestors(argument).find(|own| is_function(*own)).filter(|_| argument.kind() == "identifier") {
        visit(scope, |node| {
            let is_named = |part| field(node, part).is_some_and(|own| text_of(own, text) == name);
            if (node.kind() == "variable_declarator" && is_named("name"))
                || (node.kind().contains("assignment") && is_named("left"))
            {
                values.push(field(node, "value"));
            }
            true
        });
    }
    if let [Some(only)] = values[..] { only } else { argument }
}

fn pieces(expression: Node<'_>, text: &[u8]) -> Vec<Piece> {
    let (mut found, mut pending) = (Vec::new(), vec![expression]);
    while let Some(node) = pending.pop() {
        let joins = field(node, "operator").is_some_and(|own| own.kind() == "+") && node.kind() == "binary_expression";
        let piece = match (string_value(node, text), node.kind()) {
            (Some(value), _) => Piece::Text(value),
            (_, "string_fragment") => Piece::Text(text_of(node, text).into_owned()),
            (_, "escape_sequence") => Piece::Text(super::nodes::unescaped(&text_of(node, text)[1..])),
            (_, "template_substitution") => Piece::Value(parts(node).iter().map(|own| text_of(*own, text)).collect()),
            (_, kind) if (joins || kind == "template_string") && pending.len() < MOST_PIECES => {
                pending.extend(parts(node).into_iter().rev());
                continue;
            }
            _ => Piece::Value(text_of(node, text).into_owned()),
        };
        match (found.last_mut(), piece) {
            (Some(Piece::Text(last)), Piece::Text(more)) => last.push_str(&more),
            (_, piece) => found.push(piece),
        }
    }
    found
}

pub fn calls(source: &Source) -> Vec<Call> {
    let (text, mut found) = (source.text(), Vec::new());
    let Some(root) = source.root() else { return found };
    let bindings = Bindings::of(root, text);
    visit(root, |node| {
        if let Some(callee) = field(node, "function").map(unwrapped) {
            let method = || Some(format!(".{}", text_of(field(callee, "property")?, text)));
            let argument = |own: Node<'_>| {
                let origin = origin(own, text);
                Argument { bytes: own.byte_range(), origin: origin.byte_range(), pieces: pieces(origin, text) }
            };
            found.push(Call {
                name: bindings.dotted(callee, text).or_else(method).unwrap_or_default(),
                bytes: node.byte_range(),
                callee: callee.byte_range(),
                line: line_of(node),
                arguments: arguments(node).into_iter().map(argument).collect(),
            });
        }
        true
    });
    found
}

pub fn stores(source: &Source) -> Vec<Store> {
    let (text, mut found) = (source.text(), Vec::new());
    let store = |node: Node<'_>| {
        let index = field(field(node, "left").filter(|_| node.kind().ends_with("assignment_expression"))?, "index")?;
        let key = text_of(index, text).into_owned();
        // A guard evaluates the key once more, so it must have no effect of its own.
        let is_computed = matches!(index.kind(), "identifier" | "subscript_expression") && !key.contains(['(', '+']);
        let is_body = |own: &Node<'_>| {
            own.kind() == "statement_block" && own.parent().is_some_and(|owner| field(owner, "body") == Some(*own))
        };
        let block = ancestors(node).find(is_body).filter(|_| is_computed)?;
        let first = parts(block).into_iter().find(|own| text_of(*own, text).contains(&format!("[{key}]")))?;
        let first =
            parts(block).into_iter().filter(|own| own.start_byte() <= node.start_byte()).fold(first, |first, own| {
                // The same name may have been the key of an earlier loop.
                let declares =
                    own.kind().ends_with("_declaration") && text_of(own, text).contains(&format!(" {key} ="));
                own.next_named_sibling()
                    .filter(|next| declares && next.start_byte() > first.start_byte())
                    .unwrap_or(first)
            });
        Some(Store { key, line: line_of(node), first_use: first.start_byte() })
    };
    source.root().into_iter().for_each(|root| {
        visit(root, |node| {
            found.extend(store(node));
            true
        })
    });
    found
}

pub fn parameters_of(source: &Source, definition: &Definition) -> Vec<String> {
    let own = source.root().and_then(|root| function(root, definition, source.text()));
    own.map(|own| parameters(own, source.text())).unwrap_or_default()
}
