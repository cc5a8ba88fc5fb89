//! What each language tells about a file. Lines count from 1.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

pub(crate) trait Language: Sync {
    fn grammar(&self) -> tree_sitter::Language;
    /// The text that the grammar gets. Each byte keeps its place.
    fn parsable<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        text.into()
    }
    fn line_comment(&self) -> &'static str;
    /// Words that keep a test from running or from failing.
    fn escapes(&self) -> &'static [&'static str];
    fn tokens(&self, root: Node<'_>, text: &[u8]) -> Vec<Token>;
    /// Comments and documentation, in order.
    fn prose(&self, root: Node<'_>, text: &[u8]) -> Vec<Range<usize>> {
        crate::prose::by_grammar(root, &self.tokens(root, text))
    }
    fn definitions(&self, root: Node<'_>, text: &[u8]) -> Vec<Definition>;
    fn statements(&self, root: Node<'_>, text: &[u8]) -> Vec<Statement>;
    fn uses(&self, root: Node<'_>, text: &[u8]) -> Vec<Use>;
    fn mutants(&self, root: Node<'_>, text: &[u8], lines: &dyn Fn(RangeInclusive<u32>) -> bool) -> Vec<Mutant>;
    /// The file with the function at `from` handing its arguments on to the one at `to`, if that can take them.
    fn redirect(&self, root: Node<'_>, text: &[u8], from: &Definition, to: &Definition) -> Option<Vec<u8>>;
    /// The file with each argument of each call passed through the runner's tap, on the same lines.
    fn tap(&self, root: Node<'_>, text: &[u8]) -> Vec<u8>;
}

/// A part of the program's meaning. Comments, documentation, type annotations and error messages have none.
#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub text: String,
    pub offset: usize,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TokenKind {
    Name,
    Text,
    Number,
    Symbol,
    /// The start or end of a block, or the end of a statement.
    Structure,
}

impl Token {
    /// Starts the text of a literal that holds bytes.
    pub(crate) const BYTES: char = '\u{e000}';

    /// The value of a text or bytes literal.
    pub fn literal(&self) -> Option<&str> {
        (self.kind == TokenKind::Text).then(|| self.text.trim_start_matches(Self::BYTES))
    }

    pub fn key(&self) -> (TokenKind, &str) {
        (self.kind, &self.text)
    }
}

/// A statement of the module or of a class. Nested functions belong to the function around them.
#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: DefinitionKind,
    /// The classes around it, each with a closing dot.
    pub owner: String,
    pub names: Vec<String>,
    /// With its decorators. Of a class, only the heading.
    pub bytes: Range<usize>,
    pub lines: RangeInclusive<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Function,
    Class,
    Import,
    Assignment,
    Other,
}

impl Definition {
    pub fn qualified_name(&self) -> String {
        format!("{}{}", self.owner, self.names.join(", "))
    }
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub bytes: Range<usize>,
    pub lines: RangeInclusive<u32>,
    /// It can only raise an error.
    pub only_refuses: bool,
    /// It closes a file, or the like.
    pub only_releases: bool,
    /// The function that it calls, when it is nothing but that call.
    pub calls: Option<String>,
    /// The function, or the variable with a constant value, that it does no more than define.
    pub defines: Option<String>,
    /// It runs only on some versions or platforms.
    pub depends_on_runtime: bool,
    /// The condition of the branch that it opens.
    pub opens_branch_of: Option<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ability {
    Processes,
    Network,
    DynamicCode,
    /// A look at variables, the stack, loaded modules or the test runner.
    Environment,
    /// Ending the process, or hooking into the runtime.
    Runtime,
    /// Turning a sanitizer off, hooking into one, or asking whether one is there.
    Instrumentation,
}

impl Ability {
    /// Its name in `--allow`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Processes => "processes",
            Self::Network => "network",
            Self::DynamicCode => "dynamic-code",
            Self::Environment => "environment",
            Self::Runtime => "runtime",
            Self::Instrumentation => "settings",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Use {
    pub ability: Ability,
    /// What is used, with import aliases resolved.
    pub what: String,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub kind: MutantKind,
    pub bytes: Range<usize>,
    pub replacement: String,
    /// The bytes that it is about. It is a mutant of a patch when the patch added a token there.
    pub subject: Range<usize>,
    pub line: u32,
    /// Set when the mutant makes a condition always go one way.
    pub switch: Option<Switch>,
}

/// Two more replacements for a mutant's bytes.
#[derive(Clone, Debug)]
pub struct Switch {
    pub condition: String,
    /// The condition always goes the other way.
    pub flipped: String,
    /// The process ends if the condition ever goes the other way.
    pub tripwire: String,
}

/// From the coarsest to the finest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MutantKind {
    Statement,
    Argument,
    Condition,
    Conjunct,
    Operator,
    Call,
    Literal,
    Pattern,
}
