//! Stock repairs. Each is a guess, which the gates judge as they would a stranger's patch.

use std::ops::Range;

use provefix_catalog::JavaScriptRule;
use provefix_evidence::{ChangeSet, File, FileChange};
use provefix_syntax::javascript::{Call, Piece};

use super::places::Place;

type Splices = Vec<(Range<usize>, String)>;

/// The stricter first. The gates refuse it where no test can tell that all of it is needed.
const GUARDED_KEYS: [&str; 2] = ["['__proto__', 'constructor'].includes(String({}))", "String({}) === '__proto__'"];

pub fn repairs(place: &Place) -> Vec<ChangeSet> {
    let for_each_call = |rule: fn(&Place, &Call) -> Option<Splices>| {
        Vec::from_iter(
            place.calls.iter().map(|call| rule(place, call)).collect::<Option<Vec<_>>>().map(|all| all.concat()),
        )
    };
    let all = match place.recipe.rule {
        JavaScriptRule::Confine => for_each_call(confine),
        JavaScriptRule::Quote => for_each_call(quote),
        JavaScriptRule::Bind => for_each_call(bind),
        JavaScriptRule::GuardKeys => GUARDED_KEYS.iter().map(|condition| guard_keys(place, condition)).collect(),
    };
    all.into_iter().filter_map(|splices| apply(place, splices)).collect()
}

fn apply(place: &Place, mut splices: Splices) -> Option<ChangeSet> {
    let original = str::from_utf8(place.source.text()).ok()?;
    let line_ends = |text: &str| if original.contains("\r\n") { text.replace('\n', "\r\n") } else { text.to_owned() };
    let callee = place.calls.first().map(|call| place.source.slice(call.callee.clone())).unwrap_or_default();
    let mut helper = place.recipe.helper.clone();
    if helper.contains("{path}") {
        let import = if place.is_module() {
            "import * as paths from 'node:path';"
        } else {
            "const paths = require('node:path');"
        };
        helper = match callee.rsplit_once('.') {
            Some((module, _)) => helper.replace("{path}", module),
            None => format!("{import}\n\n{}", helper.replace("{path}", "paths")),
        };
    }
    if place.source.path().contains(".ts") {
        helper = helper
            .replace("(folder, target) {", "(folder: string, target: string) {")
            .replace("(value) {", "(value: unknown) {");
    }
    splices.extend((!helper.is_empty()).then(|| (original.len()..original.len(), format!("\n{helper}"))));
    splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    splices.dedup();
    let (mut text, mut copied) = (String::new(), 0);
    for (bytes, new) in splices {
        text.extend([original.get(copied..bytes.start)?, &line_ends(&new)]);
        copied = bytes.end;
    }
    let [before, after] = [original.to_owned(), text + &original[copied..]]
        .map(|text| Some(File { bytes: text.into(), executable: place.is_executable }));
    Some([FileChange { path: place.source.path().to_owned(), before, after }].into_iter().collect())
}

fn confine(place: &Place, call: &Call) -> Option<Splices> {
    let code = |bytes: &Range<usize>| place.source.slice(bytes.clone());
    let folder: Vec<String> = call.arguments.split_last()?.1.iter().map(|own| code(&own.bytes)).collect();
    let folder =
        if folder.len() == 1 { folder.concat() } else { format!("{}({})", code(&call.callee), folder.join(", ")) };
    Some(vec![(call.bytes.clone(), format!("inside({folder}, {})", code(&call.bytes)))])
}

fn template(pieces: &[Piece]) -> String {
    let written = |piece: &Piece| match piece {
        Piece::Text(text) => text.replace('\\', "\\\\").replace('`', "\\`").replace("${", "\\${"),
        Piece::Value(code) => format!("${{{code}}}"),
    };
    format!("`{}`", pieces.iter().map(written).collect::<String>())
}

