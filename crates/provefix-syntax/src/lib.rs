//! Reads source files: their definitions, tokens, abilities and mutants, and how two versions differ.

mod braces;
mod c;
mod edit;
mod go;
mod hooks;
mod inline_tests;
pub mod javascript;
mod language;
mod nodes;
mod patterns;
mod plain;
mod prose;
pub mod python;
mod revision;
mod rust;
mod source;
mod weakening;

pub use edit::Edit;
pub use hooks::{Hook, HookKind};
pub use language::{Ability, Definition, DefinitionKind, Mutant, MutantKind, Statement, Switch, Token, TokenKind, Use};
pub use revision::{Hunk, Revision};
pub use source::Source;
pub use weakening::Weakening;
