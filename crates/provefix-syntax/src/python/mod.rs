//! Python: what the gates ask of every language, and a closer reading for repair rules.

mod abilities;
mod flow;
mod module;
mod mutants;
mod nodes;
mod redirect;
mod rewrite;
mod structure;
mod tap;
mod text;
mod tokens;

use std::ops::RangeInclusive;

use tree_sitter::Node;

pub use self::flow::Flow;
pub use self::module::{Argument, Call, Expression, Module};
pub use self::rewrite::{Splice, quoted};
pub use self::text::{Conversion, Text, Unit};
use crate::language::Language;
use crate::{Definition, Mutant, Statement, Token, Use};

pub(crate) struct Python;

impl Language for Python {
    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn line_comment(&self) -> &'static str {
        "# "
    }

    fn escapes(&self) -> &'static [&'static str] {
        &[
            "skip",
            "skipif",
            "skipIf",
            "skipUnless",
            "skipTest",
            "SkipTest",
            "importorskip",
            "xfail",
            "expectedFailure",
            "pytestmark",
            "__test__",
            "autouse",
            "return",
            "continue",
            "break",
            "except",
            "suppress",
            "if",
            "or",
            "exit",
        ]
    }

    fn tokens(&self, root: Node<'_>, text: &[u8]) -> Vec<Token> {
        tokens::tokens(root, text)
    }

    fn definitions(&self, root: Node<'_>, text: &[u8]) -> Vec<Definition> {
        structure::definitions(root, text)
    }

    fn statements(&self, root: Node<'_>, text: &[u8]) -> Vec<Statement> {
        structure::statements(root, text)
    }

    fn uses(&self, root: Node<'_>, text: &[u8]) -> Vec<Use> {
        abilities::uses(root, text)
    }

    fn mutants(&self, root: Node<'_>, text: &[u8], lines: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
        mutants::mutants(root, text, lines)
    }

    fn redirect(&self, root: Node<'_>, text: &[u8], from: &Definition, to: &Definition) -> Option<Vec<u8>> {
        redirect::redirect(root, text, from, to)
    }

    fn tap(&self, root: Node<'_>, text: &[u8]) -> Vec<u8> {
        tap::tap(root, text)
    }
}
