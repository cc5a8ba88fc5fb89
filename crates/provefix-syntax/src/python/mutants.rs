//! Small faults, each of which a good test of the code would notice.

use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use super::nodes::{
    asks_runtime, field, is_import, is_inert, is_message, line_of, lines_of, parts, string_value, text_of, visit,
};
use crate::patterns::faulty_patterns;
use crate::{Mutant, MutantKind, Switch};

const OPPOSITES: [(&str, &str); 12] = [
    ("==", "!="),
    ("!=", "=="),
    ("in", "not in"),
    ("not in", "in"),
    ("is", "is not"),
    ("is not", "is"),
    ("<", ">="),
    (">=", "<"),
    (">", "<="),
    ("<=", ">"),
    ("+=", "-="),
    ("-=", "+="),
];

pub fn mutants(root: Node<'_>, text: &[u8], wanted: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
    let mut maker = Maker { text, found: Vec::new() };
    visit(root, |node| {
        let skipped = !wanted(lines_of(node))
            || is_inert(node, text)
            || is_import(node)
            || node.parent().is_some_and(|parent| {
                is_message(node, parent, text) || (field(parent, "condition") == Some(node) && asks_runtime(node, text))
            });
        if !skipped {
            maker.statement(node);
            maker.logic(node);
            maker.call(node);
            maker.literal(node);
        }
        !skipped
    });
    maker.found
}

struct Maker<'a> {
    text: &'a [u8],
    found: Vec<Mutant>,
}

