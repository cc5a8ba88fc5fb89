//! Puts the runner's hooks into a file, which keeps its lines. This works under any runner and any transpiler.

use tree_sitter::Node;

use super::JavaScript;
use super::definitions::is_registration;
use super::nodes::{
    arguments, callee, field, is_function, is_statement, line_of, lines_of, parameters, parts, text_of, visit,
};
use crate::Source;

const CALL: &str = "_provefix_call_";
/// Expressions that can give a text, bytes or a container of them.
const TAPPED: [&str; 11] = [
    "identifier",
    "member_expression",
    "subscript_expression",
    "call_expression",
    "string",
    "template_string",
    "binary_expression",
    "ternary_expression",
    "parenthesized_expression",
    "array",
    "object",
];
/// Transpilers read the arguments of these.
const UNTAPPED: [&str; 4] = ["require", "import", "jest.mock", "vi.mock"];

/// Pairs of texts around ranges that nest. Outer ones are added first.
#[derive(Default)]
struct Wrapping(Vec<(usize, isize, String)>);

impl Wrapping {
    fn wrap(&mut self, start: usize, open: String, end: usize, close: &str) {
        let order = self.0.len() as isize + 1;
        self.0.extend([(start, order, open), (end, if start == end { order + 1 } else { -order }, close.to_owned())]);
    }

    fn around(&mut self, node: Node<'_>, open: String, close: &str) {
        self.wrap(node.start_byte(), open, node.end_byte(), close);
    }

    fn apply(mut self, text: &[u8]) -> Vec<u8> {
        self.0.sort();
        let (mut result, mut copied) = (Vec::new(), 0);
        for (offset, _, insertion) in self.0 {
            result.extend(text[copied..offset].iter().chain(insertion.as_bytes()));
            copied = offset;
        }
        [&result, &text[copied..]].concat()
    }
}

pub fn tap(root: Node<'_>, text: &[u8], hooks: &str) -> Vec<u8> {
    let mut wrapping = Wrapping::default();
    visit(root, |node| {
        let stores =
            node.kind() == "assignment_expression" && field(node, "left").is_some_and(|own| own.kind() != "identifier");
        let enters = callee(node, text).is_none_or(|name| !UNTAPPED.contains(&&*name));
        let values = if stores { Vec::from_iter(field(node, "right")) } else { arguments(node) };
        // A title is no input, and has to stay readable.
        let is_tapped = enters && !is_registration(node, text);
        for value in values.into_iter().filter(|value| is_tapped && TAPPED.contains(&value.kind())) {
            wrapping.around(value, format!("{hooks}.tap("), ")");
        }
        enters
    });
    wrapping.apply(text)
}

/// The file with each function telling the runner of its arguments, its lines and its result.
pub fn instrumented(source: &Source) -> Option<Vec<u8>> {
    let (language, text) = (JavaScript::of(source.path())?, source.text());
    let mut wrapping = Wrapping::default();
    // The functions around the node, each with its end.
    let mut around: Vec<usize> = Vec::new();
    visit(source.root().filter(|root| !root.has_error())?, |node| {
        around.retain(|end| *end > node.start_byte());
        if is_statement(node) && !around.is_empty() && !is_function(node) && !is_directive(node) {
            mark(&mut wrapping, node);
        }
        if let (true, Some(value)) = (node.kind() == "return_statement" && !around.is_empty(), parts(node).first()) {
            wrapping.around(*value, format!(" {CALL}.value=("), ")");
        }
        if let Some(body) = field(node, "body").filter(|_| is_function(node)) {
            around.push(node.end_byte());
            watch(&mut wrapping, source, language, node, body);
        }
        true
    });
    Some(wrapping.apply(text))
}

fn is_directive(statement: Node<'_>) -> bool {
    statement.kind() == "expression_statement" && statement.named_child(0).is_some_and(|own| own.kind() == "string")
}

fn mark(wrapping: &mut Wrapping, statement: Node<'_>) {
    let body = ["consequence", "body"].iter().find_map(|name| field(statement, name));
    let mark = format!("{CALL}.at({},{});", line_of(statement), body.map_or(*lines_of(statement).end(), line_of));
    let is_in_list = |parent: Node<'_>| matches!(parent.kind(), "statement_block" | "switch_case" | "switch_default");
    match statement.parent().is_some_and(is_in_list) {
        true => wrapping.around(statement, mark, ""),
        false => wrapping.around(statement, format!("{{{mark}"), "}"),
    }
}

fn watch(wrapping: &mut Wrapping, source: &Source, language: &JavaScript, function: Node<'_>, body: Node<'_>) {
    let (text, definition) = (source.text(), source.function_at(line_of(function)));
    let own_name = field(function, "name").map(|name| text_of(name, text).into_owned());
    let name = own_name.or_else(|| definition?.names.first().cloned()).unwrap_or_else(|| "a function".to_owned());
    // A generator may never end, and TypeScript wants `super()` at the top of a constructor.
    let is_open = function.children(&mut function.walk()).any(|own| own.kind() == "*")
        || (name == "constructor" && *language != JavaScript::Plain);
    let is_callback = function.parent().is_some_and(|own| own.kind() == "arguments");
    let role = if is_open {
        "open"
    } else if is_callback {
        "callback"
    } else {
        ""
    };
    let line = definition.map_or(line_of(function), |own| *own.lines.start());
    let (hooks, path, values) = (language.hooks(), source.path(), parameters(function, text).join(","));
    let enter = format!(";const {CALL}={hooks}.enter({path:?},{line},{name:?},[{values}],{role:?});");
    let leave = format!("}}catch({CALL}error){{{CALL}.raise({CALL}error);throw {CALL}error}}finally{{{CALL}.leave()}}");
    if body.kind() != "statement_block" {
        let (first, last) = lines_of(body).into_inner();
        return wrapping.around(
            body,
            format!("{{{enter}try{{{CALL}.at({first},{last});return {CALL}.value=("),
            &format!("){leave}}}"),
        );
    }
    let directives = parts(body).into_iter().take_while(|own| is_directive(*own)).last();
    let start = directives.map_or(body.start_byte() + 1, |own| own.end_byte());
    match is_open {
        true => wrapping.wrap(start, enter, start, ""),
        false => wrapping.wrap(start, enter + "try{", body.end_byte() - 1, &leave),
    }
}
