//! Reads what a tap wrote: a line for each note, which starts with its letter. Values are in hexadecimal.

use std::collections::BTreeMap;
use std::sync::Arc;

use provefix_evidence::Location;

use crate::{Call, CallResult, Form, Functions, Input, Observed, Raised, Watch};

fn places<'a>(notes: &'a str, letter: &'a str) -> impl Iterator<Item = Location> + 'a {
    notes.lines().filter_map(move |note| {
        let (line, path) = note.strip_prefix(letter)?.split_once(' ')?;
        Some(Location { path: path.to_owned(), line: line.parse().ok()? })
    })
}

pub fn functions(notes: &str) -> Functions {
    places(notes, "F ").map(Arc::new).collect()
}

/// `is_whole` says that the process ended by itself, and that every watched line has its hook.
pub fn observed(notes: &str, watch: &Watch, is_whole: bool) -> Observed {
    let mut observed = Observed::default();
    let is_watched = |place: &Location| {
        watch
            .functions
            .get(&place.path)
            .into_iter()
            .flatten()
            .any(|(first, last)| (*first..=*last).contains(&place.line))
    };
    for place in places(notes, "L ").filter(is_watched) {
        observed.lines.entry(place.path).or_default().insert(place.line);
    }
    let text = |value: &str| String::from_utf8_lossy(&hex::decode(value).unwrap_or_default()).into_owned();
    let raised = |name: &str, message: String| Raised { types: vec![name.to_owned()], message, ..Raised::default() };
    for note in notes.lines() {
        let mut call = |function: &str, result| observed.calls.push(Call { function: function.to_owned(), result });
        match note.split(' ').collect::<Vec<_>>()[..] {
            ["R", function, ref values @ ..] => {
                let name = |index: usize| if index == 0 { String::new() } else { format!("result {}", index + 1) };
                let parts = values.iter().enumerate().map(|(index, value)| (name(index), text(value)));
                call(function, CallResult::Returned(parts.collect::<BTreeMap<_, _>>()));
            }
            ["E", function, message] => call(function, CallResult::Raised(raised("an error", text(message)))),
            ["P", function] => call(function, CallResult::Raised(raised("a panic", String::new()))),
            ["S"] => observed.swapped = true,
            ["D", folder] => observed.folders.push(text(folder)),
            ["I", kind, value] => {
                let (data, reaches) = (hex::decode(value).unwrap_or_default(), !observed.lines.is_empty());
                let form = match kind {
                    "number" => Form::Number,
                    "hint" => Form::Hint,
                    "bytes" => Form::Bytes,
                    _ => Form::Text,
                };
                if observed.inputs.iter().all(|known| known.data != data) {
                    let binary = kind == "bytes";
                    observed.inputs.push(Input {
                        data,
                        binary,
                        form,
                        file: None,
                        enters: true,
                        reaches,
                        embedded: false,
                    });
                }
            }
            _ => {}
        }
    }
    // A test may enter the project through an operator, a macro or another package, where no call is seen.
    Observed { complete: is_whole && !observed.calls.is_empty(), ..observed }
}
