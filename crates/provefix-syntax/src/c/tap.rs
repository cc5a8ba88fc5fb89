//! A fuzz harness that notes what its calls return. The project's runner defines the `PROVEFIX_` macros.

use tree_sitter::Node;

use crate::nodes::{field, text_of, visit};

const ENTRY: &str = "LLVMFuzzerTestOneInput";
/// Their results tell nothing about the project, or are no values.
const UNTAPPED: &str = "malloc calloc realloc free alloca memcpy memmove memset printf fprintf snprintf sprintf puts \
    fputs fopen fclose fread fwrite open close read write unlink mkstemp getpid abort exit assert va_start va_end \
    va_arg offsetof setjmp sigsetjmp longjmp static_assert";

pub fn tap(root: Node<'_>, text: &[u8]) -> Vec<u8> {
    let mut insertions: Vec<(usize, String)> = Vec::new();
    visit(root, |node| {
        let Some(body) = field(node, "body").filter(|_| node.kind() == "function_definition") else { return true };
        let name = field(node, "declarator").and_then(|declarator| field(declarator, "declarator"));
        if name.is_some_and(|name| text_of(name, text) == ENTRY) {
            insertions.push((body.start_byte() + 1, format!(" PROVEFIX_ENTER({ENTRY});")));
        }
        visit(body, |call| {
            let Some(name) = tapped_name(call, text) else { return call.kind() != "sizeof_expression" };
            let is_unused = call.parent().is_some_and(|parent| {
                parent.kind() == "expression_statement"
                    || field(parent, "type").is_some_and(|cast| text_of(cast, text) == "void")
            });
            let wrapper = if is_unused { "PROVEFIX_UNUSED" } else { "PROVEFIX_VALUE" };
            insertions
                .extend([(call.start_byte(), format!("{wrapper}({name:?}, ")), (call.end_byte(), ")".to_owned())]);
            false
        });
        false
    });
    let (mut tapped, mut copied) = (Vec::new(), 0);
    for (offset, inserted) in insertions {
        tapped.extend(text[copied..offset].iter().chain(inserted.as_bytes()));
        copied = offset;
    }
    tapped.extend(&text[copied..]);
    tapped
}

fn tapped_name(call: Node<'_>, text: &[u8]) -> Option<String> {
    let callee = field(call, "function").filter(|_| call.kind() == "call_expression")?;
    let whole = text_of(field(callee, "field").unwrap_or(callee), text);
    let name = whole.split('<').next()?.rsplit("::").next()?.trim();
    // A name in capitals is a macro, which may be a whole statement.
    let is_function = name.contains(|letter: char| letter.is_ascii_lowercase())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !name.ends_with("_cast")
        && !name.starts_with("__")
        && !whole.starts_with("std::");
    (is_function && !UNTAPPED.split(' ').any(|other| other == name)).then(|| name.to_owned())
}
