//! JavaScript and TypeScript.

mod abilities;
mod definitions;
mod instrument;
mod mutants;
mod nodes;
mod reading;
mod statements;
mod tokens;

use std::ops::RangeInclusive;

use tree_sitter::Node;

pub use self::instrument::instrumented;
pub use self::reading::{Argument, Call, Piece, Store, calls, parameters_of, stores};
use crate::language::Language;
use crate::{Definition, Mutant, Statement, Token, Use};

#[derive(PartialEq)]
pub(crate) enum JavaScript {
    Plain,
    Typed,
    TypedWithMarkup,
}

pub fn is_code(path: &str) -> bool {
    JavaScript::of(path).is_some()
}

impl JavaScript {
    pub(crate) fn of(path: &str) -> Option<&'static Self> {
        match path.rsplit_once('.')?.1 {
            "js" | "cjs" | "mjs" | "jsx" => Some(&Self::Plain),
            "ts" | "cts" | "mts" => Some(&Self::Typed),
            "tsx" => Some(&Self::TypedWithMarkup),
            _ => None,
        }
    }

    /// The runner's global, written so that a type checker accepts it.
    fn hooks(&self) -> &'static str {
        if *self == Self::Plain { "_provefix_" } else { "(globalThis as any)._provefix_" }
    }
}

impl Language for JavaScript {
    fn grammar(&self) -> tree_sitter::Language {
        match self {
            Self::Plain => tree_sitter_javascript::LANGUAGE.into(),
            Self::Typed => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Self::TypedWithMarkup => tree_sitter_typescript::LANGUAGE_TSX.into(),
        }
    }

    fn line_comment(&self) -> &'static str {
        "// "
    }

    fn escapes(&self) -> &'static [&'static str] {
        &[
            "skip", "skipIf", "runIf", "todo", "only", "fails", "failing", "return", "continue", "break", "catch",
            "if", "||", "exit", "not",
        ]
    }

    fn tokens(&self, root: Node<'_>, text: &[u8]) -> Vec<Token> {
        tokens::tokens(root, text)
    }

    fn definitions(&self, root: Node<'_>, text: &[u8]) -> Vec<Definition> {
        definitions::definitions(root, text)
    }

    fn statements(&self, root: Node<'_>, text: &[u8]) -> Vec<Statement> {
        statements::statements(root, text)
    }

    fn uses(&self, root: Node<'_>, text: &[u8]) -> Vec<Use> {
        abilities::uses(root, text)
    }

    fn mutants(&self, root: Node<'_>, text: &[u8], lines: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
        mutants::mutants(root, text, lines)
    }

    fn redirect(&self, root: Node<'_>, text: &[u8], from: &Definition, to: &Definition) -> Option<Vec<u8>> {
        definitions::redirect(root, text, from, to)
    }

    fn tap(&self, root: Node<'_>, text: &[u8]) -> Vec<u8> {
        instrument::tap(root, text, self.hooks())
    }
}
