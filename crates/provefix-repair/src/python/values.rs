//! Repairs of the text that goes into a sink: wrapping its values, binding them, or splitting it into words.

use provefix_catalog::{Rule, ValueRule};
use provefix_syntax::python::{Conversion, Splice, Text, Unit, quoted};
use regex::Regex;

use super::holes::{Hole, concatenation};
use super::site::Site;

/// `None` when no value rule fits, and the value stays as it is.
pub fn wrap(site: &Site<'_>, rule: &Rule, hole: &Hole<'_>) -> Option<Vec<Splice>> {
    let fits = |own: &&ValueRule| {
        own.quoted.is_none_or(|quoted| quoted == hole.quotation.is_some())
            && own.before.as_ref().is_none_or(|before| before.0.is_match(&hole.before))
    };
    let chosen = rule.values.iter().find(fits)?;
    let wrapped = site.fill(&chosen.wrap, &[("text", hole.as_text()), ("value", hole.value.source())])?;
    let mut splices = vec![(hole.value.bytes(), wrapped)];
    let (Some(plain), Some(open)) = (&chosen.unquote, hole.quotation) else { return Some(splices) };
    let units = &hole.text.units;
    let close = hole.index + units[hole.index..].iter().position(|unit| unit.letter() == units[open].letter())?;
    let bytes = |index: usize| if let Unit::Letter(_, bytes) = &units[index] { Some(bytes.clone()) } else { None };
    let rest: String = units[open + 1..close].iter().filter_map(Unit::letter).collect();
    let needs_no_quotes = plain.0.is_match(&rest);
    // Otherwise the quotation is closed before the value, and opened again after it.
    for (mark, neighbour) in [(open, hole.index - 1), (close, hole.index + 1)] {
        if needs_no_quotes || neighbour == mark {
            splices.push((bytes(mark)?, String::new()));
        } else if let Some(letter) = bytes(neighbour) {
            let edge = if neighbour < hole.index { letter.end } else { letter.start };
            splices.push((edge..edge, hole.module.source.slice(bytes(mark)?)));
        }
    }
    Some(splices)
}

/// The one string that makes up the sink's argument, if each of its values is plain.
fn only_text<'a>(site: &Site<'a>) -> Option<Text<'a>> {
    let mut flow = site.module.flow(site.argument?);
    let text = flow.texts.pop().filter(|_| flow.texts.is_empty() && flow.ends.is_empty())?;
    let is_plain = |unit: &Unit<'_>| match unit {
        Unit::Value(value, conversion) => {
            let is_composed = |inner: &Text<'_>| inner.units.iter().any(|unit| unit.value().is_some());
            *conversion != Conversion::Other && !site.module.flow(*value).texts.iter().any(is_composed)
        }
        Unit::Letter(letter, _) => *letter != '\\',
    };
    text.units.iter().all(is_plain).then_some(text)
}

pub fn bind(site: &Site<'_>, placeholder: &str) -> Option<Vec<Splice>> {
    let (call, text) = (site.call().filter(|call| call.arguments.len() == 1)?, only_text(site)?);
    let takes_value = Regex::new(r"(?i)([=<>]|\b(limit|offset|like)|\bvalues\s*\(([^()]*,)?)\s*$").ok()?;
    let marked: Vec<_> = text.units.iter().cloned().zip(text.quotations("'")).collect();
    let (mut query, mut parameters) = (String::new(), Vec::new());
    for run in marked.chunk_by(|left, right| left.1.is_some() && (left.1 == right.1)).collect::<Vec<_>>() {
        let units: Vec<Unit<'_>> = run.iter().map(|(unit, _)| unit.clone()).collect();
        match (run[0].1, units.as_slice()) {
            (Some(_), [inside @ .., _]) if inside.iter().any(|unit| unit.value().is_some()) => {
                query.pop();
                parameters.push(concatenation(inside));
            }
            (None, [Unit::Value(value, _)]) => parameters.push(takes_value.is_match(&query).then(|| value.source())?),
            _ => {
                query += &Text::outline(&units).replace('%', if placeholder == "%s" { "%%" } else { "%" });
                continue;
            }
        }
        query += placeholder;
    }
    let is_long = text.whole.source().contains("\"\"\"") && !query.ends_with('"');
    let query = if is_long { format!("\"\"\"{query}\"\"\"") } else { quoted(&query) };
    let tuple = format!("({}{})", parameters.join(", "), if parameters.len() == 1 { "," } else { "" });
    Some(vec![(text.whole.bytes(), query), call.adding(&tuple)])
}

pub fn words(site: &Site<'_>) -> Option<Vec<Splice>> {
    // A variable that holds the command may have other uses, such as a log line.
    let text = only_text(site).filter(|text| site.argument.is_some_and(|own| own.bytes() == text.whole.bytes()))?;
    let (mut words, mut word): (Vec<String>, Option<Vec<Unit<'_>>>) = (Vec::new(), None);
    let quotations = text.quotations("'\"");
    for (index, (unit, quotation)) in text.units.iter().zip(&quotations).enumerate() {
        let is_mark = quotation
            .map_or(quotations.get(index + 1) == Some(&Some(index)), |open| text.units[open].letter() == unit.letter());
        match unit.letter() {
            _ if is_mark => drop(word.get_or_insert_default()),
            Some('$' | '`') => return None,
            Some(letter) if quotation.is_none() && "|&;<>()*?[]~#\n".contains(letter) => return None,
            Some(' ') if quotation.is_none() => words.extend(word.take().map(|word| concatenation(&word))),
            _ => word.get_or_insert_default().push(unit.clone()),
        }
    }
    words.extend(word.map(|word| concatenation(&word)));
    Some(vec![(text.whole.bytes(), format!("[{}]", words.join(", ")))])
}
