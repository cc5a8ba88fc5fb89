use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use tree_sitter::{Node, Parser, Tree};

use crate::c::C;
use crate::language::Language;
use crate::python::Python;
use crate::{Definition, DefinitionKind, Mutant, Statement, Token, Use, plain, prose};

/// One version of one file. A file in an unknown language has tokens and nothing else.
pub struct Source {
    path: String,
    text: Vec<u8>,
    parsed: Option<(&'static dyn Language, Tree)>,
    tokens: OnceLock<Vec<Token>>,
    definitions: OnceLock<Vec<Definition>>,
}

impl Source {
    pub fn parse(path: &str, text: impl Into<Vec<u8>>) -> Self {
        let text = text.into();
        let python = path.ends_with(".py").then_some(&Python as &'static dyn Language);
        let language = python.or_else(|| Some(C::of(path)?));
        let language = language.or_else(|| Some(crate::javascript::JavaScript::of(path)?));
        let language = language.or_else(|| Some(crate::braces::Dialect::of(path)?));
        let parsed = language.and_then(|language| {
            let mut parser = Parser::new();
            parser.set_language(&language.grammar()).ok()?;
            Some((language, parser.parse(language.parsable(&text), None)?))
        });
        Self { path: path.to_owned(), text, parsed, tokens: OnceLock::new(), definitions: OnceLock::new() }
    }

    fn ask<T>(&self, question: impl FnOnce(&dyn Language, Node<'_>) -> T) -> Option<T> {
        self.parsed.as_ref().map(|(language, tree)| question(*language, tree.root_node()))
    }

    pub(crate) fn root(&self) -> Option<Node<'_>> {
        self.parsed.as_ref().map(|(_, tree)| tree.root_node())
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn is_code(&self) -> bool {
        self.parsed.is_some()
    }

    pub fn has_syntax_error(&self) -> bool {
        self.ask(|_, root| root.has_error()).unwrap_or(false)
    }

    pub(crate) fn lines(&self) -> Vec<&[u8]> {
        self.text.split_inclusive(|byte| *byte == b'\n').collect()
    }

    pub fn excerpt(&self, lines: RangeInclusive<u32>) -> String {
        let chosen: Vec<&[u8]> =
            (1..).zip(self.lines()).filter(|(line, _)| lines.contains(line)).map(|(_, text)| text).collect();
        String::from_utf8_lossy(&chosen.concat()).trim_end().to_owned()
    }

    pub fn slice(&self, bytes: Range<usize>) -> String {
        String::from_utf8_lossy(&self.text[bytes]).into_owned()
    }

    pub fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| {
            self.ask(|language, root| language.tokens(root, &self.text)).unwrap_or_else(|| plain::tokens(&self.text))
        })
    }

    pub fn tokens_in(&self, bytes: &Range<usize>) -> &[Token] {
        let index = |offset| self.tokens().partition_point(|token| token.offset < offset);
        &self.tokens()[index(bytes.start)..index(bytes.end)]
    }

    /// Whether both are the same program, but for comments, layout, annotations and error messages.
    pub fn means_the_same(&self, other: &Self) -> bool {
        match self.is_code() {
            true => self.tokens().iter().map(Token::key).eq(other.tokens().iter().map(Token::key)),
            false => self.text == other.text,
        }
    }

    /// The text without comments, documentation and error messages. In an unknown language, all may be such.
    pub fn without_prose(&self) -> Vec<u8> {
        self.ask(|language, root| prose::removed(&self.text, &language.prose(root, &self.text))).unwrap_or_default()
    }

    pub fn definitions(&self) -> &[Definition] {
        self.definitions
            .get_or_init(|| self.ask(|language, root| language.definitions(root, &self.text)).unwrap_or_default())
    }

    pub fn definition_at(&self, line: u32) -> Option<&Definition> {
        self.definitions().iter().find(|definition| definition.lines.contains(&line))
    }

    pub fn function_at(&self, line: u32) -> Option<&Definition> {
        self.definition_at(line).filter(|definition| definition.kind == DefinitionKind::Function)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Definition> {
        self.definitions().iter().filter(|definition| definition.kind == DefinitionKind::Function)
    }

    /// The definition here that has the same name as one of another version. A later one hides an earlier one.
    pub fn counterpart(&self, other: &Definition) -> Option<&Definition> {
        self.definitions()
            .iter()
            .rfind(|own| !own.names.is_empty() && own.owner == other.owner && own.names == other.names)
    }

    /// Whether `other` has a definition with the same name and the same meaning as this file's `own`.
    pub fn is_alike(&self, own: &Definition, other: &Self) -> bool {
        let keys = self.tokens_in(&own.bytes).iter().map(Token::key);
        other.counterpart(own).is_some_and(|theirs| keys.eq(other.tokens_in(&theirs.bytes).iter().map(Token::key)))
    }

    pub fn statements(&self) -> Vec<Statement> {
        self.ask(|language, root| language.statements(root, &self.text)).unwrap_or_default()
    }

    pub fn uses(&self) -> Vec<Use> {
        self.ask(|language, root| language.uses(root, &self.text)).unwrap_or_default()
    }

    pub(crate) fn mutants(&self, lines: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant> {
        self.ask(|language, root| language.mutants(root, &self.text, lines)).unwrap_or_default()
    }

    pub fn replaced(&self, bytes: &Range<usize>, replacement: &str) -> Vec<u8> {
        [&self.text[..bytes.start], replacement.as_bytes(), &self.text[bytes.end..]].concat()
    }

    /// The file as a test whose inputs the runner can note and swap.
    pub fn tapped(&self) -> Vec<u8> {
        let tapped = self.ask(|language, root| (!root.has_error()).then(|| language.tap(root, &self.text)));
        tapped.flatten().unwrap_or_else(|| self.text.clone())
    }

    /// The file with one function doing no more than to call another public one of the same class or module.
    pub fn redirected(&self, from: &Definition, to: &Definition) -> Option<Vec<u8>> {
        self.ask(|language, root| language.redirect(root, &self.text, from, to)).flatten()
    }

    pub(crate) fn line_comment(&self) -> Option<&'static str> {
        self.ask(|language, _| language.line_comment())
    }

    pub(crate) fn escapes(&self) -> &'static [&'static str] {
        self.ask(|language, _| language.escapes()).unwrap_or_default()
    }
}
