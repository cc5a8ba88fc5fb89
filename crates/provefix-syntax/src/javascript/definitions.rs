//! Definitions. A test is a function that is named by its title, and a suite is the class around it.

use tree_sitter::Node;

use super::nodes::{
    arguments, bound_names, callee, field, is_function, is_inert, last_name, line_of, lines_of, parameters, parts,
    required, string_value, text_of, unwrapped, visit,
};
use crate::{Definition, DefinitionKind};

const TESTS: [&str; 6] = ["it", "test", "specify", "xit", "tape", "xtest"];
const SUITES: [&str; 4] = ["describe", "context", "suite", "xdescribe"];
/// A longer function is a module in all but name, and its parts are definitions.
const LONGEST_FUNCTION: usize = 1000;
const MOST_NESTED: usize = 16;

pub fn definitions(root: Node<'_>, text: &[u8]) -> Vec<Definition> {
    let mut found = Vec::new();
    collect(root, "", 0, text, &mut found);
    found
}

fn collect(block: Node<'_>, owner: &str, depth: usize, text: &[u8], found: &mut Vec<Definition>) {
    for item in parts(block).into_iter().filter(|item| !is_inert(*item, text)) {
        let (target, value) = binding(item, text);
        let (mut kind, mut names, nested) = classify(target, value, text);
        let mut own_owner = owner.to_owned();
        // A method that is put on a prototype belongs to that class.
        if let Some((class, _)) =
            target.map(|own| text_of(own, text)).as_deref().and_then(|own| own.split_once(".prototype."))
        {
            own_owner += &format!("{class}.");
        }
        if item.kind() == "import_statement" {
            let clause = parts(item).into_iter().find(|part| part.kind() == "import_clause");
            (kind, names) = (DefinitionKind::Import, clause.map(|own| bound_names(own, text)).unwrap_or_default());
        }
        let (bytes, lines) = (item.byte_range(), lines_of(item));
        let mut definition = Definition { kind, owner: own_owner, names, bytes, lines };
        let nested = nested.filter(|_| depth < MOST_NESTED);
        if let Some(body) = nested {
            definition.bytes.end = body.start_byte();
            definition.lines = line_of(item)..=line_of(body);
        }
        let is_scope = kind == DefinitionKind::Class;
        let inner = if is_scope { format!("{}.", definition.qualified_name()) } else { owner.to_owned() };
        found.push(definition);
        nested.into_iter().for_each(|body| collect(body, &inner, depth + 1, text, found));
    }
}

/// The name that an item gives, if any, and what it gives it to.
fn binding<'a>(item: Node<'a>, text: &[u8]) -> (Option<Node<'a>>, Node<'a>) {
    let exported =
        field(item, "declaration").or_else(|| field(item, "value")).filter(|_| item.kind() == "export_statement");
    let mut own = unwrapped(exported.unwrap_or(item));
    if let (true, [only]) = (matches!(own.kind(), "lexical_declaration" | "variable_declaration"), &parts(own)[..]) {
        own = *only;
    }
    let is_assignment = own.kind() == "assignment_expression";
    let names: &[&str] = if is_assignment { &["left"] } else { &["name", "key"] };
    let target = names.iter().find_map(|name| field(own, name));
    let mut value = field(own, if is_assignment { "right" } else { "value" }).map_or(own, unwrapped);
    while let Some(inner) = field(value, "right").filter(|_| value.kind() == "assignment_expression") {
        value = unwrapped(inner);
    }
    // To set a property of another's object defines nothing here.
    let is_own = |target: &Node<'_>| {
        let name = text_of(*target, text);
        !is_assignment || is_function(value) || !name.contains(['.', '[']) || name.contains("exports")
    };
    (target.filter(is_own), value)
}

