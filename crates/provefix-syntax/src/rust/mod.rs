//! Rust.

mod abilities;
mod hooks;
mod items;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::Node;

use crate::braces::Dialect;

static CALL_LIKE_MACRO: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)\b((debug_)?assert(_eq|_ne)?|format|e?print(ln)?|write(ln)?|panic|unreachable|ensure|bail)!\(";
    Regex::new(pattern).expect("the pattern is valid")
});

pub(crate) static RUST: Dialect = Dialect {
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    parsable,
    escapes: &[
        "ignore",
        "should_panic",
        "cfg",
        "cfg_attr",
        "return",
        "continue",
        "break",
        "if",
        "||",
        "catch_unwind",
        "exit",
    ],
    messengers: &[
        "assert!",
        "debug_assert!",
        "panic!",
        "unreachable!",
        "ensure!",
        "bail!",
        "eprintln!",
        "expect",
        "Err",
    ],
    refusals: &["assert!", "assert_eq!", "assert_ne!", "panic!", "unreachable!", "ensure!", "bail!"],
    trap: "panic!()",
    is_statement,
    definitions: items::definitions,
    uses: abilities::uses,
    inline_tests: items::inline_tests,
    source_hooks: hooks::source_hooks,
    test_hooks: hooks::test_hooks,
};

/// The grammar sees only tokens in a macro's arguments. Those that take expressions are read as calls.
fn parsable(text: &[u8]) -> Cow<'_, [u8]> {
    let mut changed = text.to_vec();
    for found in CALL_LIKE_MACRO.find_iter(text) {
        changed[found.end() - 2] = b'_';
    }
    changed.into()
}

/// The expression that ends a block is one too.
fn is_statement(node: Node<'_>) -> bool {
    let is_other =
        node.is_extra() || node.kind().ends_with("_item") || matches!(node.kind(), "label" | "use_declaration");
    node.is_named() && !is_other && node.parent().is_some_and(|parent| parent.kind() == "block")
}
