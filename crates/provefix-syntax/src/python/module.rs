//! A Python file as calls and expressions, for finding and repairing sinks.

use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use super::nodes::{field, imported, is_import, lines_of, parts, string_value, text_of, visit};
use crate::Source;

#[derive(Clone)]
pub struct Module<'a> {
    pub source: &'a Source,
    pub(super) root: Node<'a>,
    /// Each name that an import binds, with what it stands for. A fallback import gives a name twice.
    pub(super) aliases: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Expression<'a> {
    pub(super) node: Node<'a>,
    pub(super) text: &'a [u8],
}

#[derive(Clone)]
pub struct Call<'a> {
    pub whole: Expression<'a>,
    pub function: Expression<'a>,
    pub receiver: Option<Expression<'a>>,
    pub arguments: Vec<Argument<'a>>,
}

#[derive(Clone)]
pub struct Argument<'a> {
    pub keyword: Option<String>,
    /// With its keyword.
    pub bytes: Range<usize>,
    pub value: Expression<'a>,
}

impl<'a> Module<'a> {
    pub fn new(source: &'a Source) -> Option<Self> {
        let root = source.root().filter(|_| source.path().ends_with(".py"))?;
        let mut aliases = Vec::new();
        visit(root, |node| {
            if is_import(node) {
                aliases.extend(imported(node, source.text()));
                let takes_all = parts(node).last().is_some_and(|last| last.kind() == "wildcard_import");
                let from = field(node, "module_name").filter(|_| takes_all);
                aliases.extend(from.map(|from| ("*".to_owned(), text_of(from, source.text()).into_owned())));
            }
            node.kind() != "expression_statement"
        });
        Some(Self { source, root, aliases })
    }

    pub fn whole(&self) -> Expression<'a> {
        Expression { node: self.root, text: self.source.text() }
    }

    /// What lies at these bytes, such as a definition.
    pub fn at(&self, bytes: &Range<usize>) -> Expression<'a> {
        self.whole().with(self.root.descendant_for_byte_range(bytes.start, bytes.end).unwrap_or(self.root))
    }

    /// Whether `call` goes to `pattern`: a dotted name with import aliases resolved, or `*.name` for any method.
    pub fn calls(&self, call: &Call<'_>, pattern: &str) -> bool {
        if let Some(method) = pattern.strip_prefix("*.") {
            return call.receiver.is_some() && call.name() == method;
        }
        let written = call.function.source();
        let (first, rest) = written.split_at(written.find('.').unwrap_or(written.len()));
        let is_imported = self.aliases.iter().any(|(name, _)| name == first);
        let meanings = self.aliases.iter().filter_map(|(name, target)| match name.as_str() {
            "*" if !is_imported => Some(format!("{target}.{written}")),
            _ => (name == first).then(|| format!("{target}{rest}")),
        });
        let is_builtin = !is_imported && written == pattern && !pattern.contains('.') && !self.defines(pattern);
        // A project may carry its own copy of a library.
        let is_vendored = |meaning: &str| pattern.contains('.') && meaning.ends_with(&format!(".{pattern}"));
        is_builtin || meanings.into_iter().any(|meaning| meaning == pattern || is_vendored(&meaning))
    }

    /// Whether the module itself, outside any class, defines or imports this name.
    pub fn defines(&self, name: &str) -> bool {
        self.source.definitions().iter().any(|own| own.owner.is_empty() && own.names.iter().any(|own| own == name))
    }
}

impl<'a> Expression<'a> {
    pub(super) fn with(self, node: Node<'a>) -> Self {
        Self { node, ..self }
    }

    pub(super) fn field(self, name: &str) -> Option<Self> {
        field(self.node, name).map(|node| self.with(node))
    }

    pub(super) fn parts(self) -> Vec<Self> {
        parts(self.node).into_iter().map(|node| self.with(node)).collect()
    }

    /// Itself and all that is inside it, in source order.
    pub(super) fn all(self) -> Vec<Self> {
        let mut found = Vec::new();
        visit(self.node, |node| {
            found.push(self.with(node));
            true
        });
        found
    }

