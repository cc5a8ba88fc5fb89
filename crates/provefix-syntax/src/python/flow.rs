//! A short walk from an expression back to where its text comes from, within one file.

use super::{Call, Expression, Module, Text, Unit};

/// Calls that hand on the text of their first argument, or of the object that they are called on.
const PASSING: [&str; 16] = [
    "str", "join", "text", "compile", "parse", "Request", "Path", "abspath", "normpath", "realpath", "dedent", "strip",
    "encode", "resolve", "absolute", "Markup",
];

#[derive(Default)]
pub struct Flow<'a> {
    /// The strings that go into it, in the order of the source. The walk does not enter their values.
    pub texts: Vec<Text<'a>>,
    /// The paths that are joined on the way, each with its parts.
    pub joins: Vec<(Expression<'a>, Vec<Expression<'a>>)>,
    /// Where the walk ends: parameters, attributes, and other calls.
    pub ends: Vec<Expression<'a>>,
}

impl<'a> Module<'a> {
    pub fn flow(&self, start: Expression<'a>) -> Flow<'a> {
        let (mut flow, mut pending, mut seen) = (Flow::default(), vec![start], Vec::new());
        while let Some(next) = pending.pop() {
            if seen.contains(&next.node.id()) {
                continue;
            }
            seen.push(next.node.id());
            if let Some(text) = self.text(next) {
                flow.texts.push(text);
            } else if let Some(parts) = self.joined(next) {
                flow.joins.push((next, parts));
            } else {
                let origins = self.origins(next);
                flow.ends.extend((origins.is_empty() || next.parameter_position().is_some()).then_some(next));
                pending.extend(origins);
            }
        }
        flow.texts.sort_by_key(|text| text.whole.bytes().start);
        flow
    }

    fn origins(&self, value: Expression<'a>) -> Vec<Expression<'a>> {
        match (value.node.kind(), value.as_call()) {
            ("identifier", _) => self.assignments(value),
            ("list" | "tuple" | "expression_list" | "parenthesized_expression" | "boolean_operator", _) => {
                value.parts()
            }
            ("conditional_expression", _) => value.parts().into_iter().step_by(2).collect(),
            ("list_comprehension" | "generator_expression", _) => Vec::from_iter(value.field("body")),
            (_, Some(call)) if PASSING.contains(&call.name().as_str()) => {
                let is_method = matches!(call.name().as_str(), "strip" | "encode" | "resolve" | "absolute");
                Vec::from_iter(if is_method { call.receiver } else { call.arguments.first().map(|first| first.value) })
            }
            _ => Vec::new(),
        }
    }

    fn joined(&self, path: Expression<'a>) -> Option<Vec<Expression<'a>>> {
        if path.field("operator").is_some_and(|operator| operator.node.kind() == "/") {
            return Some(path.parts());
        }
        let call = path.as_call()?;
        let values = call.arguments.iter().map(|argument| argument.value);
        if call.name() == "joinpath" {
            return Some(call.receiver.into_iter().chain(values).collect());
        }
        let joins = ["os.path.join", "posixpath.join", "pathlib.Path"].iter().any(|name| self.calls(&call, name));
        (joins && call.arguments.len() > 1).then(|| values.collect())
    }

    /// All that is put into a variable, in the function that uses it or else in the module.
    pub fn assignments(&self, variable: Expression<'a>) -> Vec<Expression<'a>> {
        let Some(name) = variable.name() else { return Vec::new() };
        let is_target = |left: Expression<'_>| {
            left.source() == name
                || (left.node.kind().ends_with("pattern") || left.node.kind() == "pattern_list")
                    && left.parts().iter().any(|part| part.source() == name)
        };
        let put = |inner: Expression<'a>| match (inner.node.kind(), inner.as_call()) {
            ("assignment" | "augmented_assignment", _) if inner.field("left").is_some_and(is_target) => {
                inner.field("right")
            }
            (_, Some(Call { receiver: Some(receiver), function, arguments, .. })) if receiver.source() == name => {
                let adds = function
                    .field("attribute")
                    .is_some_and(|method| ["append", "extend"].contains(&method.source().as_str()));
                arguments.first().filter(|_| adds).map(|first| first.value)
            }
            _ => None,
        };
        let local: Vec<_> = variable.function().into_iter().flat_map(Expression::all).filter_map(put).collect();
        if !local.is_empty() || variable.parameter_position().is_some() {
            return local;
        }
        self.whole().parts().into_iter().flat_map(Expression::parts).filter_map(put).collect()
    }

    /// What the functions of this name return.
    pub fn returns(&self, name: &str) -> Vec<Expression<'a>> {
        let functions = self.source.functions().filter(|function| function.names.iter().any(|own| own == name));
        let inside = functions.flat_map(|function| self.at(&function.bytes).all());
        inside.filter(|inner| inner.node.kind() == "return_statement").flat_map(Expression::parts).collect()
    }

    /// Every outermost string that has a value in it.
    pub fn texts(&self) -> Vec<Text<'a>> {
        let mut found: Vec<Text<'a>> = Vec::new();
        for inner in self.whole().all() {
            let is_part = |text: &Text<'_>| {
                let mut values = text.units.iter().filter_map(Unit::value);
                text.whole.bytes().contains(&inner.bytes().start)
                    && !values.any(|value| value.bytes().contains(&inner.bytes().start))
            };
            if !found.iter().rev().take(8).any(is_part) {
                found.extend(self.text(inner).filter(|text| text.units.iter().any(|unit| unit.value().is_some())));
            }
        }
        found
    }
}
