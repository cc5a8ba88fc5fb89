//! The runner's package `provefixtap` defines what these call. A call may have any number of results, so a function
//! reports its own, and swaps its own arguments, when it is the first of the project's that a test enters.

use tree_sitter::Node;

use super::{is_statement, names};
use crate::braces::{IsOwn, arguments, callee};
use crate::nodes::{field, line_of, parts, text_of, visit};
use crate::{Hook, HookKind};

/// Calls that put a text or bytes into something else for the project: the end of the name, the argument, its tap.
const CARRIERS: [(&str, usize, &str); 10] = [
    ("strings.NewReader", 0, "Text"),
    ("bytes.NewBufferString", 0, "Text"),
    ("url.QueryEscape", 0, "Text"),
    ("url.PathEscape", 0, "Text"),
    ("url.Parse", 0, "Text"),
    (".NewRequest", 1, "Text"),
    (".Header.Set", 1, "Text"),
    ("bytes.NewReader", 0, "Bytes"),
    ("bytes.NewBuffer", 0, "Bytes"),
    (".Create", 0, "Text"),
];

pub fn source_hooks(root: Node<'_>, text: &[u8], path: &str) -> Vec<Hook> {
    let hit = |letter: char, node| format!("provefixtap.Hit({:?}); ", format!("{letter} {} {path}\n", line_of(node)));
    let mut hooks = Vec::new();
    visit(root, |node| {
        let is_function = matches!(node.kind(), "function_declaration" | "method_declaration");
        if let Some(body) = field(node, "body").filter(|_| is_function) {
            hooks.extend([Hook::opening(HookKind::Function, body, hit('F', node)), entry(node, body, text)]);
        } else if is_statement(node) {
            hooks.push(Hook::before(HookKind::Line, node, hit('L', node)));
        }
        true
    });
    hooks
}

fn entry(function: Node<'_>, body: Node<'_>, text: &[u8]) -> Hook {
    let (mut insertions, mut results) = (Vec::new(), Vec::new());
    match field(function, "result") {
        Some(list) if list.kind() == "parameter_list" => {
            for result in parts(list) {
                let own = names(result, text);
                if own.is_empty() {
                    results.push(format!("provefixResult{}", results.len()));
                    insertions.push((result.start_byte(), format!("provefixResult{} ", results.len() - 1)));
                }
                results.extend(own.into_iter().filter(|name| name != "_"));
            }
        }
        Some(only) => {
            results.push("provefixResult".to_owned());
            insertions.extend([(only.start_byte(), "(provefixResult ".to_owned()), (only.end_byte(), ")".to_owned())]);
        }
        None => {}
    }
    let parameters = field(function, "parameters").into_iter().flat_map(parts).flat_map(|own| names(own, text));
    // The address of a copy, since that of the parameter would move it to the heap in every call.
    let tap = |name| format!("{{ provefixCopy := {name}; provefixtap.Input(&provefixCopy); {name} = provefixCopy }}; ");
    let taps: String = parameters.filter(|name| name != "_").map(tap).collect();
    let leave = format!("provefixtap.Leave({:?}, {})", names(function, text).concat(), results.join(", "));
    insertions
        .push((body.start_byte() + 1, format!("if provefixtap.Enter() {{ {taps}defer func() {{ {leave} }}() }}; ")));
    Hook { kind: HookKind::Call, lines: line_of(function)..=line_of(body), insertions }
}

pub fn test_hooks(root: Node<'_>, text: &[u8], _: &IsOwn<'_>) -> Vec<Hook> {
    let mut hooks = Vec::new();
    visit(root, |node| {
        let is_test = node.kind() == "function_declaration"
            && names(node, text).iter().any(|name| ["Test", "Fuzz", "Example"].iter().any(|own| name.starts_with(own)));
        if let Some(body) = field(node, "body").filter(|_| is_test) {
            hooks.push(Hook::opening(HookKind::Function, body, "provefixtap.Start(); ".to_owned()));
        } else if callee(node, text).as_deref() == Some("TempDir") {
            hooks.push(Hook::around(HookKind::Input, node, "provefixtap.Folder(".to_owned()));
        } else if let Some(function) = field(node, "function").map(|own| text_of(own, text)) {
            let carrier = CARRIERS.iter().find(|(name, ..)| function.ends_with(name) && !function.starts_with("os."));
            hooks.extend(carrier.and_then(|(_, index, tap)| {
                Some(Hook::around(HookKind::Input, *arguments(node).get(*index)?, format!("provefixtap.{tap}(")))
            }));
        }
        true
    });
    hooks
}