impl Maker<'_> {
    fn add(&mut self, kind: MutantKind, node: Node<'_>, replacement: impl Into<String>, subject: Range<usize>) {
        self.found.push(Mutant {
            kind,
            bytes: node.byte_range(),
            replacement: replacement.into(),
            subject,
            line: line_of(node),
            switch: None,
        });
    }

    /// Replaces `whole` by one of its parts.
    fn keep(&mut self, kind: MutantKind, whole: Node<'_>, kept: Node<'_>, subject: Range<usize>) {
        self.add(kind, whole, format!("({})", text_of(kept, self.text)), subject);
    }

    /// Notes that the last mutant takes `condition`, a part of `whole`, to be `always` true or false.
    fn switch(&mut self, whole: Node<'_>, condition: Node<'_>, always: bool) {
        let own = text_of(condition, self.text);
        // A check of a value's type or presence chooses no input.
        let checks_type = ["isinstance(", "hasattr(", " None"].iter().any(|check| own.contains(check));
        let [start, end] = [whole.start_byte()..condition.start_byte(), condition.end_byte()..whole.end_byte()]
            .map(|bytes| String::from_utf8_lossy(&self.text[bytes]));
        let (other, joiner) = if always { ("False", "or") } else { ("True", "and") };
        if let Some(mutant) =
            self.found.last_mut().filter(|_| !checks_type && !matches!(condition.kind(), "identifier" | "attribute"))
        {
            let tripwire = format!("{start}(({own}) {joiner} __import__('os')._exit(99)){end}");
            mutant.switch =
                Some(Switch { flipped: format!("{start}{other}{end}"), tripwire, condition: own.into_owned() });
        }
    }

    fn statement(&mut self, node: Node<'_>) {
        let is_statement =
            node.kind().ends_with("_statement") && !matches!(node.kind(), "global_statement" | "nonlocal_statement");
        if is_statement {
            let heading_end =
                parts(node).iter().find(|part| part.kind() == "block").map_or(node.end_byte(), Node::start_byte);
            // To leave out `return False` is to return `None`, which no condition tells apart.
            let returns_nothing = matches!(&*text_of(node, self.text), "return False" | "return None" | "return");
            let is_last = node.next_named_sibling().is_none()
                && node
                    .parent()
                    .and_then(|block| block.parent())
                    .is_some_and(|owner| owner.kind() == "function_definition");
            if !(returns_nothing && is_last || node.kind() == "continue_statement" && ends_loop_body(node)) {
                self.add(MutantKind::Statement, node, "pass", node.start_byte()..heading_end);
            }
        }
    }

    fn logic(&mut self, node: Node<'_>) {
        let operands = parts(node);
        match (node.kind(), operands.as_slice()) {
            ("if_statement" | "elif_clause" | "if_clause", [condition, ..]) if !asks_runtime(*condition, self.text) => {
                self.add(MutantKind::Condition, *condition, "True", condition.byte_range());
                self.switch(*condition, *condition, true);
                // For a lone `if`, `False` is the same as leaving the statement out.
                if node.kind() != "if_statement" || field(node, "alternative").is_some() {
                    self.add(MutantKind::Condition, *condition, "False", condition.byte_range());
                    self.switch(*condition, *condition, false);
                }
            }
            ("conditional_expression", [yes, condition, no]) => {
                self.keep(MutantKind::Condition, node, *yes, condition.byte_range());
                self.switch(node, *condition, true);
                self.keep(MutantKind::Condition, node, *no, condition.byte_range());
                self.switch(node, *condition, false);
            }
            ("boolean_operator", [left, right]) => {
                let is_and = field(node, "operator").is_some_and(|operator| operator.kind() == "and");
                self.keep(MutantKind::Conjunct, node, *left, right.byte_range());
                self.switch(node, *right, is_and);
                self.keep(MutantKind::Conjunct, node, *right, left.byte_range());
                self.switch(node, *left, is_and);
            }
            ("not_operator", [operand]) => {
                self.keep(MutantKind::Operator, node, *operand, node.start_byte()..operand.start_byte())
            }
            ("comparison_operator" | "augmented_assignment", [_, _]) => {
                let operator = field(node, "operators").or_else(|| field(node, "operator"));
                if let Some((operator, (_, opposite))) = operator
                    .and_then(|operator| Some((operator, OPPOSITES.iter().find(|pair| pair.0 == operator.kind())?)))
                {
                    self.add(MutantKind::Operator, operator, *opposite, node.byte_range());
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, node: Node<'_>) {
        let (Some(callee), Some(list)) = (field(node, "function"), field(node, "arguments")) else { return };
        let arguments = parts(list);
        for keyword in arguments.iter().filter(|argument| argument.kind() == "keyword_argument") {
            let Some((name, value)) = field(*keyword, "name").zip(field(*keyword, "value")) else { continue };
            // `None` is nearly always the default.
            if value.kind() != "none" {
                self.add(MutantKind::Argument, *keyword, "**{}", name.byte_range());
            }
        }
        let is_used =
            node.parent().is_some_and(|parent| !matches!(parent.kind(), "expression_statement" | "raise_statement"));
        let name = field(callee, "attribute").unwrap_or(callee);
        // A conversion gives the same value for most inputs, so leaving it out proves little.
        let converts =
            matches!(&*text_of(name, self.text), "str" | "bool" | "list" | "tuple" | "set" | "frozenset" | "dict");
        let subject = match (field(callee, "object"), arguments.as_slice()) {
            (_, [only])
                if list.kind() == "argument_list"
                    && !only.kind().contains("splat")
                    && only.kind() != "keyword_argument"
                    && !is_text_method(name, self.text) =>
            {
                Some(*only)
            }
            (Some(object), _) if is_text_method(name, self.text) => Some(object),
            _ => None,
        };
        if let Some(subject) = subject.filter(|_| is_used && !converts) {
            self.keep(MutantKind::Call, node, subject, name.byte_range());
        }
    }

    fn literal(&mut self, node: Node<'_>) {
        let subject = node.byte_range();
        match node.kind() {
            "true" => self.add(MutantKind::Literal, node, "False", subject),
            "false" => self.add(MutantKind::Literal, node, "True", subject),
            "integer" => {
                self.add(MutantKind::Literal, node, if text_of(node, self.text) == "0" { "1" } else { "0" }, subject)
            }
            "string" if string_value(node, self.text).is_some() && !is_later_in_long_list(node) => self.string(node),
            _ => {}
        }
    }

    fn string(&mut self, node: Node<'_>) {
        let pieces = parts(node);
        let (Some(start), Some(end)) = (pieces.first(), pieces.last()) else { return };
        let (open, close) = (text_of(*start, self.text), text_of(*end, self.text));
        let content = String::from_utf8_lossy(&self.text[start.end_byte()..end.start_byte()]);
        self.add(MutantKind::Literal, node, format!("{open}XX{content}{close}"), node.byte_range());
        let callee = node.parent().and_then(|list| field(list.parent()?, "function"));
        if open.contains(['r', 'R']) || callee.is_some_and(|callee| text_of(callee, self.text).starts_with("re.")) {
            for faulty in faulty_patterns(&content) {
                self.add(MutantKind::Pattern, node, format!("{open}{faulty}{close}"), node.byte_range());
            }
        }
    }
}

/// Whether nothing follows a statement in its round of the loop.
fn ends_loop_body(statement: Node<'_>) -> bool {
    let around = std::iter::successors(Some(statement), Node::parent)
        .take_while(|node| !matches!(node.kind(), "for_statement" | "while_statement"));
    around.filter(|node| node.kind().ends_with("_statement")).all(|node| node.next_named_sibling().is_none())
}

fn is_text_method(name: Node<'_>, text: &[u8]) -> bool {
    let methods = [
        "replace",
        "strip",
        "lstrip",
        "rstrip",
        "lower",
        "upper",
        "casefold",
        "encode",
        "decode",
        "translate",
        "resolve",
    ];
    methods.contains(&&*text_of(name, text))
}

/// A table is one decision. Mutants of each row would drown those of the logic around it.
fn is_later_in_long_list(node: Node<'_>) -> bool {
    node.parent().filter(|parent| matches!(parent.kind(), "list" | "set" | "tuple")).is_some_and(|list| {
        let rows = parts(list);
        rows.len() > 8 && rows.first() != Some(&node)
    })
}