/// Its kind, its names, and the block whose items are definitions of their own.
fn classify<'a>(
    target: Option<Node<'a>>,
    value: Node<'a>,
    text: &[u8],
) -> (DefinitionKind, Vec<String>, Option<Node<'a>>) {
    let names = match target {
        Some(pattern) if pattern.kind().ends_with("_pattern") => bound_names(pattern, text),
        Some(name) => vec![string_value(name, text).unwrap_or_else(|| last_name(&text_of(name, text)).to_owned())],
        None => Vec::new(),
    };
    let block = |function: Node<'a>| field(function, "body").filter(|body| body.kind() == "statement_block");
    let has_methods = || parts(value).into_iter().any(|part| is_function(field(part, "value").unwrap_or(part)));
    let or_default = |names: Vec<String>| if names.is_empty() { vec!["default".to_owned()] } else { names };
    let is_import = required(field(value, "object").unwrap_or(value), text).is_some();
    match value.kind() {
        _ if is_function(value) && lines_of(value).count() > LONGEST_FUNCTION => {
            (DefinitionKind::Class, or_default(names), block(value))
        }
        _ if is_function(value) => (DefinitionKind::Function, or_default(names), None),
        "class" | "class_declaration" | "abstract_class_declaration" => {
            (DefinitionKind::Class, or_default(names), field(value, "body"))
        }
        "object" if has_methods() => (DefinitionKind::Class, or_default(names), Some(value)),
        _ if is_import && !names.is_empty() => (DefinitionKind::Import, names, None),
        "for_statement" | "for_in_statement" if registers_tests(value, text) => {
            (DefinitionKind::Other, names, block(value))
        }
        _ => {
            let call = field(value, "argument").filter(|_| value.kind() == "unary_expression").map_or(value, unwrapped);
            let called = field(call, "function").map(|own| unwrapped(field(own, "object").unwrap_or(own)));
            let (given, head) = (arguments(call), head(call, text).unwrap_or_default());
            let title = given.first().filter(|own| !is_function(**own)).map(|own| title(*own, text));
            let callback = given.iter().copied().rfind(|own| is_function(*own));
            match (callback, called.filter(|own| is_function(*own))) {
                (own, Some(wrapper)) => (DefinitionKind::Other, names, block(own.unwrap_or(wrapper))),
                (Some(own), _) if SUITES.contains(&&*head) => {
                    (DefinitionKind::Class, Vec::from_iter(title), block(own))
                }
                (Some(_), _) if TESTS.contains(&&*head) => {
                    (DefinitionKind::Function, or_default(Vec::from_iter(title)), None)
                }
                (Some(own), _) if head == "define" || registers_tests(own, text) => {
                    (DefinitionKind::Other, names, block(own))
                }
                (Some(_), _) if !names.is_empty() => (DefinitionKind::Function, names, None),
                // A route, or the listener of an event.
                (Some(_), _) if let Some(title) = title => (
                    DefinitionKind::Function,
                    vec![format!("{} {title}", callee(call, text).unwrap_or_default())],
                    None,
                ),
                _ if names.is_empty() => (DefinitionKind::Other, names, None),
                _ => (DefinitionKind::Assignment, names, None),
            }
        }
    }
}

/// The first name of what a call calls: `it`, for `it.each(rows)(…)`.
fn head(call: Node<'_>, text: &[u8]) -> Option<String> {
    let name = callee(call, text)?;
    let name = name.strip_prefix("t.").or(name.strip_prefix("tap.")).unwrap_or(&name);
    name.split(|letter: char| !letter.is_alphanumeric()).next().map(str::to_owned)
}

/// With `${}` for what is computed.
fn title(node: Node<'_>, text: &[u8]) -> String {
    match (string_value(node, text), node.kind(), &parts(node)[..]) {
        (Some(value), ..) => value,
        (_, "template_string", _) => text_of(node, text).trim_matches('`').to_owned(),
        (_, "binary_expression", sides) => {
            sides.iter().map(|side| string_value(*side, text).unwrap_or("${}".to_owned())).collect()
        }
        _ => "${}".to_owned(),
    }
}

/// Whether it is the call that makes a test or a suite.
pub fn is_registration(call: Node<'_>, text: &[u8]) -> bool {
    arguments(call).into_iter().any(is_function)
        && head(call, text).is_some_and(|head| TESTS.contains(&&*head) || SUITES.contains(&&*head))
}

fn registers_tests(around: Node<'_>, text: &[u8]) -> bool {
    let mut found = false;
    visit(around, |node| {
        found |= is_registration(node, text);
        !found
    });
    found
}

/// The function that a definition names.
pub fn function<'a>(root: Node<'a>, definition: &Definition, text: &[u8]) -> Option<Node<'a>> {
    let item = root.descendant_for_byte_range(definition.bytes.start, definition.bytes.end)?;
    let item = if item == root { *parts(root).first()? } else { item };
    Some(binding(item, text).1).filter(|value| is_function(*value))
}

pub fn redirect(root: Node<'_>, text: &[u8], from: &Definition, to: &Definition) -> Option<Vec<u8>> {
    let (caller, target) = (function(root, from, text)?, function(root, to, text)?);
    let (name, written) = (to.names.first()?, String::from_utf8_lossy(&text[to.bytes.start..target.start_byte()]));
    let exports = |line: &str| line.contains("export") && line.contains(name.as_str());
    let is_public =
        !name.starts_with(['_', '#']) && (!to.owner.is_empty() || String::from_utf8_lossy(text).lines().any(exports));
    let path = match written.split_once('=').map(|(left, _)| left.trim()).filter(|left| left.contains("exports.")) {
        Some(exported) => exported.to_owned(),
        None if to.owner.is_empty() => name.clone(),
        None => format!("this.{name}"),
    };
    let body = field(caller, "body").filter(|_| is_public && from.owner == to.owner)?;
    let call = format!("{{ return {path}({}) }}", parameters(caller, text).join(", "));
    Some([&text[..body.start_byte()], call.as_bytes(), &text[body.end_byte()..]].concat())
}