    pub fn bytes(self) -> Range<usize> {
        self.node.byte_range()
    }

    pub fn lines(self) -> RangeInclusive<u32> {
        lines_of(self.node)
    }

    pub fn source(self) -> String {
        text_of(self.node, self.text).into_owned()
    }

    /// The value of a plain string.
    pub fn literal(self) -> Option<String> {
        string_value(self.node, self.text)
    }

    pub fn name(self) -> Option<String> {
        (self.node.kind() == "identifier").then(|| self.source())
    }

    /// Whether it is made of literals, and of names in capitals.
    pub fn is_constant(self) -> bool {
        let is_capitals = |name: Self| !name.source().contains(char::is_lowercase);
        match self.node.kind() {
            "identifier" => is_capitals(self) || self.source() == "__file__",
            "attribute" => self.field("attribute").is_some_and(is_capitals),
            "call" => false,
            _ => self.parts().into_iter().all(Self::is_constant),
        }
    }

    pub fn as_call(self) -> Option<Call<'a>> {
        let (function, list) = (self.field("function")?, self.field("arguments")?);
        let argument = |whole: Self| match whole.node.kind() {
            "keyword_argument" => Argument {
                keyword: whole.field("name").map(Self::source),
                bytes: whole.bytes(),
                value: whole.field("value").unwrap_or(whole),
            },
            _ => Argument { keyword: None, bytes: whole.bytes(), value: whole },
        };
        let arguments = if list.node.kind() == "argument_list" { list.parts() } else { vec![list] };
        let arguments = arguments.into_iter().map(argument).collect();
        Some(Call { whole: self, function, receiver: function.field("object"), arguments })
    }

    pub fn calls(self) -> Vec<Call<'a>> {
        self.all().into_iter().filter_map(Self::as_call).collect()
    }

    /// The fixed texts that it looks things up by, as in `form["name"]` and `query.get("page")`.
    pub fn keys(self) -> Vec<String> {
        let key = |inner: Self| match inner.as_call() {
            Some(call) if matches!(call.name().as_str(), "get" | "getlist" | "pop") => {
                Some(call.arguments.first()?.value)
            }
            _ => inner.field("subscript"),
        };
        let mut keys: Vec<String> = self.all().into_iter().filter_map(key).filter_map(Self::literal).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    /// The innermost function around it.
    pub fn function(self) -> Option<Self> {
        let mut around = std::iter::successors(self.node.parent(), Node::parent);
        around.find(|node| node.kind() == "function_definition").map(|node| self.with(node))
    }

    /// Whether it is a parameter that is annotated as a string.
    pub fn is_declared_text(self) -> bool {
        let parameters = self.function().and_then(|function| function.field("parameters")).map(Self::parts);
        parameters.into_iter().flatten().any(|parameter| {
            parameter.parts().first().map(|name| name.source()) == self.name()
                && parameter.field("type").is_some_and(|kind| kind.source() == "str")
        })
    }

    /// Its place among the parameters of the function around it, not counting `self`, if it is one of them.
    pub fn parameter_position(self) -> Option<usize> {
        let name = self.name()?;
        let first_name = |parameter: Self| parameter.all().into_iter().find_map(Self::name);
        let names = self.function()?.field("parameters")?.parts().into_iter().filter_map(first_name);
        names.filter(|name| name != "self" && name != "cls").position(|own| own == name)
    }
}

impl<'a> Call<'a> {
    /// The last part of what is called.
    pub fn name(&self) -> String {
        self.function.field("attribute").unwrap_or(self.function).source()
    }

    pub fn argument(&self, position: Option<usize>, keyword: Option<&str>) -> Option<&Argument<'a>> {
        let by_keyword = self.arguments.iter().find(|own| own.keyword.is_some() && own.keyword.as_deref() == keyword);
        by_keyword.or_else(|| self.arguments.get(position?).filter(|own| own.keyword.is_none()))
    }
}
