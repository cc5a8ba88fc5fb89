//! Small questions about nodes of the JavaScript and TypeScript grammars.

use tree_sitter::Node;

pub use crate::nodes::{field, line_of, lines_of, parts, text_of, visit};

pub fn is_function(node: Node<'_>) -> bool {
    let kinds = ["function_expression", "function_declaration", "arrow_function", "method_definition"];
    kinds.contains(&node.kind()) || node.kind().starts_with("generator_function")
}

/// Whether a node stands where a statement does.
pub fn is_statement(node: Node<'_>) -> bool {
    let is_one = node.kind().ends_with("_statement") || node.kind().ends_with("_declaration");
    is_one
        && node.parent().is_some_and(|parent| match parent.kind() {
            "for_statement" => field(parent, "body") == Some(node),
            kind => !matches!(kind, "export_statement" | "labeled_statement" | "ambient_declaration"),
        })
}

pub fn unwrapped(mut node: Node<'_>) -> Node<'_> {
    let is_wrapper = |node: Node<'_>| {
        matches!(
            node.kind(),
            "parenthesized_expression" | "expression_statement" | "as_expression" | "await_expression"
        )
    };
    while let Some(inner) = parts(node).first().copied().filter(|_| is_wrapper(node)) {
        node = inner;
    }
    node
}

pub fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    field(call, "arguments").filter(|list| list.kind() == "arguments").map(parts).unwrap_or_default()
}

/// What a call calls, as it is written.
pub fn callee(call: Node<'_>, text: &[u8]) -> Option<String> {
    Some(text_of(field(call, "function").or_else(|| field(call, "constructor"))?, text).into_owned())
}

pub fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// The module that a call of `require` or `import` names.
pub fn required(call: Node<'_>, text: &[u8]) -> Option<String> {
    callee(call, text).filter(|name| name == "require" || name == "import")?;
    string_value(*arguments(call).first()?, text)
}

/// The value of a string without substitutions.
pub fn string_value(node: Node<'_>, text: &[u8]) -> Option<String> {
    let piece = |piece: Node<'_>| {
        let own = text_of(piece, text);
        match piece.kind() {
            "escape_sequence" => Some(unescaped(&own[1..])),
            "template_substitution" => None,
            _ => Some(own.replace("\r\n", "\n")),
        }
    };
    matches!(node.kind(), "string" | "template_string").then(|| parts(node).into_iter().map(piece).collect())?
}

pub fn unescaped(escape: &str) -> String {
    let code = escape
        .strip_prefix(['x', 'u'])
        .and_then(|digits| u32::from_str_radix(digits.trim_matches(['{', '}']), 16).ok());
    match (escape, code.and_then(char::from_u32)) {
        (_, Some(letter)) => letter.into(),
        ("n", _) => "\n".into(),
        ("r", _) => "\r".into(),
        ("t", _) => "\t".into(),
        ("0", _) => "\0".into(),
        _ => escape.into(),
    }
}

/// The names that parameters or a pattern bind.
pub fn bound_names(pattern: Node<'_>, text: &[u8]) -> Vec<String> {
    let mut names = Vec::new();
    visit(pattern, |node| {
        let is_beside = |parent: Node<'_>| {
            let value = if parent.kind() == "pair_pattern" { "key" } else { "value" };
            ["right", "type", "decorator", value].iter().any(|name| field(parent, name) == Some(node))
        };
        let is_part = node == pattern || !node.parent().is_some_and(is_beside);
        if is_part && matches!(node.kind(), "identifier" | "shorthand_property_identifier_pattern") {
            names.push(text_of(node, text).into_owned());
        }
        is_part
    });
    names
}

pub fn parameters(function: Node<'_>, text: &[u8]) -> Vec<String> {
    let list = field(function, "parameters").or_else(|| field(function, "parameter"));
    list.map(|list| bound_names(list, text)).unwrap_or_default()
}

/// Whether a node cannot change what the program does for its callers.
pub fn is_inert(node: Node<'_>, text: &[u8]) -> bool {
    match node.kind() {
        "comment"
        | "hash_bang_line"
        | "empty_statement"
        | "type_annotation"
        | "type_arguments"
        | "type_parameters"
        | "interface_declaration"
        | "type_alias_declaration"
        | "ambient_declaration"
        | "function_signature" => true,
        // A log line with a value in it could leak that.
        "expression_statement" => {
            let call = unwrapped(node);
            callee(call, text).is_some_and(|name| name.starts_with("console."))
                && arguments(call).iter().all(|argument| string_value(*argument, text).is_some())
        }
        "arguments" => is_message(node, text),
        _ => false,
    }
}

/// The arguments of an error that only word it. A number is a status or a code, which callers act on.
fn is_message(list: Node<'_>, text: &[u8]) -> bool {
    let mut only_words = list.parent().and_then(|call| callee(call, text)).is_some_and(|name| name.ends_with("Error"));
    visit(list, |node| {
        let formats = |name: String| ["String", "stringify", "join", "inspect", "format"].contains(&last_name(&name));
        only_words &= !matches!(
            node.kind(),
            "number"
                | "assignment_expression"
                | "augmented_assignment_expression"
                | "update_expression"
                | "unary_expression"
        ) && callee(node, text).is_none_or(formats);
        only_words
    });
    only_words
}

/// Whether a condition asks for the platform or the runtime's version.
pub fn asks_runtime(condition: Node<'_>, text: &[u8]) -> bool {
    let own = text_of(condition, text);
    !own.contains("&&")
        && !own.contains("||")
        && ["process.platform", "process.version"].iter().any(|word| own.contains(word))
}
