//! Small faults. Each keeps the code that it disables, since a name that goes unused may not compile.

use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use super::tokens::is_message;
use super::{Dialect, arguments, callee, expression_of};
use crate::nodes::{field, line_of, lines_of, text_of, visit};
use crate::{Mutant, MutantKind, Switch};

const OPPOSITES: [(&str, &str); 10] = [
    ("==", "!="),
    ("!=", "=="),
    ("<", ">="),
    (">=", "<"),
    (">", "<="),
    ("<=", ">"),
    ("+", "-"),
    ("-", "+"),
    ("+=", "-="),
    ("-=", "+="),
];
/// Each gives a value like the one that it is called on.
const ADJUSTING_METHODS: [&str; 8] =
    ["min", "max", "clamp", "trim", "replace", "saturating_add", "saturating_sub", "to_lowercase"];
/// Each gives a value like its first argument.
const ADJUSTING_FUNCTIONS: [&str; 9] =
    ["Clean", "Base", "ToLower", "TrimSpace", "ReplaceAll", "EscapeString", "QueryEscape", "PathEscape", "QuoteMeta"];

pub fn mutants(
    dialect: &Dialect,
    root: Node<'_>,
    text: &[u8],
    wanted: &dyn Fn(RangeInclusive<u32>) -> bool,
) -> Vec<Mutant> {
    let mut maker = Maker { dialect, text, found: Vec::new() };
    visit(root, |node| {
        let is_idle = callee(expression_of(node), text).is_some_and(|name| name.starts_with("debug_assert"));
        let is_wanted = wanted(lines_of(node)) && !is_idle && !node.kind().contains("attribute");
        if is_wanted {
            maker.statement(node);
            maker.logic(node);
            maker.value(node);
        }
        is_wanted
    });
    maker.found
}

struct Maker<'a> {
    dialect: &'a Dialect,
    text: &'a [u8],
    found: Vec<Mutant>,
}

impl Maker<'_> {
    fn add(&mut self, kind: MutantKind, node: Node<'_>, replacement: impl Into<String>, subject: Range<usize>) {
        let (bytes, replacement) = (node.byte_range(), replacement.into());
        self.found.push(Mutant { kind, bytes, replacement, subject, line: line_of(node), switch: None });
    }

    fn statement(&mut self, node: Node<'_>) {
        let (own, inner) = (text_of(node, self.text), expression_of(node));
        let is_step = node.kind().ends_with("_statement")
            && !matches!(inner.kind(), "block" | "unsafe_block" | "labeled_statement" | "empty_statement");
        // The last statement of a function mostly gives its value.
        let is_value = node.next_named_sibling().is_none()
            && !own.ends_with(';')
            && (field(inner, "alternative").is_some() || inner.kind() == "match_expression");
        // A loop does what its statements do, and each of those that is new is left out by itself.
        let is_loop =
            inner.kind().starts_with("for_") || matches!(inner.kind(), "while_expression" | "loop_expression");
        if (self.dialect.is_statement)(node) && is_step && !is_value && !is_loop {
            let heading = ["consequence", "body"].iter().find_map(|name| field(inner, name));
            let subject = node.start_byte()..heading.map_or(node.end_byte(), |block| block.start_byte());
            self.add(MutantKind::Statement, node, format!("if false {{ {own} }}"), subject);
        }
    }

    fn force(&mut self, kind: MutantKind, condition: Node<'_>, always: bool) {
        let own = text_of(condition, self.text).into_owned();
        let forced = |value: bool| format!("({value} {} ({own}))", if value { "||" } else { "&&" });
        self.add(kind, condition, forced(always), condition.byte_range());
        // A check for an error or for a value's presence chooses no input.
        let chooses_input = !own.contains("nil") && !condition.kind().ends_with("identifier");
        let tripwire = format!("(({own}) {} {})", if always { "||" } else { "&&" }, self.dialect.trap);
        let switch = Switch { flipped: forced(!always), tripwire, condition: own.clone() };
        if let Some(mutant) = self.found.last_mut().filter(|_| chooses_input) {
            mutant.switch = Some(switch);
        }
    }

    fn logic(&mut self, node: Node<'_>) {
        let fields = ["condition", "left", "operator", "right"].map(|name| field(node, name));
        match (node.kind(), fields) {
            ("if_statement" | "if_expression", [Some(condition), ..]) if !condition.kind().starts_with("let_") => {
                self.force(MutantKind::Condition, condition, true);
                // For a lone `if`, `false` is the same as leaving the statement out.
                if field(node, "alternative").is_some() {
                    self.force(MutantKind::Condition, condition, false);
                }
            }
            (_, [_, Some(left), Some(operator), Some(right)]) if matches!(operator.kind(), "&&" | "||") => {
                let is_chain =
                    |part: &Node<'_>| field(*part, "operator").is_some_and(|own| own.kind() == operator.kind());
                for part in [left, right].into_iter().filter(|part| !is_chain(part)) {
                    self.force(MutantKind::Conjunct, part, operator.kind() == "&&");
                }
            }
            (_, [_, Some(_), Some(operator), Some(_)]) => {
                if let Some((_, other)) = OPPOSITES.iter().find(|pair| pair.0 == operator.kind()) {
                    self.add(MutantKind::Operator, operator, *other, operator.byte_range());
                }
            }
            _ => {}
        }
    }

    fn value(&mut self, node: Node<'_>) {
        let (own, name) = (text_of(node, self.text), callee(node, self.text).unwrap_or_default());
        let function = field(node, "function");
        let kept = if ADJUSTING_METHODS.contains(&&*name) {
            function.and_then(|function| field(function, "value"))
        } else {
            arguments(node).first().copied().filter(|_| ADJUSTING_FUNCTIONS.contains(&&*name))
        };
        if let Some((kept, function)) = kept.zip(function) {
            let name = function.end_byte() - name.len()..function.end_byte();
            self.add(MutantKind::Call, node, format!("({})", text_of(kept, self.text)), name);
        }
        // What follows a shell's script is only the name that the shell goes by.
        let is_shell_name = node
            .prev_named_sibling()
            .and_then(|script| script.prev_named_sibling())
            .is_some_and(|flag| text_of(flag, self.text) == "\"-c\"");
        let is_plain_text = !is_shell_name
            && matches!(node.kind(), "string_literal" | "interpreted_string_literal")
            && own.starts_with('"')
            && node.parent().is_some_and(|parent| !matches!(parent.kind(), "import_spec" | "extern_modifier"))
            && !is_message(self.dialect, node, self.text);
        match node.kind() {
            "true" => self.add(MutantKind::Literal, node, "false", node.byte_range()),
            "false" => self.add(MutantKind::Literal, node, "true", node.byte_range()),
            _ if is_plain_text => self.add(MutantKind::Literal, node, format!("\"XX{}", &own[1..]), node.byte_range()),
            _ => {}
        }
    }
}
