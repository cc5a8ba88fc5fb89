use tree_sitter::Node;

use crate::Statement;
use crate::nodes::{field, lines_of, parts, text_of, visit};

const EXITS: [&str; 4] = ["return_statement", "goto_statement", "break_statement", "throw_statement"];

pub fn is_statement(node: Node<'_>) -> bool {
    let holds_others = matches!(node.kind(), "compound_statement" | "case_statement" | "labeled_statement");
    node.kind().ends_with("_statement") && !holds_others
}

pub fn statements(root: Node<'_>, text: &[u8]) -> Vec<Statement> {
    let mut found = Vec::new();
    visit(root, |node| {
        if is_statement(node) || node.kind() == "declaration" {
            let call = node.named_child(0).filter(|_| node.kind() == "expression_statement");
            let calls = call.and_then(|call| field(call, "function")).map(|name| text_of(name, text).into_owned());
            let is_named = |word: &str| calls.as_ref().is_some_and(|name| name.to_lowercase().contains(word));
            found.push(Statement {
                bytes: node.byte_range(),
                lines: lines_of(node),
                only_refuses: is_guard(node) || is_named("assert"),
                only_releases: is_named("free") || is_named("close"),
                calls,
                defines: None,
                depends_on_runtime: false,
                opens_branch_of: None,
            });
        }
        true
    });
    found
}

/// An `if` without an `else` whose branch leaves, after whatever clean-up.
fn is_guard(statement: Node<'_>) -> bool {
    let last = field(statement, "consequence").and_then(|branch| match branch.kind() {
        "compound_statement" => parts(branch).pop(),
        _ => Some(branch),
    });
    field(statement, "alternative").is_none() && last.is_some_and(|last| EXITS.contains(&last.kind()))
}
