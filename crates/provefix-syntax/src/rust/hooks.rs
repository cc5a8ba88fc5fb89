//! The runner's crate `provefix_tap` defines what these call.

use tree_sitter::Node;

use super::is_statement;
use super::items::with_attributes;
use crate::braces::{IsOwn, arguments, callee};
use crate::nodes::{field, line_of, parts, text_of, visit};
use crate::{Hook, HookKind};

/// Calls that make a literal into the value which the project then gets.
const CONVERSIONS: [&str; 10] =
    ["new", "from", "parse", "from_str", "from_slice", "as_bytes", "to_string", "to_owned", "to_vec", "into"];
/// Their type comes from the call, or they cannot be moved.
const UNTAPPED: [&str; 6] =
    ["closure_expression", "range_expression", "attribute_item", "boolean_literal", "scoped_identifier", "self"];

/// Code that the compiler evaluates can call nothing of the runner's.
fn is_constant(node: Node<'_>, text: &[u8]) -> bool {
    let is_marked = |part: &Node<'_>| part.kind() == "function_modifiers" && text_of(*part, text).contains("const");
    matches!(node.kind(), "const_item" | "static_item" | "const_block" | "array_type" | "type_arguments" | "enum_item")
        || (node.kind() == "function_item" && parts(node).iter().any(is_marked))
}

pub fn source_hooks(root: Node<'_>, text: &[u8], path: &str) -> Vec<Hook> {
    let hit = |letter: char, line: u32| format!("provefix_tap::hit({:?}); ", format!("{letter} {line} {path}\n"));
    let mut hooks = Vec::new();
    visit(root, |node| {
        if is_constant(node, text) {
            return false;
        } else if let Some(body) = field(node, "body").filter(|_| node.kind() == "function_item") {
            hooks.push(Hook::opening(HookKind::Function, body, hit('F', line_of(with_attributes(node)))));
        } else if is_statement(node) && node.kind() != "empty_statement" {
            hooks.push(Hook::before(HookKind::Line, with_attributes(node), hit('L', line_of(node))));
        }
        true
    });
    hooks
}

pub fn test_hooks(root: Node<'_>, text: &[u8], is_own: &IsOwn<'_>) -> Vec<Hook> {
    let mut hooks = Vec::new();
    let has_allocator = text_of(root, text).contains("GlobalAlloc");
    let input = |value: Node<'_>| Hook::around(HookKind::Input, value, "provefix_tap::input!(".to_owned());
    visit(root, |node| {
        let name = callee(node, text).unwrap_or_default();
        let receiver = field(node, "function")
            .map(|own| field(own, "function").unwrap_or(own))
            .and_then(|own| field(own, "value"));
        let is_literal = |value: &Node<'_>| value.kind().ends_with("string_literal");
        if is_own(&name) {
            hooks.push(Hook::around(HookKind::Call, node, format!("provefix_tap::call!({name:?}, ")));
            let is_tapped = |value: &Node<'_>| {
                let is_inferred =
                    callee(*value, text).is_some_and(|own| ["into", "default", "collect"].contains(&&*own));
                !UNTAPPED.contains(&value.kind()) && !text_of(*value, text).starts_with("&mut ") && !is_inferred
            };
            hooks.extend(receiver.filter(is_literal).into_iter().chain(arguments(node)).filter(is_tapped).map(input));
        } else if CONVERSIONS.contains(&&*name) {
            hooks.extend(receiver.into_iter().chain(arguments(node)).filter(is_literal).map(input));
        }
        // An allocator would be entered again by the tap's own notes.
        let is_allocator =
            has_allocator && field(node, "parameters").is_some_and(|own| text_of(own, text).contains("Layout"));
        !is_constant(node, text) && !is_allocator
    });
    hooks
}
