//! One line of a stack trace.

use std::sync::LazyLock;

use provefix_evidence::Frame;
use regex::Regex;

use crate::pattern;

static WITH_ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"#([0-9]+) +0x[0-9a-fA-F]+(?: +in )?(.*)"));
/// ThreadSanitizer prints no address, and always a module.
static WITHOUT_ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[ \t]{2}|\t)#([0-9]+) ([^ 0-9].*\))$"));

/// The frame's number, and the frame.
pub fn parse(line: &str) -> Option<(u32, Frame)> {
    let parts = WITH_ADDRESS.captures(line).or_else(|| WITHOUT_ADDRESS.captures(line))?;
    Some((parts[1].parse().ok()?, symbol(&parts[2])))
}

/// Reads `function path:line:column (module+offset) (BuildId: …)`, of which any part may be absent.
fn symbol(text: &str) -> Frame {
    let text = text.split(" (BuildId:").next().unwrap_or(text).trim();
    let (text, module) = without_module(text);
    let (function, place) = text.split_at(start_of_path(text));
    let mut frame = place_in_source(place);
    let looks_like_file =
        !place.contains('(') && (place.contains('/') || (place.contains('.') && !function.is_empty()));
    let is_path = frame.line.is_some() || looks_like_file || !is_known(place);
    let function = if is_path { function.trim() } else { text };
    frame.path = frame.path.filter(|_| is_path);
    Frame { function: is_known(function).then(|| function.to_owned()), module: module.map(str::to_owned), ..frame }
}

fn without_module(text: &str) -> (&str, Option<&str>) {
    match text.strip_suffix(')').and_then(|text| text.rsplit_once('(')) {
        Some((rest, module)) if module.contains("+0x") => (rest.trim_end(), Some(module)),
        Some((rest, "<unknown module>")) => (rest.trim_end(), None),
        _ => (text, None),
    }
}

/// Reads `path:line:column`, from the end of a text that may start with other words.
pub fn place_in_source(text: &str) -> Frame {
    let (text, module) = without_module(text);
    let mut path = &text[start_of_path(text)..];
    let mut line = None;
    for _ in 0..2 {
        if let Some((rest, Ok(number))) = path.rsplit_once(':').map(|(rest, number)| (rest, number.parse::<u32>())) {
            (path, line) = (rest, Some(number));
        }
    }
    Frame {
        function: None,
        path: is_known(path).then(|| path.to_owned()),
        line: line.filter(|line| *line > 0),
        module: module.map(str::to_owned),
    }
}

/// Both a C++ name and a path can hold spaces. The path starts at the first word outside brackets that has a slash, or
/// else at the last word.
fn start_of_path(text: &str) -> usize {
    let (mut start, mut depth) = (0, 0_usize);
    for (offset, letter) in text.char_indices() {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            ' ' if depth == 0 => start = offset + 1,
            '/' | '\\' if depth == 0 && !text[..offset].ends_with("operator") => break,
            _ => {}
        }
    }
    start
}

fn is_known(text: &str) -> bool {
    !matches!(text, "" | "??" | "<null>" | "<unknown>")
}
