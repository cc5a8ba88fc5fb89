//! What Go and Rust share: their grammars differ in names more than in shape.

mod mutants;
mod switch;
mod tokens;

use std::borrow::Cow;
use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::language::Language;
use crate::nodes::{field, lines_of, parts, text_of, visit};
use crate::{Definition, Hook, Mutant, Statement, Token, Use};

pub(crate) struct Dialect {
    pub grammar: fn() -> tree_sitter::Language,
    pub parsable: fn(&[u8]) -> Cow<'_, [u8]>,
    pub escapes: &'static [&'static str],
    /// The last names of the calls whose texts are for people.
    pub messengers: &'static [&'static str],
    /// The last names of the calls that end a function, or do nothing.
    pub refusals: &'static [&'static str],
    /// An expression of any truth value that never gives one.
    pub trap: &'static str,
    pub is_statement: fn(Node<'_>) -> bool,
    pub definitions: fn(Node<'_>, &[u8]) -> Vec<Definition>,
    pub uses: fn(Node<'_>, &[u8], &[Token]) -> Vec<Use>,
    pub inline_tests: fn(Node<'_>, &[u8]) -> Vec<Definition>,
    pub source_hooks: fn(Node<'_>, &[u8], &str) -> Vec<Hook>,
    pub test_hooks: fn(Node<'_>, &[u8], &IsOwn<'_>) -> Vec<Hook>,
}

/// Whether the project has a function of this name.
pub type IsOwn<'a> = dyn Fn(&str) -> bool + 'a;

impl Dialect {
    pub fn of(path: &str) -> Option<&'static Self> {
        match path.rsplit_once('.')?.1 {
            "go" => Some(&crate::go::GO),
            "rs" => Some(&crate::rust::RUST),
            _ => None,
        }
    }

    /// An `if` without an `else` that does no more than leave, or a call that does the same.
    fn only_refuses(&self, statement: Node<'_>, text: &[u8]) -> bool {
        let own = expression_of(statement);
        if let Some(name) = callee(own, text) {
            return self.refusals.contains(&&*name);
        }
        let Some(branch) = field(own, "consequence").filter(|_| field(own, "alternative").is_none()) else {
            return false;
        };
        let leaves = |only: Node<'_>| {
            let said = text_of(only, text);
            let is_error = ["Err", "err", "None", "false"].iter().any(|word| said.contains(word));
            (said.starts_with("return") && is_error) || self.only_refuses(only, text)
        };
        matches!(statements_of(branch)[..], [only] if leaves(only))
    }
}

/// What a statement consists of, where it is one expression.
fn expression_of(statement: Node<'_>) -> Node<'_> {
    statement.named_child(0).filter(|_| statement.kind() == "expression_statement").unwrap_or(statement)
}

fn statements_of(block: Node<'_>) -> Vec<Node<'_>> {
    let flat = |part| if Node::kind(&part) == "statement_list" { parts(part) } else { vec![part] };
    parts(block).into_iter().flat_map(flat).collect()
}

/// The last name of what a call calls.
pub fn callee(call: Node<'_>, text: &[u8]) -> Option<String> {
    let mut function = field(call, "function").filter(|_| call.kind() == "call_expression")?;
    while let Some(inner) = ["function", "field", "name"].iter().find_map(|name| field(function, name)) {
        function = inner;
    }
    Some(text_of(function, text).into_owned())
}

pub fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    field(call, "arguments").map(parts).unwrap_or_default()
}

/// What a table gives for the longest of its paths that `path` starts with.
pub fn ability_of(table: &[(crate::Ability, &str)], path: &str, separator: &str) -> Option<crate::Ability> {
    let is_below =
        |own: &&str| path.strip_prefix(*own).is_some_and(|rest| rest.is_empty() || rest.starts_with(separator));
    let rows =
        table.iter().flat_map(|(ability, paths)| paths.split(' ').filter(is_below).map(|own| (own.len(), *ability)));
    rows.max().map(|(_, ability)| ability)
}

/// A name or a text that could only serve to recognise a trial.
pub fn looks_for_trial(token: &Token) -> Option<Use> {
    let is_telling = token.text.to_lowercase().contains("provefix") || token.text.starts_with("/proc/self");
    is_telling.then(|| Use { ability: crate::Ability::Environment, what: token.text.clone(), line: token.line })
}

impl Language for Dialect {
    fn grammar(&self) -> tree_sitter::Language {
        (self.grammar)()
    }

    fn parsable<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        (self.parsable)(text)
    }

    fn line_comment(&self) -> &'static str {
        "// "
    }

    fn escapes(&self) -> &'static [&'static str] {
        self.escapes
    }

    fn tokens(&self, root: Node<'_>, text: &[u8]) -> Vec<Token> {
        tokens::tokens(self, root, text)
    }

    fn definitions(&self, root: Node<'_>, text: &[u8]) -> Vec<Definition> {
        (self.definitions)(root, text)
    }

    fn statements(&self, root: Node<'_>, text: &[u8]) -> Vec<Statement> {
        let mut found = Vec::new();
        visit(root, |node| {
            if (self.is_statement)(node) {
                let calls = callee(expression_of(node), text);
                let block = node.parent().and_then(|own| if own.kind() == "block" { Some(own) } else { own.parent() });
                let branch = block.filter(|block| statements_of(*block).first() == Some(&node));
                found.push(Statement {
                    bytes: node.byte_range(),
                    lines: lines_of(node),
                    only_refuses: self.only_refuses(node, text),
                    only_releases: text_of(node, text).ends_with(".Close()") || calls.as_deref() == Some("drop"),
                    calls,
                    defines: None,
                    depends_on_runtime: false,
                    opens_branch_of: branch.and_then(|own| Some(field(own.parent()?, "condition")?.byte_range())),
                });
            }
            true
        });
        found
    }

    fn uses(&self, root: Node<'_>, text: &[u8]) -> Vec<Use> {
        (self.uses)(root, text, &self.tokens(root, text))
    }

    fn mutants(&self, root: Node<'_>, text: &[u8], lines: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
        mutants::mutants(self, root, text, lines)
    }

    fn redirect(&self, _: Node<'_>, _: &[u8], _: &Definition, _: &Definition) -> Option<Vec<u8>> {
        None
    }

    /// A tap may not compile, so the project puts [`Hook`]s in as it builds.
    fn tap(&self, _: Node<'_>, text: &[u8]) -> Vec<u8> {
        text.to_vec()
    }
}
