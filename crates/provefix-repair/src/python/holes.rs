//! The values that go into a sink's text, found by a short walk through variables and the project's own functions.

use provefix_syntax::python::{Conversion, Expression, Module, Text, Unit};

use super::codebase::Codebase;

const DEEPEST: usize = 6;
/// A variable that is built from itself several times over would make the walk grow exponentially with its depth.
const MOST_STEPS: usize = 300;
/// Parts of the names of calls whose results need no further care.
const HARMLESS: [&str; 6] = ["escape", "quote", "urlencode", "url_for", "reverse", "secure_filename"];

pub struct Hole<'a> {
    pub module: Module<'a>,
    pub text: Text<'a>,
    pub index: usize,
    pub value: Expression<'a>,
    /// All the text before it, with that of the strings around its own.
    pub before: String,
    /// The index of the mark that opens the quotation which it is in.
    pub quotation: Option<usize>,
}

pub struct Walk<'a> {
    codebase: &'a Codebase<'a>,
    quotes: &'a str,
    steps: usize,
    /// The fixed text that was met, in order.
    pub outline: String,
    pub holes: Vec<Hole<'a>>,
}

impl<'a> Walk<'a> {
    pub fn from(codebase: &'a Codebase<'a>, module: &Module<'a>, start: Expression<'a>, quotes: &'a str) -> Self {
        let mut walk = Self { codebase, quotes, steps: 0, outline: String::new(), holes: Vec::new() };
        walk.enter(module, start, 0);
        walk
    }

    /// Says whether any string with a value in it goes into `start`.
    fn enter(&mut self, module: &Module<'a>, start: Expression<'a>, depth: usize) -> bool {
        self.steps += 1;
        if depth > DEEPEST || self.steps > MOST_STEPS {
            return false;
        }
        let (flow, mut is_composed) = (module.flow(start), false);
        for text in flow.texts {
            for (index, (unit, quotation)) in text.units.iter().zip(text.quotations(self.quotes)).enumerate() {
                let Unit::Value(value, conversion) = *unit else {
                    self.outline.extend(unit.letter());
                    continue;
                };
                let before = self.outline.clone();
                is_composed = true;
                let is_whole = quotation.is_some() || !self.enter(module, value, depth + 1);
                if is_whole && conversion != Conversion::Other && may_be_input(module, value) {
                    self.outline.truncate(before.len());
                    self.holes.push(Hole {
                        module: module.clone(),
                        text: text.clone(),
                        index,
                        value,
                        before,
                        quotation,
                    });
                }
                self.outline.extend(is_whole.then_some(Text::HOLE));
            }
        }
        for call in flow.ends.iter().filter_map(|end| end.as_call()) {
            let (name, is_own) =
                (call.name(), call.receiver.is_none_or(|own| ["self", "cls"].contains(&own.source().as_str())));
            let defines = |module: &Module<'_>| !module.returns(&name).is_empty();
            let others =
                || self.codebase.matching(&format!(r"(?m)^def {}\(", regex::escape(&name))).into_iter().find(defines);
            let Some(home) = is_own.then(|| Some(module.clone()).filter(defines).or_else(others)).flatten() else {
                continue;
            };
            for returned in home.returns(&name) {
                is_composed |= self.enter(&home, returned, depth + 1);
            }
        }
        is_composed
    }
}

pub fn may_be_input(module: &Module<'_>, value: Expression<'_>) -> bool {
    let is_harmless = |end: &Expression<'_>| {
        end.is_constant()
            || end.as_call().map(|call| call.name()).is_some_and(|name| {
                ["int", "float", "len", "repr"].contains(&name.as_str())
                    || HARMLESS.iter().any(|part| name.contains(part))
            })
    };
    let flow = module.flow(value);
    let values = flow.texts.iter().flat_map(|text| &text.units).filter_map(Unit::value);
    let parts = flow.joins.iter().flat_map(|(_, parts)| parts.iter().copied());
    !value.is_constant() && !flow.ends.iter().copied().chain(values).chain(parts).all(|end| is_harmless(&end))
}

impl Hole<'_> {
    /// Code that gives the value as the string which it becomes.
    pub fn as_text(&self) -> String {
        as_text(&self.text.units[self.index])
    }
}

fn as_text(unit: &Unit<'_>) -> String {
    match unit {
        Unit::Value(value, Conversion::Text) if !value.is_declared_text() => format!("str({})", value.source()),
        Unit::Value(value, _) => value.source(),
        Unit::Letter(letter, _) => letter.to_string(),
    }
}

/// Code that gives these units as one string.
pub fn concatenation(units: &[Unit<'_>]) -> String {
    let runs = units.chunk_by(|left, right| left.letter().is_some() && right.letter().is_some());
    let spell = |run: &[Unit<'_>]| match run {
        [value @ Unit::Value(..)] => as_text(value),
        letters => provefix_syntax::python::quoted(&Text::outline(letters)),
    };
    if units.is_empty() { "\"\"".to_owned() } else { runs.map(spell).collect::<Vec<_>>().join(" + ") }
}
