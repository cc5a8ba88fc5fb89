//! The parts of an input whose format is not known.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

macro_rules! pattern {
    ($name:ident, $text:expr) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).expect("the pattern is valid"));
    };
}
pub(crate) use pattern;

pattern!(WORD, r"[A-Za-z][A-Za-z0-9_]*");
pattern!(PUNCTUATION, r"[[:punct:]]+");
pattern!(NUMBER, r"\b[0-9]+\b");
pattern!(VALUE, r#"\b[0-9]+\b|'[^']*'|"[^"]*""#);

const LEAST_REPEATS: usize = 12;
const LONGEST_UNIT: usize = 12;

fn ranges(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    pattern.find_iter(text).map(|found| found.range()).collect()
}

pub fn words(text: &str) -> Vec<Range<usize>> {
    ranges(&WORD, text)
}

/// Runs of ASCII punctuation.
pub fn punctuation(text: &str) -> Vec<Range<usize>> {
    ranges(&PUNCTUATION, text)
}

pub fn numbers(text: &str) -> Vec<Range<usize>> {
    ranges(&NUMBER, text)
}

/// Numbers and quoted texts.
pub fn values(text: &str) -> Vec<Range<usize>> {
    ranges(&VALUE, text)
}

pub fn replaced(text: &str, range: &Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}

/// Rewrites each long run of one repeated unit. `None` when there is no such run.
pub fn with_runs(text: &str, rewrite: impl Fn(&str, usize) -> String) -> Option<String> {
    let (mut result, mut rest, mut found) = (String::new(), text, false);
    while let Some(first) = rest.chars().next() {
        let repeats =
            |unit: &str| rest.as_bytes().chunks(unit.len()).take_while(|chunk| *chunk == unit.as_bytes()).count();
        let run = (1..=LONGEST_UNIT).filter_map(|length| rest.get(..length)).map(|unit| (unit, repeats(unit)));
        match run.into_iter().find(|(_, count)| *count >= LEAST_REPEATS) {
            Some((unit, count)) => {
                result.push_str(&rewrite(unit, count));
                (rest, found) = (&rest[unit.len() * count..], true);
            }
            None => {
                result.push(first);
                rest = &rest[first.len_utf8()..];
            }
        }
    }
    found.then_some(result)
}
