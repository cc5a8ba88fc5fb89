//! C and C++. Macros hide too much from a grammar, so tokens and definitions come from the text alone, and the
//! grammar is asked only about the statements inside a function.

mod abilities;
mod definitions;
mod lexer;
mod mutants;
mod statements;
mod tap;

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use crate::language::Language;
use crate::{Definition, Mutant, Statement, Token, Use};

pub enum C {
    Plain,
    PlusPlus,
}

impl C {
    pub fn of(path: &str) -> Option<&'static Self> {
        match path.rsplit_once('.')?.1 {
            "c" => Some(&Self::Plain),
            "h" | "cc" | "cpp" | "cxx" | "c++" | "C" | "hh" | "hpp" | "hxx" | "inc" | "inl" | "ipp" | "tcc" => {
                Some(&Self::PlusPlus)
            }
            _ => None,
        }
    }
}

impl Language for C {
    fn grammar(&self) -> tree_sitter::Language {
        match self {
            Self::Plain => tree_sitter_c::LANGUAGE.into(),
            Self::PlusPlus => tree_sitter_cpp::LANGUAGE.into(),
        }
    }

    fn parsable<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let mut blanked = text.to_vec();
        for hidden in lexer::lex(text).hidden {
            blanked[hidden].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        blanked.into()
    }

    fn line_comment(&self) -> &'static str {
        "// "
    }

    fn escapes(&self) -> &'static [&'static str] {
        &["return", "goto", "continue", "exit", "_exit", "_Exit", "undef", "NDEBUG", "GTEST_SKIP", "SKIP", "skip"]
    }

    fn tokens(&self, _: Node<'_>, text: &[u8]) -> Vec<Token> {
        lexer::lex(text).tokens
    }

    fn prose(&self, _: Node<'_>, text: &[u8]) -> Vec<Range<usize>> {
        lexer::lex(text).comments
    }

    fn definitions(&self, _: Node<'_>, text: &[u8]) -> Vec<Definition> {
        definitions::definitions(text)
    }

    fn statements(&self, root: Node<'_>, text: &[u8]) -> Vec<Statement> {
        statements::statements(root, text)
    }

    fn uses(&self, _: Node<'_>, text: &[u8]) -> Vec<Use> {
        abilities::uses(&lexer::lex(text).tokens)
    }

    fn mutants(&self, root: Node<'_>, text: &[u8], lines: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
        mutants::mutants(root, text, lines)
    }

    fn redirect(&self, _: Node<'_>, _: &[u8], _: &Definition, _: &Definition) -> Option<Vec<u8>> {
        None
    }

    fn tap(&self, root: Node<'_>, text: &[u8]) -> Vec<u8> {
        tap::tap(root, text)
    }
}