/// The string with each value outside any quotation. A quotation that has values in it becomes one value.
fn unquoted(pieces: &[Piece]) -> Option<Vec<Piece>> {
    let push = |pieces: &mut Vec<Piece>, letter: char| match pieces.last_mut() {
        Some(Piece::Text(text)) => text.push(letter),
        _ => pieces.push(Piece::Text(letter.into())),
    };
    let (mut result, mut inside, mut quote) = (Vec::new(), Vec::new(), None);
    for piece in pieces {
        let Piece::Text(text) = piece else {
            if quote.is_some() { &mut inside } else { &mut result }.push(piece.clone());
            continue;
        };
        for letter in text.chars() {
            match (quote, &inside[..]) {
                (None, _) if matches!(letter, '\'' | '"') => quote = Some(letter),
                (None, _) => push(&mut result, letter),
                (Some(open), _) if open != letter => push(&mut inside, letter),
                (_, quoted) => {
                    match quoted {
                        [] => [letter; 2].into_iter().for_each(|own| push(&mut result, own)),
                        [Piece::Text(text)] => {
                            format!("{letter}{text}{letter}").chars().for_each(|own| push(&mut result, own))
                        }
                        [only] => result.push(only.clone()),
                        _ => result.push(Piece::Value(template(quoted))),
                    }
                    (quote, inside) = (None, Vec::new());
                }
            }
        }
    }
    quote.is_none().then_some(result)
}

fn quote(_: &Place, call: &Call) -> Option<Splices> {
    let command = call.arguments.first()?;
    let as_word =
        |piece| if let Piece::Value(code) = piece { Piece::Value(format!("shellWord({code})")) } else { piece };
    Some(vec![(command.origin.clone(), template(&Vec::from_iter(unquoted(&command.pieces)?.into_iter().map(as_word))))])
}

fn bind(place: &Place, call: &Call) -> Option<Splices> {
    let (query, source) = (call.arguments.first()?, String::from_utf8_lossy(place.source.text()));
    let is_numbered = ["'pg'", "\"pg\"", ".rows", "{ rows }"].iter().any(|sign| source.contains(sign));
    let (mut text, mut values) = (String::new(), Vec::new());
    for piece in unquoted(&query.pieces)? {
        match piece {
            Piece::Text(own) => text += &own,
            Piece::Value(code) => {
                // The name of a table or a column cannot be a parameter.
                let before = text.trim_end().to_lowercase();
                ["=", "<", ">", "(", ",", " like", " limit", " offset"].iter().find(|own| before.ends_with(**own))?;
                values.push(code);
                text += &if is_numbered { format!("${}", values.len()) } else { "?".to_owned() };
            }
        }
    }
    let values = values.join(", ");
    let (place_of_values, values) = if call.name.ends_with(".prepare") {
        let method = [".all(", ".get(", ".run("]
            .into_iter()
            .find(|own| source[call.bytes.end..].starts_with(&format!("{own})")))?;
        (call.bytes.end + method.len(), values)
    } else {
        let has_parameters = call.arguments.get(1).is_some_and(|own| source[own.origin.clone()].starts_with('['));
        (Some(query.bytes.end).filter(|_| !has_parameters)?, format!(", [{values}]"))
    };
    Some(vec![(query.origin.clone(), template(&[Piece::Text(text)])), (place_of_values..place_of_values, values)])
}

fn guard_keys(place: &Place, condition: &str) -> Splices {
    let guard = |store: &provefix_syntax::javascript::Store| {
        let before = place.source.slice(0..store.first_use);
        let indentation: String =
            before.rsplit('\n').next().unwrap_or_default().chars().take_while(|own| own.is_whitespace()).collect();
        let condition = condition.replace("{}", &store.key);
        (
            store.first_use..store.first_use,
            format!("if ({condition}) throw new TypeError('the key leads to a prototype');\n{indentation}"),
        )
    };
    place.stores.iter().map(guard).collect()
}
