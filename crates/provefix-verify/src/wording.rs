//! Small pieces of the reports' text.

use provefix_project::{Ending, Failure, FailureKind, TestResult};

use crate::bench::Logged;

const LONGEST_INPUT: usize = 400;
const LONGEST_NAME: usize = 120;
const LAST_LINES: usize = 30;

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn shorten(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}… ({} bytes)", &text[..end], text.len()),
        None => text.to_owned(),
    }
}

/// A test id or a piece of code, between backticks.
pub fn code(text: &str) -> String {
    format!("`{}`", shorten(&text.split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "'"), LONGEST_NAME))
}

/// An input as a string literal.
pub fn literal(data: &[u8]) -> String {
    let text =
        str::from_utf8(data).map_or_else(|_| format!("b\"{}\"", data.escape_ascii()), |text| format!("{text:?}"));
    shorten(&text, LONGEST_INPUT)
}

pub fn tail(output: &str) -> String {
    let lines: Vec<&str> = output.trim_end().lines().collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].iter().map(|line| shorten(line, 300)).collect::<Vec<_>>().join("\n")
}

pub fn ending(result: Option<&TestResult>) -> String {
    match result.map(|result| &result.ending) {
        None => "does not run".to_owned(),
        Some(Ending::Passed) => "passes".to_owned(),
        Some(Ending::Skipped) => "is skipped".to_owned(),
        Some(Ending::Failed(failure)) if failure.kind == FailureKind::Hang => {
            format!("hangs ({})", code(&failure.error.message))
        }
        Some(Ending::Failed(failure)) => format!("fails with {}", code(&failure.error.to_string())),
    }
}

/// Where and how a test failed. Without a result, the end of what the runner printed.
pub fn failure(logged: &Logged, id: &str) -> String {
    let Some(Failure { error, .. }) = logged.run.result(id).and_then(TestResult::failure) else {
        return logged.run.uncollected.values().next().map_or_else(|| logged.output.clone(), |error| tail(error));
    };
    let frames = error.frames[error.frames.len().saturating_sub(4)..]
        .iter()
        .map(|frame| format!("at {}:{}", frame.path, frame.line));
    let message = format!("{}: {}", error.name(), error.message);
    frames.chain(message.lines().take(4).map(|line| shorten(line, 300))).collect::<Vec<_>>().join("\n")
}
