//! Inputs derived from a bare one, whose format is unknown.

use std::collections::HashSet;
use std::ops::Range;

use crate::parallel::interleave;

const MOST_PLACES: usize = 96;
const MOST_SPANS: usize = 12;
/// Lengths and counts are mostly near the start.
const MOST_LADDER_BYTES: usize = 16;
const MOST_GROWTH: usize = 16 << 10;
const EXTREMES: [u8; 5] = [0, 0xff, 0x7f, 0x80, 1];
/// Bytes that often take each other's place in a syntax.
const SIBLINGS: [(&[u8], &[u8]); 9] = [
    (b"[]", b"{}"),
    (b"{}", b"[]"),
    (b"()", b"[]"),
    (b"[]", b"()"),
    (b"\"", b"'"),
    (b"-", b"+"),
    (b"+", b"-"),
    (b"\n", b"\r"),
    (b" ", b"\t"),
];

/// Each differs from `input` by one edit. The kinds of edit take turns, so the first few are a fair sample.
pub fn neighbours(input: &[u8]) -> Vec<Vec<u8>> {
    let places = places(input.len());
    let each_byte =
        |change: &dyn Fn(u8) -> u8| places.iter().map(|at| splice(input, *at..at + 1, &[change(input[*at])])).collect();
    let mut kinds: Vec<Vec<Vec<u8>>> = vec![
        numbers(input, &|number| {
            [1, -1, 10, -10, 100, -100]
                .map(|step| number + step)
                .into_iter()
                .chain([number * 10, number / 10, number * 2, number / 2, 0])
                .collect()
        }),
        resized(input),
        SIBLINGS
            .iter()
            .map(|(old, new)| swapped(input, old, new))
            .chain([input.to_ascii_uppercase(), input.to_ascii_lowercase()])
            .collect(),
        each_byte(&|byte| byte.wrapping_add(1)),
        each_byte(&|byte| byte.wrapping_sub(1)),
        each_byte(&|byte| byte.wrapping_mul(2)),
        each_byte(&|byte| byte / 2),
        places.iter().map(|at| splice(input, *at..at + 1, &[])).collect(),
        places.iter().rev().map(|at| input[..*at].to_vec()).collect(),
    ];
    kinds.extend(EXTREMES.map(|value| each_byte(&|_| value)));
    distinct(input, interleave(kinds))
}

/// Each has several edits, among them `words` put in.
pub fn strangers(input: &[u8], words: &[String], seed: u32, count: usize) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut stranger = || {
        let mut data = input.to_vec();
        for _ in 0..random.usize(2..=5) {
            // Lengths and kinds are mostly near the start.
            let reach = if random.bool() { data.len().min(16) } else { data.len() };
            let start = random.usize(..=reach);
            let span = start..data.len().min(start + random.usize(1..=8));
            let byte = start..data.len().min(start + 1);
            let own = data.get(start).copied().unwrap_or(b'0');
            data = match random.u8(..8) {
                0 => splice(&data, byte, &[random.u8(..)]),
                1 => splice(&data, byte, &[own.wrapping_add_signed(random.i8(-16..=16))]),
                2 => splice(&data, byte, &[random.choice(input).copied().unwrap_or(own)]),
                3 => splice(&data, span, &[]),
                4 => splice(&data, span.clone(), &data[span].repeat(1 << random.u8(1..8))),
                5 => random.choice(SIBLINGS).map_or(data.clone(), |(old, new)| swapped(&data, old, new)),
                6 if !words.is_empty() => splice(&data, start..start, words[random.usize(..words.len())].as_bytes()),
                _ if own.is_ascii_digit() => splice(&data, byte, &[random.digit(10) as u8]),
                _ => splice(&data, byte, &[EXTREMES[random.usize(..EXTREMES.len())]]),
            };
        }
        data
    };
    distinct(input, (0..count).map(|_| stranger()))
}

/// A text with one of its numbers changed to another of at most three digits.
pub fn everyday_numbers(text: &[u8]) -> Vec<Vec<u8>> {
    let others = |number: i128| {
        [number + 1, number - 1, number * 2, number * 10]
            .into_iter()
            .filter(|other| (1..1000).contains(other))
            .collect()
    };
    distinct(text, numbers(text, &others))
}

/// A part of an input that may be a quantity.
pub struct Ladder {
    span: Range<usize>,
    spelling: Spelling,
    /// Its value in the input.
    pub top: u64,
}

#[derive(Clone, Copy)]
enum Spelling {
    Byte,
    Decimal,
    Length,
}

impl Ladder {
    /// The input with this value in place of its own.
    pub fn at(&self, input: &[u8], rung: u64) -> Vec<u8> {
        let new = match self.spelling {
            Spelling::Byte => vec![rung as u8],
            Spelling::Decimal => rung.to_string().into_bytes(),
            Spelling::Length => input[self.span.clone()][..rung as usize].to_vec(),
        };
        splice(input, self.span.clone(), &new)
    }
}

