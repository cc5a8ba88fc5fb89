use tree_sitter::Node;

use super::nodes::{field, parts, text_of};
use crate::Definition;

pub fn redirect(root: Node<'_>, text: &[u8], from: &Definition, to: &Definition) -> Option<Vec<u8>> {
    let name = to.names.first()?;
    let is_private = name.starts_with('_') && !(name.ends_with("__") && name != "__init__");
    let (caller, callee) = (function(root, from)?, function(root, to)?);
    let is_async = |function: Node<'_>| text_of(function, text).starts_with("async");
    if is_private || from.owner != to.owner || is_async(caller) != is_async(callee) {
        return None;
    }
    let (given, taken) = (positional(caller, text), positional(callee, text));
    let is_method = usize::from(!from.owner.is_empty());
    let needed = taken.iter().filter(|(_, has_default)| !has_default).count().max(is_method + 1);
    let names: Vec<&str> =
        given.get(..needed).filter(|_| needed <= taken.len())?.iter().map(|(name, _)| name.as_str()).collect();
    let (object, arguments) = names.split_at(is_method);
    let call =
        format!("{}{name}({})", object.iter().map(|own| format!("{own}.")).collect::<String>(), arguments.join(", "));
    let body = field(caller, "body")?;
    let replacement = format!("return {}{call}", if is_async(callee) { "await " } else { "" });
    Some([&text[..body.start_byte()], replacement.as_bytes(), &text[body.end_byte()..]].concat())
}

fn function<'a>(root: Node<'a>, definition: &Definition) -> Option<Node<'a>> {
    let mut node = root.descendant_for_byte_range(definition.bytes.start, definition.bytes.end)?;
    while matches!(node.kind(), "module" | "block") {
        node = node.named_child(0)?;
    }
    Some(field(node, "definition").unwrap_or(node))
}

/// The leading parameters that have a name, each with whether it has a default.
fn positional(function: Node<'_>, text: &[u8]) -> Vec<(String, bool)> {
    let parameters = field(function, "parameters").map(parts).unwrap_or_default();
    let named = parameters.into_iter().map_while(|parameter| {
        let name = parameter.named_child(0).unwrap_or(parameter);
        (name.kind() == "identifier" && !parameter.kind().contains("splat"))
            .then(|| (text_of(name, text).into_owned(), field(parameter, "value").is_some()))
    });
    named.collect()
}
