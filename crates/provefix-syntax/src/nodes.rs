//! Small questions about nodes of any grammar.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use tree_sitter::Node;

pub fn text_of<'a>(node: Node<'_>, text: &'a [u8]) -> Cow<'a, str> {
    String::from_utf8_lossy(&text[node.byte_range()])
}

pub fn field<'a>(node: Node<'a>, name: &str) -> Option<Node<'a>> {
    node.child_by_field_name(name)
}

pub fn line_of(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

pub fn lines_of(node: Node<'_>) -> RangeInclusive<u32> {
    line_of(node)..=node.end_position().row as u32 + 1
}

/// The named children, without comments.
pub fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// Visits nodes in source order, and enters those for which `enter` says so. It uses no recursion.
pub fn visit<'a>(root: Node<'a>, mut enter: impl FnMut(Node<'a>) -> bool) {
    let mut cursor = root.walk();
    loop {
        if enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}
