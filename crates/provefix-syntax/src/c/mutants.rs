//! Few faults, since each costs a build: a step left out, a decision forced, and a bound moved by one.

use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use super::statements::is_statement;
use crate::nodes::{field, line_of, lines_of, text_of, visit};
use crate::{Mutant, MutantKind};

const NEIGHBOURS: [(&str, &str); 8] =
    [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"), ("==", "!="), ("!=", "=="), ("+", "-"), ("-", "+")];

pub fn mutants(root: Node<'_>, text: &[u8], wanted: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
    let mut found = Vec::new();
    visit(root, |node| {
        let is_assertion =
            field(node, "function").is_some_and(|name| text_of(name, text).to_lowercase().contains("assert"));
        if !wanted(lines_of(node)) || is_assertion {
            return false;
        }
        let mut add = |kind, node: Node<'_>, replacement: &str, subject: Range<usize>| {
            let (bytes, replacement) = (node.byte_range(), replacement.to_owned());
            found.push(Mutant { kind, bytes, replacement, subject, line: line_of(node), switch: None });
        };
        let own = |node: Node<'_>| format!("({})", text_of(node, text));
        // Without its `return`, a function is undefined, and not just wrong.
        if is_statement(node) && node.kind() != "return_statement" && !node.has_error() {
            add(MutantKind::Statement, node, ";", node.start_byte()..node.start_byte() + 1);
        }
        let fields = ["condition", "left", "operator", "right"].map(|name| field(node, name));
        match (node.kind(), fields) {
            ("if_statement", [Some(condition), ..]) => {
                add(MutantKind::Condition, condition, "(1)", condition.byte_range())
            }
            ("conditional_expression", [Some(condition), ..]) => {
                add(MutantKind::Condition, condition, "0", condition.byte_range());
                add(MutantKind::Condition, condition, "1", condition.byte_range());
            }
            ("binary_expression", [_, Some(left), Some(operator), Some(right)]) => {
                if matches!(operator.kind(), "&&" | "||") {
                    add(MutantKind::Conjunct, node, &own(left), right.byte_range());
                    add(MutantKind::Conjunct, node, &own(right), left.byte_range());
                } else if let Some((_, other)) = NEIGHBOURS.iter().find(|pair| pair.0 == operator.kind()) {
                    add(MutantKind::Operator, operator, other, node.byte_range());
                }
            }
            _ => {}
        }
        true
    });
    found
}
