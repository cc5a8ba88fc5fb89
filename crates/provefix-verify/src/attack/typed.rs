//! Variants of the inputs that are no text: numbers, size hints, and bytes.

use provefix_catalog::Probe;
use provefix_project::{Failure, FailureKind, Form, Input};

use crate::experiment::Experiment;
use crate::parallel::interleave;
use crate::study::Case;

const MOST_INPUTS_OF_A_TEST: usize = 4;
const MOST_CHANGED_BYTES: usize = 12;
/// All are true of any iterator that has an item.
const HINTS: [&str; 4] = ["(0, None)", "(1, its own)", "(1, None)", "(0, its own)"];

pub fn experiments(case: &Case) -> Vec<Experiment<'_>> {
    let mut inputs: Vec<(&Input, Vec<Probe>)> =
        case.observed.inputs.iter().map(|input| (input, probes(input))).collect();
    inputs.retain(|(input, probes)| input.enters && !probes.is_empty());
    inputs.sort_by_key(|(input, _)| input.form == Form::Number);
    let lists = inputs.into_iter().take(MOST_INPUTS_OF_A_TEST);
    interleave(lists.map(|(input, probes)| probes.into_iter().map(|probe| Experiment { case, input, probe }).collect()))
}

fn probes(input: &Input) -> Vec<Probe> {
    match (input.form, str::from_utf8(&input.data).ok().and_then(|text| text.parse::<i128>().ok())) {
        (Form::Hint, _) => {
            HINTS.map(|hint| Probe::new("another size hint", format!("an iterator with the size hint {hint}"))).into()
        }
        (Form::Number, Some(own)) => {
            let others = [own.checked_add(1), own.checked_sub(1), own.checked_mul(2), Some(own / 2)];
            others.into_iter().flatten().map(|other| Probe::new("another number", other.to_string())).collect()
        }
        (Form::Bytes, _) if str::from_utf8(&input.data).is_err() => {
            let step = input.data.len().div_ceil(MOST_CHANGED_BYTES);
            let changed = (0..input.data.len()).step_by(step).map(|index| {
                let mut data = input.data.clone();
                data[index] ^= 1;
                Probe::new("one bit changed", data)
            });
            [Probe::new("one byte longer", [&input.data[..], b"\0"].concat())].into_iter().chain(changed).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a test's failure with another number shows an attack. A test may expect a result that holds only for its
/// own number, and a function may rightly panic at another, so it has to be the very crash or hang of the flaw.
pub fn is_same_disaster(original: Option<&Failure>, again: Option<&Failure>) -> bool {
    original.zip(again).is_some_and(|(original, again)| {
        matches!(original.kind, FailureKind::Crash | FailureKind::Hang) && original.error.name() == again.error.name()
    })
}

/// Whether another input makes the base panic at the flaw's own line. That is the effect, whatever the test expects.
pub fn is_same_panic(original: Option<&Failure>, again: Option<&Failure>) -> bool {
    original.zip(again).is_some_and(|(Failure { error: original, .. }, Failure { error: again, .. })| {
        original.is_fatal && again.is_fatal && original.origin().is_some() && original.origin() == again.origin()
    })
}
