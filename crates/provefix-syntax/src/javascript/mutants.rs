//! Small faults, each of which a good test of the code would notice.

use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use super::nodes::{
    arguments, asks_runtime, callee, field, is_function, is_inert, is_statement, last_name, line_of, lines_of, parts,
    required, text_of, unwrapped, visit,
};
use crate::patterns::faulty_patterns;
use crate::{Mutant, MutantKind, Switch};

const OPPOSITES: [(&str, &str); 5] = [("===", "!=="), ("==", "!="), ("<", ">="), (">", "<="), ("+=", "-=")];
const TEXT_METHODS: [&str; 6] = ["replace", "replaceAll", "trim", "toLowerCase", "toUpperCase", "filter"];
/// Each gives the same value for most inputs, or one of another kind, so leaving it out proves little.
const CONVERSIONS: [&str; 6] = ["String", "Boolean", "from", "join", "split", "keys"];

pub fn mutants(root: Node<'_>, text: &[u8], wanted: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
    let mut faults = Faults { text, found: Vec::new() };
    visit(root, |node| {
        let is_import = node.kind() == "import_statement" || required(node, text).is_some();
        let is_about_runtime =
            node.parent().and_then(|own| field(own, "condition")) == Some(node) && asks_runtime(node, text);
        let enters = wanted(lines_of(node)) && !is_inert(node, text) && !is_import && !is_about_runtime;
        if enters {
            faults.of(node);
        }
        enters
    });
    faults.found
}

struct Faults<'a> {
    text: &'a [u8],
    found: Vec<Mutant>,
}