pub fn ladders(input: &[u8]) -> Vec<Ladder> {
    let decimals = digits(input).into_iter().filter_map(|span| {
        Some(Ladder {
            top: str::from_utf8(&input[span.clone()]).ok()?.parse().ok()?,
            span,
            spelling: Spelling::Decimal,
        })
    });
    let lengths = std::iter::once(0..input.len()).chain(runs(input));
    let lengths = lengths.map(|span| Ladder { top: span.len() as u64, span, spelling: Spelling::Length });
    let bytes = input.iter().enumerate().take(MOST_LADDER_BYTES);
    let bytes = bytes.map(|(at, byte)| Ladder { span: at..at + 1, spelling: Spelling::Byte, top: (*byte).into() });
    decimals.chain(lengths).chain(bytes).filter(|ladder| ladder.top > 1).collect()
}

/// The input without one part, for parts of ever smaller size.
pub fn shortened(input: &[u8], most: usize) -> Vec<Vec<u8>> {
    let sizes =
        std::iter::successors(Some(input.len().div_ceil(2).max(1)), |size| (*size > 1).then(|| size.div_ceil(2)));
    let without = |size: usize| {
        let starts = (0..input.len()).step_by(size).rev().take(most / 4);
        starts.map(move |start| splice(input, start..input.len().min(start + size), &[]))
    };
    distinct(input, sizes.flat_map(without).take(most))
}

fn distinct(input: &[u8], all: impl IntoIterator<Item = Vec<u8>>) -> Vec<Vec<u8>> {
    let mut seen = HashSet::from([input.to_vec()]);
    all.into_iter().filter(|data| data.len() <= input.len() + MOST_GROWTH && seen.insert(data.clone())).collect()
}

fn splice(input: &[u8], old: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&input[..old.start], new, &input[old.end..]].concat()
}

fn swapped(input: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    input.iter().map(|byte| old.iter().position(|own| own == byte).map_or(*byte, |index| new[index])).collect()
}

/// The start, the end and the rest take turns.
fn places(length: usize) -> Vec<usize> {
    let third = MOST_PLACES / 3;
    let middle = (third..length.saturating_sub(third)).step_by(length.saturating_sub(2 * third).div_ceil(third).max(1));
    interleave([(0..third.min(length)).collect(), (third..length).rev().take(third).collect(), middle.collect()])
}

/// The longest runs of bytes that belong together.
fn spans(input: &[u8], together: impl Fn(&u8, &u8) -> bool, counts: impl Fn(&[u8]) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let runs = input.chunk_by(together).map(|run| {
        end += run.len();
        end - run.len()..end
    });
    let mut spans: Vec<_> = runs.filter(|span| counts(&input[span.clone()])).collect();
    spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
    spans.truncate(MOST_SPANS);
    spans
}

fn digits(input: &[u8]) -> Vec<Range<usize>> {
    spans(
        input,
        |left, right| left.is_ascii_digit() == right.is_ascii_digit(),
        |run| run[0].is_ascii_digit() && run.len() < 30,
    )
}

fn runs(input: &[u8]) -> Vec<Range<usize>> {
    spans(input, |left, right| left == right, |run| run.len() > 1)
}

fn numbers(input: &[u8], others: &dyn Fn(i128) -> Vec<i128>) -> Vec<Vec<u8>> {
    interleave(digits(input).into_iter().map(|span| {
        let number = String::from_utf8_lossy(&input[span.clone()]).parse().unwrap_or_default();
        others(number).into_iter().map(|other| splice(input, span.clone(), other.to_string().as_bytes())).collect()
    }))
}

fn resized(input: &[u8]) -> Vec<Vec<u8>> {
    let runs = runs(input).into_iter().map(|span| {
        let lengths = [span.len() * 2, span.len() * 8, span.len() + 1, span.len() / 2, span.len() * 32, 1];
        lengths.map(|length| splice(input, span.clone(), &[input[span.start]].repeat(length))).into()
    });
    let longer =
        [1, 16, 256, 4096].map(|length| [input, &[input.last().copied().unwrap_or(b'A')].repeat(length)].concat());
    interleave(runs.chain([longer.into_iter().chain([input.repeat(2), input.repeat(8)]).collect()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_runs_and_brackets_are_varied_early() {
        let varied = neighbours(b"[[[120]]]");
        for wanted in ["[[[119]]]", "{{{120}}}", "[[[[[[120]]]"] {
            assert!(varied[..32].contains(&wanted.into()), "{wanted}");
        }
    }

    #[test]
    fn any_input_can_be_varied_and_shortened() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..70).chain([97, 5000]) {
            let input: Vec<u8> = (0..length).map(|_| b"09[\xff-"[random.usize(..5)]).collect();
            let varied =
                [neighbours(&input), strangers(&input, &["x".into()], 7, 20), everyday_numbers(&input)].concat();
            assert!(!varied.is_empty() && !varied.contains(&input));
            for ladder in ladders(&input).into_iter().filter(|ladder| !matches!(ladder.spelling, Spelling::Decimal)) {
                assert!(ladder.at(&input, ladder.top) == input && ladder.at(&input, ladder.top - 1) != input);
            }
            assert!(shortened(&input, 32).iter().all(|shorter| shorter.len() < input.len()));
        }
    }
}
