use tree_sitter::Node;

use super::nodes::{field, parts, visit};

const OPEN: &str = "_provefix_tap_(";
/// Expressions that can give a text, bytes, a path or a container of them, and that fit between brackets.
const TAPPED: [&str; 12] = [
    "identifier",
    "attribute",
    "subscript",
    "call",
    "string",
    "concatenated_string",
    "binary_operator",
    "conditional_expression",
    "parenthesized_expression",
    "list",
    "dictionary",
    "tuple",
];

pub fn tap(root: Node<'_>, text: &[u8]) -> Vec<u8> {
    let mut insertions = Vec::new();
    visit(root, |node| {
        for value in values(node).into_iter().filter(|value| TAPPED.contains(&value.kind())) {
            insertions.extend([(value.start_byte(), OPEN), (value.end_byte(), ")")]);
        }
        // Decorators run on import, when the tap is off, and `f"{x=}"` would show the tap.
        !matches!(node.kind(), "decorator" | "string")
    });
    insertions.sort();
    let (mut tapped, mut copied) = (Vec::new(), 0);
    for (offset, insertion) in insertions {
        tapped.extend([&text[copied..offset], insertion.as_bytes()].concat());
        copied = offset;
    }
    tapped.extend(&text[copied..]);
    tapped
}

/// The values that a node hands on: a call's arguments, or what is stored in an object.
fn values(node: Node<'_>) -> Vec<Node<'_>> {
    match node.kind() {
        "argument_list" => parts(node),
        "keyword_argument" => Vec::from_iter(field(node, "value")),
        "list_splat" | "dictionary_splat" => parts(node),
        "assignment" if field(node, "left").is_some_and(|left| matches!(left.kind(), "attribute" | "subscript")) => {
            Vec::from_iter(field(node, "right"))
        }
        _ => Vec::new(),
    }
}
