//! Definitions and statements.

use tree_sitter::Node;

use super::nodes::{
    asks_runtime, expression, field, imported, is_import, is_inert, is_message, line_of, lines_of, parts, text_of,
    visit,
};
use crate::{Definition, DefinitionKind, Statement};

pub fn definitions(root: Node<'_>, text: &[u8]) -> Vec<Definition> {
    let mut found = Vec::new();
    collect(root, "", text, &mut found);
    found
}

fn collect(block: Node<'_>, owner: &str, text: &[u8], found: &mut Vec<Definition>) {
    for statement in parts(block).into_iter().filter(|statement| !is_inert(*statement, text)) {
        let inner = field(statement, "definition").unwrap_or(statement);
        let named = |node: Option<Node<'_>>| Vec::from_iter(node.map(|name| text_of(name, text).into_owned()));
        let target =
            expression(inner).filter(|value| value.kind() == "assignment").and_then(|value| field(value, "left"));
        let (kind, names) = match inner.kind() {
            "function_definition" => (DefinitionKind::Function, named(field(inner, "name"))),
            "class_definition" => (DefinitionKind::Class, named(field(inner, "name"))),
            _ if is_import(inner) => {
                (DefinitionKind::Import, imported(inner, text).into_iter().map(|(name, _)| name).collect())
            }
            _ if target.is_some_and(|target| target.kind() == "identifier") => {
                (DefinitionKind::Assignment, named(target))
            }
            _ => (DefinitionKind::Other, Vec::new()),
        };
        let mut definition = Definition {
            kind,
            owner: owner.to_owned(),
            names,
            bytes: statement.byte_range(),
            lines: lines_of(statement),
        };
        let nested = match kind {
            DefinitionKind::Class => Vec::from_iter(field(inner, "body")),
            DefinitionKind::Other => blocks_with_definitions(inner),
            _ => Vec::new(),
        };
        let mut inner_owner = owner.to_owned();
        if let Some(heading_end) = nested.first().and_then(Node::prev_sibling) {
            definition.bytes.end = heading_end.end_byte();
            definition.lines = line_of(statement)..=line_of(heading_end);
            inner_owner.extend(definition.names.iter().map(|name| format!("{name}.")));
        }
        found.push(definition);
        for block in nested {
            collect(block, &inner_owner, text, found);
        }
    }
}

/// The blocks of an `if` or a `try` that defines functions, classes or imports.
fn blocks_with_definitions(statement: Node<'_>) -> Vec<Node<'_>> {
    let mut blocks = Vec::new();
    visit(statement, |node| {
        blocks.extend((node.kind() == "block").then_some(node));
        node.kind() != "block"
    });
    let defines = blocks
        .iter()
        .flat_map(|block| parts(*block))
        .any(|part| part.kind().ends_with("_definition") || is_import(part));
    if defines { blocks } else { Vec::new() }
}

pub fn statements(root: Node<'_>, text: &[u8]) -> Vec<Statement> {
    let mut found = Vec::new();
    visit(root, |block| {
        if matches!(block.kind(), "block" | "module") {
            let depends_on_runtime = depends_on_runtime(block, text);
            let mut branch =
                block.parent().and_then(|owner| field(owner, "condition")).map(|condition| condition.byte_range());
            for node in parts(block).into_iter().filter(|node| !is_inert(*node, text)) {
                let callee =
                    expression(node).filter(|value| value.kind() == "call").and_then(|call| field(call, "function"));
                let releases = |callee: Node<'_>| {
                    ["close", "dispose", "release"]
                        .iter()
                        .any(|name| text_of(callee, text).ends_with(&format!(".{name}")))
                };
                found.push(Statement {
                    only_releases: callee.is_some_and(releases)
                        && block.parent().is_some_and(|owner| owner.kind() == "finally_clause"),
                    bytes: node.byte_range(),
                    lines: lines_of(node),
                    only_refuses: only_refuses(node, text),
                    calls: callee
                        .map(|callee| text_of(field(callee, "attribute").unwrap_or(callee), text).into_owned()),
                    defines: defined_name(node).map(|name| text_of(name, text).into_owned()),
                    depends_on_runtime,
                    opens_branch_of: branch.take(),
                });
            }
        }
        true
    });
    found
}

fn defined_name(statement: Node<'_>) -> Option<Node<'_>> {
    let is_constant = |value: Node<'_>| matches!(value.kind(), "none" | "true" | "false" | "integer");
    let assignment = expression(statement).filter(|value| field(*value, "right").is_some_and(is_constant));
    let variable = assignment.and_then(|value| field(value, "left")).filter(|left| left.kind() == "identifier");
    variable.or_else(|| field(statement, "name").filter(|_| statement.kind() == "function_definition"))
}

fn depends_on_runtime(block: Node<'_>, text: &[u8]) -> bool {
    std::iter::successors(block.parent(), Node::parent).any(|owner| match owner.kind() {
        "if_statement" | "elif_clause" => {
            field(owner, "condition").is_some_and(|condition| asks_runtime(condition, text))
        }
        "try_statement" => parts(owner).iter().any(|clause| {
            clause.kind() == "except_clause"
                && clause.named_child(0).is_some_and(|caught| text_of(caught, text) == "ImportError")
        }),
        _ => false,
    })
}

/// Whether the statement raises or does nothing. It may work out local values on the way.
fn only_refuses(statement: Node<'_>, text: &[u8]) -> bool {
    let (mut raises, mut does_more) = (false, false);
    visit(statement, |node| {
        let is_local =
            expression(node).and_then(|value| field(value, "left")).is_some_and(|left| left.kind() == "identifier");
        match node.kind() {
            "raise_statement" => {
                raises = true;
                let error = node.named_child(0).and_then(|error| Some((field(error, "arguments")?, error)));
                does_more |= error.is_some_and(|(arguments, error)| !is_message(arguments, error, text));
            }
            "assert_statement" => raises = true,
            "call" => {
                does_more |= field(node, "function")
                    .is_some_and(|callee| changes_state(&text_of(field(callee, "attribute").unwrap_or(callee), text)))
            }
            "if_statement" | "for_statement" => {}
            "expression_statement" if is_local => does_more |= node == statement || outlives(node, statement, text),
            kind if kind.ends_with("_statement") => does_more |= !is_inert(node, text),
            _ => {}
        }
        !does_more
    });
    raises && !does_more
}

fn changes_state(function: &str) -> bool {
    let verbs = [
        "update", "append", "extend", "insert", "add", "pop", "remove", "clear", "write", "unlink", "set", "del",
        "send", "rm",
    ];
    function != "set" && !function.starts_with("addr") && verbs.iter().any(|verb| function.starts_with(verb))
}

/// Whether the variable that `assignment` sets is also named outside `statement`, in the same block.
fn outlives(assignment: Node<'_>, statement: Node<'_>, text: &[u8]) -> bool {
    let name = expression(assignment).and_then(|value| field(value, "left")).map(|left| text_of(left, text));
    let mut named = false;
    if let Some(block) = statement.parent().filter(|_| statement.kind() != "function_definition") {
        visit(block, |node| {
            named |= node.kind() == "identifier" && Some(text_of(node, text)) == name;
            node != statement
        });
    }
    named
}