impl Faults<'_> {
    fn put(
        &mut self,
        kind: MutantKind,
        place: Node<'_>,
        replacement: &str,
        subject: Range<usize>,
        switch: Option<Switch>,
    ) {
        let (bytes, line) = (place.byte_range(), line_of(place));
        self.found.push(Mutant { kind, bytes, replacement: replacement.to_owned(), subject, line, switch });
    }

    fn swap(&mut self, kind: MutantKind, place: Node<'_>, replacement: &str) {
        self.put(kind, place, replacement, place.byte_range(), None);
    }

    /// Replaces `whole` by `replacement`, which is what it comes to when `condition` is `always` true or false.
    fn force(&mut self, kind: MutantKind, whole: Node<'_>, replacement: &str, condition: Node<'_>, always: bool) {
        let own = text_of(condition, self.text).into_owned();
        let around = |middle: String| {
            let [start, end] = [whole.start_byte()..condition.start_byte(), condition.end_byte()..whole.end_byte()];
            String::from_utf8_lossy(&[&self.text[start], middle.as_bytes(), &self.text[end]].concat()).into_owned()
        };
        // A check of a value's type or presence chooses no input.
        let checks_type =
            ["typeof ", "instanceof ", "isArray(", "null", "undefined"].iter().any(|check| own.contains(check))
                || !own.contains(['(', '=', '<', '>']);
        let joiner = if always { "||" } else { "&&" };
        let (flipped, tripwire) =
            (around((!always).to_string()), around(format!("(({own}) {joiner} process.abort())")));
        let switch = (!checks_type).then_some(Switch { condition: own, flipped, tripwire });
        self.put(kind, whole, replacement, condition.byte_range(), switch);
    }

    fn of(&mut self, node: Node<'_>) {
        let text = self.text;
        let (own, kept) = (text_of(node, text), |part: Node<'_>| format!("({})", text_of(part, text)));
        if is_statement(node)
            && node.kind().ends_with("_statement")
            && node.kind() != "export_statement"
            && !is_idle_exit(node, text)
        {
            // An old `if` with a new condition is no new step. Its hunk and its parts are tried by themselves.
            let is_compound = ["consequence", "body"].iter().any(|name| field(node, name).is_some());
            let subject = node.child(0).filter(|_| is_compound).unwrap_or(node).byte_range();
            self.put(MutantKind::Statement, node, ";", subject, None);
        }
        let operator = field(node, "operator").map_or("", |own| own.kind());
        match (node.kind(), &parts(node)[..]) {
            ("if_statement", [condition, ..]) if !asks_runtime(*condition, text) => {
                let condition = unwrapped(*condition);
                self.force(MutantKind::Condition, condition, "true", condition, true);
                // For a lone `if`, `false` is the same as leaving the statement out.
                if field(node, "alternative").is_some() {
                    self.force(MutantKind::Condition, condition, "false", condition, false);
                }
            }
            ("ternary_expression", [condition, yes, no]) => {
                self.force(MutantKind::Condition, node, &kept(*yes), *condition, true);
                self.force(MutantKind::Condition, node, &kept(*no), *condition, false);
            }
            ("binary_expression", [left, right]) if matches!(operator, "&&" | "||") => {
                self.force(MutantKind::Conjunct, node, &kept(*left), *right, operator == "&&");
                self.force(MutantKind::Conjunct, node, &kept(*right), *left, operator == "&&");
            }
            ("unary_expression", [operand]) if operator == "!" => {
                self.put(MutantKind::Operator, node, &kept(*operand), node.start_byte()..operand.start_byte(), None);
            }
            ("binary_expression" | "augmented_assignment_expression", _) => {
                let pairs = OPPOSITES.iter().flat_map(|(one, other)| [(one, other), (other, one)]);
                if let Some((place, (_, opposite))) =
                    field(node, "operator").zip(pairs.into_iter().find(|pair| *pair.0 == operator))
                {
                    self.put(MutantKind::Operator, place, opposite, node.byte_range(), None);
                }
            }
            ("call_expression", _) => self.call(node),
            ("pair", [key, _])
                if node.parent().and_then(|own| own.parent()).is_some_and(|own| own.kind() == "arguments") =>
            {
                self.put(MutantKind::Argument, node, "...{}", key.byte_range(), None);
            }
            ("true", _) => self.swap(MutantKind::Literal, node, "false"),
            ("false", _) => self.swap(MutantKind::Literal, node, "true"),
            ("number", _) if node.is_named() => {
                self.swap(MutantKind::Literal, node, if own == "0" { "1" } else { "0" })
            }
            ("string", _) if node.is_named() && !is_later_in_long_list(node) => {
                self.swap(MutantKind::Literal, node, &format!("{}XX{}", &own[..1], &own[1..]));
            }
            ("regex_pattern", _) => {
                self.swap(MutantKind::Literal, node, &format!("XX{own}"));
                faulty_patterns(&own)
                    .iter()
                    .filter(|own| !own.is_empty())
                    .for_each(|own| self.swap(MutantKind::Pattern, node, own));
            }
            _ => {}
        }
    }

    fn call(&mut self, call: Node<'_>) {
        let (Some(function), Some(name)) = (field(call, "function"), callee(call, self.text)) else { return };
        let is_used =
            call.parent().is_some_and(|own| !matches!(own.kind(), "expression_statement" | "throw_statement"));
        let kept = match (last_name(&name), &arguments(call)[..]) {
            (method, _) if TEXT_METHODS.contains(&method) => field(function, "object"),
            (name, [only])
                if !CONVERSIONS.contains(&name) && only.kind() != "spread_element" && !is_function(*only) =>
            {
                Some(*only)
            }
            _ => None,
        };
        if let Some(kept) = kept.filter(|_| is_used) {
            let subject = field(function, "property").unwrap_or(function).byte_range();
            self.put(MutantKind::Call, call, &format!("({})", text_of(kept, self.text)), subject, None);
        }
    }
}

/// To leave out a closing `return false` is to return `undefined`, which no condition tells apart.
fn is_idle_exit(statement: Node<'_>, text: &[u8]) -> bool {
    let own = text_of(statement, text);
    matches!(own.trim_end_matches(';'), "return" | "return false" | "return null" | "return undefined")
        && statement.next_named_sibling().is_none()
        && statement.parent().and_then(|block| block.parent()).is_some_and(is_function)
}

/// A table is one decision. Mutants of each row would drown those of the logic around it.
fn is_later_in_long_list(row: Node<'_>) -> bool {
    row.prev_named_sibling().is_some()
        && row.parent().is_some_and(|own| own.kind() == "array" && own.named_child_count() > 8)
}
