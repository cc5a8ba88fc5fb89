//! One call of a sink, and the facts about it that rules and tests can use.

use provefix_catalog::{Fact, Pattern, Sink, Takes};
use provefix_evidence::Location;
use provefix_syntax::python::{Call, Expression, Module, Text, Unit, quoted};
use regex::{Captures, Regex};

use super::codebase::Codebase;
use super::holes::{Walk, concatenation, may_be_input};

#[derive(Clone)]
pub struct Site<'a> {
    pub module: Module<'a>,
    pub sink: &'static Sink,
    /// The call, or the string that is the sink.
    pub whole: Expression<'a>,
    pub argument: Option<Expression<'a>>,
    /// Set when the call goes to a function of the project that hands the argument on to the sink there.
    pub wrapped: Option<Location>,
}

/// A name joined to a folder.
pub struct Joined<'a> {
    pub whole: Expression<'a>,
    pub first: Option<Expression<'a>>,
    /// Code for the folder, when only one name is joined to it.
    pub folder: Option<String>,
}

/// The argument at any of `places`: positions, keywords, or `receiver`.
pub fn argument_at<'a>(call: &Call<'a>, places: &[String]) -> Option<Expression<'a>> {
    places.iter().find_map(|place| match place.as_str() {
        "receiver" => call.receiver,
        _ => call.argument(place.parse().ok(), Some(place)).map(|argument| argument.value),
    })
}

impl<'a> Site<'a> {
    pub fn new(module: &Module<'a>, sink: &'static Sink, call: &Call<'a>) -> Self {
        let inner = |outer: Expression<'a>| {
            let wrapper = outer.as_call().filter(|call| sink.through.contains(&call.name()));
            wrapper.and_then(|call| Some(call.arguments.first()?.value)).unwrap_or(outer)
        };
        let argument = argument_at(call, &sink.argument).map(inner);
        Self { module: module.clone(), sink, whole: call.whole, argument, wrapped: None }
    }

    pub fn location(&self) -> Location {
        Location { path: self.module.source.path().to_owned(), line: *self.whole.lines().start() }
    }

    /// The sink's own call, which rules may change.
    pub fn call(&self) -> Option<Call<'a>> {
        self.whole.as_call().filter(|_| self.wrapped.is_none() && !self.sink.calls.is_empty())
    }

    pub fn walk(&self, codebase: &'a Codebase<'a>, quotes: &'a str) -> Option<Walk<'a>> {
        self.argument.map(|argument| Walk::from(codebase, &self.module, argument, quotes))
    }

    pub fn is_written_unsafely(&self) -> bool {
        self.wrapped.is_some() || Pattern::admits(&self.sink.when, &self.sink.unless, &self.whole.source())
    }

    pub fn takes_input(&self, codebase: &'a Codebase<'a>) -> bool {
        let has_text = |text: &Pattern| self.walk(codebase, "").is_some_and(|walk| text.0.is_match(&walk.outline));
        let takes = match self.sink.takes {
            Takes::Anything => true,
            Takes::Input => self.argument.is_some_and(|argument| may_be_input(&self.module, argument)),
            Takes::Text => self.walk(codebase, "").is_some_and(|walk| !walk.holes.is_empty()),
            Takes::Path => !self.joined().is_empty(),
        };
        takes && self.sink.text.as_ref().is_none_or(has_text)
    }

    pub fn joined(&self) -> Vec<Joined<'a>> {
        let Some(flow) = self.argument.map(|argument| self.module.flow(argument)) else { return Vec::new() };
        let is_input = |part: &Expression<'_>| may_be_input(&self.module, *part);
        let joins = flow.joins.iter().filter(|(_, parts)| parts.iter().skip(1).any(is_input)).map(|(whole, parts)| {
            Joined { whole: *whole, first: Some(parts[0]), folder: (parts.len() == 2).then(|| parts[0].source()) }
        });
        let in_text = |text: &Text<'a>| {
            let name = 1 + text.units.iter().skip(1).position(|unit| unit.value().as_ref().is_some_and(is_input))?;
            let slash = text.units[..name].iter().rposition(|unit| unit.letter() == Some('/'));
            let folder = &text.units[..slash.or((name == 1 && text.units[0].value().is_some()).then_some(1))?.max(1)];
            let folder = if let [Unit::Value(only, _)] = folder { only.source() } else { concatenation(folder) };
            Some(Joined { whole: text.whole, first: text.units[0].value(), folder: Some(folder) })
        };
        joins.chain(flow.texts.iter().filter_map(in_text)).collect()
    }

    /// The parameters that choose the program, the code or the folder by design, since the text starts with them.
    pub fn leading_names(&self) -> Vec<String> {
        let texts = self.argument.map(|argument| self.module.flow(argument).texts).unwrap_or_default();
        let leads = |text: &Text<'a>| {
            text.units.first()?.value().filter(|_| text.units[1..].iter().any(|unit| unit.value().is_some()))
        };
        let firsts = self.joined().into_iter().filter_map(|joined| joined.first).chain(texts.first().and_then(leads));
        let names = firsts.flat_map(|first| self.module.flow(first).ends).map(Expression::source);
        names.map(|name| name.trim_start_matches("self.").trim_start_matches('_').to_owned()).collect()
    }

    /// `template` with each `{fact}` filled in. `None` when the site lacks one.
    pub fn fill(&self, template: &str, more: &[(&str, String)]) -> Option<String> {
        let mut is_whole = true;
        let filled = Regex::new(r"\{([a-z]+)\}").ok()?.replace_all(template, |found: &Captures<'_>| {
            let given = more.iter().find(|(name, _)| *name == &found[1]).map(|(_, code)| code.clone());
            given.or_else(|| self.fact(&found[1])).unwrap_or_else(|| {
                is_whole = false;
                String::new()
            })
        });
        is_whole.then(|| filled.into_owned())
    }

    fn fact(&self, name: &str) -> Option<String> {
        match name {
            "argument" => self.argument.map(Expression::source),
            "receiver" => self.call()?.receiver.map(Expression::source),
            "name" => Some(self.call()?.name()),
            "program" => {
                let outline = Text::outline(&self.module.flow(self.argument?).texts.first()?.units);
                let is_name =
                    |word: &&str| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
                outline.split_whitespace().next().filter(is_name).map(str::to_owned)
            }
            "base" => {
                let names = self.joined().into_iter().find_map(|joined| joined.first)?.variables();
                names.into_iter().find(|name| self.module.defines(name) && !name.contains(char::is_lowercase))
            }
            "keys" => {
                let keys: Vec<String> = self.module.whole().keys().iter().map(|key| quoted(key)).collect();
                Some(format!("[{}]", keys.join(", ")))
            }
            _ => self.sink.facts.get(name)?.iter().find_map(|source| self.look_up(source)),
        }
    }

    fn look_up(&self, fact: &Fact) -> Option<String> {
        let call = match &fact.of {
            Some(callee) => self.module.whole().calls().into_iter().find(|call| self.module.calls(call, callee))?,
            None => self.call()?,
        };
        let is_empty =
            |value: &Expression<'_>| value.source() == "None" || value.literal().is_some_and(|text| text.is_empty());
        argument_at(&call, &fact.argument)
            .filter(|value| !is_empty(value))
            .map(Expression::source)
            .or_else(|| fact.default.clone())
    }
}
