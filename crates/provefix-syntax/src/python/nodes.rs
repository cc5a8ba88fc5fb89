//! Small questions about nodes of the Python grammar.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tree_sitter::Node;

pub use crate::nodes::{field, line_of, lines_of, parts, text_of, visit};

static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|.)").expect("the pattern is valid"));

pub fn is_import(node: Node<'_>) -> bool {
    matches!(node.kind(), "import_statement" | "import_from_statement" | "future_import_statement")
}

/// Each name that an import statement binds, with the dotted name that it stands for.
pub fn imported(node: Node<'_>, text: &[u8]) -> Vec<(String, String)> {
    let module = field(node, "module_name").map(|module| format!("{}.", text_of(module, text)));
    let bind = |name: Node<'_>| {
        let target = text_of(field(name, "name").unwrap_or(name), text).into_owned();
        let first = target.split('.').next().unwrap_or_default().to_owned();
        match (field(name, "alias"), &module) {
            (Some(alias), _) => (text_of(alias, text).into_owned(), module.clone().unwrap_or_default() + &target),
            (None, Some(module)) => (first, format!("{module}{target}")),
            (None, None) => (first.clone(), first),
        }
    };
    node.children_by_field_name("name", &mut node.walk()).map(bind).collect()
}

/// The value of a string without interpolations.
pub fn string_value(node: Node<'_>, text: &[u8]) -> Option<String> {
    let pieces = parts(node);
    if node.kind() != "string" || pieces.iter().any(|piece| piece.kind() == "interpolation") {
        return None;
    }
    let (start, end) = (pieces.first()?, pieces.last()?);
    let content = String::from_utf8_lossy(text.get(start.end_byte()..end.start_byte())?).replace("\r\n", "\n");
    if text_of(*start, text).contains(['r', 'R']) {
        return Some(content);
    }
    let unescape = |found: &Captures<'_>| match &found[1] {
        "n" => "\n".to_owned(),
        "r" => "\r".to_owned(),
        "t" => "\t".to_owned(),
        "0" => "\0".to_owned(),
        plain @ ("\\" | "'" | "\"") => plain.to_owned(),
        other => other
            .get(1..)
            .and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?))
            .map_or_else(|| found[0].to_owned(), String::from),
    };
    Some(ESCAPE.replace_all(&content, unescape).into_owned())
}

/// The expression that a statement consists of.
pub fn expression(statement: Node<'_>) -> Option<Node<'_>> {
    (statement.kind() == "expression_statement").then(|| statement.named_child(0)).flatten()
}

pub fn leaves_block(block: Node<'_>) -> bool {
    let exits = ["return_statement", "raise_statement", "continue_statement", "break_statement"];
    parts(block).last().is_some_and(|last| exits.contains(&last.kind()))
}

/// Whether a node cannot change what the program does for its callers.
pub fn is_inert(node: Node<'_>, text: &[u8]) -> bool {
    match node.kind() {
        "type" => only_formats(node, text),
        "comment" | "->" | "pass_statement" | "line_continuation" => true,
        "expression_statement" => expression(node).is_some_and(|value| match value.kind() {
            "string" => string_value(value, text).is_some(),
            "call" => is_harmless_log(node, value, text),
            _ => false,
        }),
        _ => false,
    }
}

/// A log line could leak a value, so it is harmless only with fixed text or on the way to a refusal.
fn is_harmless_log(statement: Node<'_>, call: Node<'_>, text: &[u8]) -> bool {
    let callee = field(call, "function").map(|function| text_of(function, text).to_lowercase()).unwrap_or_default();
    let Some((object, method)) = callee.rsplit_once('.') else { return false };
    let logs = (object.contains("log") || object == "warnings")
        && ["debug", "info", "warn", "warning", "error", "exception", "critical"].contains(&method);
    let fixed = || {
        let arguments = field(call, "arguments").map(parts).unwrap_or_default();
        arguments.iter().all(|argument| string_value(*argument, text).is_some())
    };
    let in_branch = |block: Node<'_>| block.parent().is_some_and(|owner| owner.kind() != "function_definition");
    logs && field(call, "arguments").is_some_and(|list| only_formats(list, text))
        && (fixed() || statement.parent().is_some_and(|block| in_branch(block) && leaves_block(block)))
}

/// The parts of a `raise` or an `assert` that only word the error.
pub fn is_message(node: Node<'_>, parent: Node<'_>, text: &[u8]) -> bool {
    let words_error = match parent.kind() {
        "assert_statement" | "raise_statement" => {
            parent.named_child(0).is_some_and(|first| node.start_byte() >= first.end_byte())
        }
        "call" => {
            node.kind() == "argument_list"
                && parent.parent().is_some_and(|statement| statement.kind() == "raise_statement")
        }
        _ => false,
    };
    // A number is a status or a code, which callers act on.
    words_error
        && only_formats(node, text)
        && parts(node).iter().all(|part| field(*part, "value").unwrap_or(*part).kind() != "integer")
}

/// Whether all the calls in a node are of the kind that messages are made with. Any other could have an effect.
fn only_formats(node: Node<'_>, text: &[u8]) -> bool {
    const FORMATTERS: [&str; 14] = [
        "str", "repr", "ascii", "format", "join", "type", "len", "sorted", "list", "keys", "decode", "_", "gettext",
        "ugettext",
    ];
    let mut harmless = true;
    visit(node, |inner| {
        let callee = field(inner, "function").map(|callee| field(callee, "attribute").unwrap_or(callee));
        harmless &= inner.kind() != "named_expression"
            && callee.is_none_or(|callee| FORMATTERS.contains(&&*text_of(callee, text)));
        harmless
    });
    harmless
}

/// Whether a condition asks for the interpreter's version or the platform.
pub fn asks_runtime(condition: Node<'_>, text: &[u8]) -> bool {
    let words =
        ["version_info", "sys.platform", "os.name", "platform.system", "PY2", "PY3", "TYPE_CHECKING", "data_filter"];
    condition.kind() != "boolean_operator" && words.iter().any(|word| text_of(condition, text).contains(word))
}
