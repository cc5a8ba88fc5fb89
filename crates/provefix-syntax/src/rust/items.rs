use tree_sitter::Node;

use super::abilities::imports;
use crate::nodes::{field, line_of, lines_of, parts, text_of};
use crate::{Definition, DefinitionKind};

/// The first of the attributes before an item, or the item.
pub fn with_attributes(item: Node<'_>) -> Node<'_> {
    let earlier = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    earlier.filter(|node| !node.is_extra()).take_while(|node| node.kind() == "attribute_item").last().unwrap_or(item)
}

fn name_of(item: Node<'_>, text: &[u8]) -> Option<String> {
    let own = |name| field(item, name).map(|node| text_of(node, text).split_whitespace().collect::<String>());
    match (item.kind(), own("trait")) {
        ("impl_item", Some(implemented)) => Some(format!("<{} as {implemented}>", own("type")?)),
        ("impl_item", None) => own("type"),
        _ => own("name"),
    }
}

pub fn definitions(root: Node<'_>, text: &[u8]) -> Vec<Definition> {
    let (mut found, mut pending) = (Vec::new(), vec![(root, String::new())]);
    while let Some((list, owner)) = pending.pop() {
        for item in parts(list).into_iter().filter(|item| !matches!(item.kind(), "attribute_item" | "empty_statement"))
        {
            let (first, mut names) = (with_attributes(item), Vec::from_iter(name_of(item, text)));
            let body = field(item, "body").filter(|body| body.kind() == "declaration_list");
            let kind = match item.kind() {
                "function_item" => DefinitionKind::Function,
                "const_item" | "static_item" => DefinitionKind::Assignment,
                "use_declaration" => {
                    names = imports(item, text).into_iter().map(|(name, _)| name).collect();
                    DefinitionKind::Import
                }
                _ if names.is_empty() => DefinitionKind::Other,
                _ => DefinitionKind::Class,
            };
            let (end, last) =
                body.map_or((item.end_byte(), *lines_of(item).end()), |own| (own.start_byte(), line_of(own)));
            pending.extend(body.map(|body| (body, format!("{owner}{}.", names.concat()))));
            let (bytes, lines) = (first.start_byte()..end, line_of(first)..=last);
            found.push(Definition { kind, owner: owner.clone(), names, bytes, lines });
        }
    }
    found.sort_by_key(|definition| definition.bytes.start);
    found
}

pub fn inline_tests(root: Node<'_>, text: &[u8]) -> Vec<Definition> {
    let test = |item: Node<'_>| {
        let first = with_attributes(item);
        let attributes: String =
            String::from_utf8_lossy(&text[first.start_byte()..item.start_byte()]).split_whitespace().collect();
        let has = |words: &[&str]| words.iter().any(|word| attributes.contains(word));
        let kind = match item.kind() {
            // A module's macros could take the place of those that the code uses.
            "mod_item" if has(&["#[cfg(test)]", "#[cfg(all(test,"]) && !has(&["macro_use"]) => DefinitionKind::Class,
            "function_item" if has(&["#[test]", "::test]"]) => DefinitionKind::Function,
            _ => return None,
        };
        let mut earlier = std::iter::successors(first.prev_sibling(), Node::prev_sibling);
        let start = earlier.find(|node| !node.is_extra()).map_or(first.start_byte(), |node| node.end_byte());
        let (bytes, lines) = (start..item.end_byte(), line_of(first)..=*lines_of(item).end());
        Some(Definition { kind, owner: String::new(), names: Vec::from_iter(name_of(item, text)), bytes, lines })
    };
    parts(root).into_iter().filter_map(test).collect()
}
