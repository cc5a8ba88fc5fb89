//! Go.

mod abilities;
mod hooks;

use std::borrow::Cow;

use tree_sitter::Node;

use crate::braces::Dialect;
use crate::nodes::{field, lines_of, parts, text_of, visit};
use crate::{Definition, DefinitionKind};

pub(crate) static GO: Dialect = Dialect {
    grammar: || tree_sitter_go::LANGUAGE.into(),
    parsable: |text| Cow::Borrowed(text),
    escapes: &["Skip", "Skipf", "SkipNow", "Short", "return", "continue", "break", "goto", "&&", "recover", "Exit"],
    messengers: &["New", "Errorf", "Error", "Fatal", "Fatalf", "Logf", "Printf", "Println", "Wrap", "Wrapf", "panic"],
    refusals: &["panic"],
    trap: "func() bool { panic(0) }()",
    is_statement,
    definitions,
    uses: abilities::uses,
    inline_tests: |_, _| Vec::new(),
    source_hooks: hooks::source_hooks,
    test_hooks: hooks::test_hooks,
};

fn is_statement(node: Node<'_>) -> bool {
    node.is_named() && !node.is_extra() && node.parent().is_some_and(|parent| parent.kind() == "statement_list")
}

/// Each package that a file imports, by the name that it has there.
fn imports(node: Node<'_>, text: &[u8]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    visit(node, |spec| {
        if let Some(path) = field(spec, "path").filter(|_| spec.kind() == "import_spec") {
            let path = text_of(path, text).trim_matches(['"', '`']).to_owned();
            let name = field(spec, "name").map(|name| text_of(name, text).into_owned());
            found.push((name.unwrap_or_else(|| path.rsplit('/').next().unwrap_or(&path).to_owned()), path));
        }
        spec == node || spec.kind().starts_with("import")
    });
    found
}

fn names(node: Node<'_>, text: &[u8]) -> Vec<String> {
    let named: Vec<Node<'_>> = node.children_by_field_name("name", &mut node.walk()).filter(Node::is_named).collect();
    named.into_iter().map(|name| text_of(name, text).into_owned()).collect()
}

fn definitions(root: Node<'_>, text: &[u8]) -> Vec<Definition> {
    let mut found = Vec::new();
    for item in parts(root) {
        let mut add = |kind, owner, names, node: Node<'_>| {
            found.push(Definition { kind, owner, names, bytes: node.byte_range(), lines: lines_of(node) });
        };
        match item.kind() {
            "function_declaration" | "method_declaration" => {
                let receiver = field(item, "receiver").and_then(|own| field(*parts(own).first()?, "type"));
                let owner = receiver.map(|own| format!("{}.", text_of(own, text).trim_start_matches('*')));
                add(DefinitionKind::Function, owner.unwrap_or_default(), names(item, text), item);
            }
            "import_declaration" => {
                let names = imports(item, text).into_iter().map(|(name, _)| name).collect();
                add(DefinitionKind::Import, String::new(), names, item);
            }
            "const_declaration" | "var_declaration" | "type_declaration" => {
                let kind =
                    if item.kind() == "type_declaration" { DefinitionKind::Class } else { DefinitionKind::Assignment };
                let listed = |part| if Node::kind(&part) == "var_spec_list" { parts(part) } else { vec![part] };
                for spec in parts(item).into_iter().flat_map(listed) {
                    let is_alone = spec.start_position().row == item.start_position().row;
                    add(
                        kind,
                        String::new(),
                        names(spec, text),
                        if is_alone && parts(item).len() == 1 { item } else { spec },
                    );
                }
            }
            _ => add(DefinitionKind::Other, String::new(), Vec::new(), item),
        }
    }
    found
}
