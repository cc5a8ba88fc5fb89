use tree_sitter::Node;

use super::nodes::{
    arguments, asks_runtime, callee, field, is_function, is_inert, is_statement, last_name, lines_of, parts, text_of,
    unwrapped, visit,
};
use crate::Statement;

const CHANGING: [&str; 12] =
    ["push", "pop", "shift", "unshift", "splice", "set", "add", "assign", "define", "write", "unlink", "send"];

pub fn statements(root: Node<'_>, text: &[u8]) -> Vec<Statement> {
    let mut found = Vec::new();
    visit(root, |node| {
        let is_member = node.kind() == "method_definition" || node.kind().ends_with("field_definition");
        if (is_statement(node) || is_member) && !is_inert(node, text) {
            let around = || std::iter::successors(node.parent(), Node::parent);
            let conditions = || around().filter_map(|owner| field(owner, "condition"));
            let branch = node.parent().filter(|block| block.kind() == "statement_block" && parts(*block)[0] == node);
            let calls = callee(unwrapped(node), text).map(|name| last_name(&name).to_owned());
            found.push(Statement {
                bytes: node.byte_range(),
                lines: lines_of(node),
                only_refuses: only_refuses(node, text),
                only_releases: calls.as_ref().is_some_and(|name| name.starts_with("close") || name == "release")
                    && around().any(|owner| owner.kind() == "finally_clause"),
                calls,
                defines: field(node, "name").filter(|_| is_function(node)).map(|name| text_of(name, text).into_owned()),
                depends_on_runtime: conditions().any(|condition| asks_runtime(condition, text)),
                opens_branch_of: branch
                    .unwrap_or(node)
                    .parent()
                    .and_then(|owner| Some(field(owner, "condition")?.byte_range())),
            });
        }
        true
    });
    found
}

/// Whether it hands an error to a callback, or rejects with one.
fn passes_error(statement: Node<'_>, text: &[u8]) -> bool {
    let call = parts(statement).first().copied().map(unwrapped);
    let given = call.map(arguments).unwrap_or_default();
    matches!(given[..], [only] if callee(only, text).is_some_and(|name| name.ends_with("Error")))
}

/// Whether the statement throws or does nothing. It may work out local values on the way.
fn only_refuses(statement: Node<'_>, text: &[u8]) -> bool {
    let (mut refuses, mut does_more) = (false, false);
    visit(statement, |node| {
        match node.kind() {
            "throw_statement" => refuses = true,
            "return_statement" if passes_error(node, text) => refuses = true,
            "call_expression" => {
                does_more |= callee(node, text)
                    .is_some_and(|name| CHANGING.iter().any(|verb| last_name(&name).starts_with(verb)))
            }
            "assignment_expression" | "augmented_assignment_expression" | "delete" => does_more = true,
            "lexical_declaration" | "variable_declaration" => does_more |= node == statement,
            "if_statement" | "for_statement" | "for_in_statement" => {}
            kind if kind.ends_with("_statement") => does_more |= !is_inert(node, text),
            _ => {}
        }
        !does_more
    });
    refuses && !does_more
}
