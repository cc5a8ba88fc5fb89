//! Reads one hunk. Its lines say where it ends; the counts in its header only settle doubts.

use super::line::{Cursor, ending, without_ending};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Context,
    Removed,
    Added,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub kind: Kind,
    /// With its ending, unless the patch says that it has none.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(super) struct Hunk {
    /// `None` when the header has no numbers.
    pub ranges: Option<(Range, Range)>,
    pub lines: Vec<Line>,
    /// How many of the last lines are empty ones, which may be spacing and not context.
    pub doubtful_tail: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub start: usize,
    count: usize,
}

impl Hunk {
    pub fn read(cursor: &mut Cursor<'_>, path: &str, number: usize) -> Result<Self> {
        // No diff program ends this line with CRLF, so the whole patch was converted on its way.
        let converted = cursor.lines[cursor.position].ends_with(b"\r\n");
        let ranges = cursor.take("@@").and_then(read_ranges);
        let declared = ranges.map(|(old, new)| (old.count, new.count));

        let length = (0..)
            .take_while(|ahead| cursor.peek(*ahead).is_some_and(|line| kind_of(line).is_some() || line[0] == b'\\'))
            .count();
        let candidates = &cursor.lines[cursor.position..][..length];
        let body = &candidates[..length - trailer_length(cursor, candidates, declared)];
        let blanks = trailing_blanks(body, declared);
        let certain = body.len() - blanks;
        let (old, new) = counts(&body[..certain]);
        let declared_tail = (0..=blanks).find(|tail| declared == Some((old + tail, new + tail)));
        let doubtful_tail = declared_tail.unwrap_or(0);
        let lines = read_lines(&body[..certain + doubtful_tail], converted);
        if lines.is_empty() {
            return Err(cursor.malformed(Some(path), format!("hunk {number} has no lines")));
        }

        cursor.position += body.len();
        if let Some(ahead) = stray_change(cursor, declared_tail.is_some(), blanks > 0) {
            let stray = cursor.position + ahead + 1;
            let problem = format!("hunk {number} breaks off at a line without a mark, and goes on at line {stray}");
            return Err(cursor.malformed(Some(path), problem));
        }
        Ok(Self { ranges, lines, doubtful_tail })
    }

    pub fn starts_from_nothing(&self) -> bool {
        self.ranges.is_none_or(|(old, _)| old.start == 0) && self.lines.iter().all(|line| line.kind == Kind::Added)
    }

    pub fn leaves_nothing(&self) -> bool {
        self.ranges.is_none_or(|(_, new)| new.start == 0) && self.lines.iter().all(|line| line.kind == Kind::Removed)
    }
}

fn read_ranges(header: &[u8]) -> Option<(Range, Range)> {
    let header = String::from_utf8_lossy(header);
    let mut words = header.split([' ', '@']).filter(|word| !word.is_empty());
    let mut range = |sign: char| {
        let word = words.next()?.strip_prefix(sign)?;
        let (start, count) = word.split_once(',').unwrap_or((word, "1"));
        Some(Range { start: start.parse::<u32>().ok()? as usize, count: count.parse().ok()? })
    };
    Some((range('-')?, range('+')?))
}

fn kind_of(line: &[u8]) -> Option<Kind> {
    match without_ending(line).first() {
        None | Some(b' ') => Some(Kind::Context),
        Some(b'-') => Some(Kind::Removed),
        Some(b'+') => Some(Kind::Added),
        Some(_) => None,
    }
}

fn counts(body: &[&[u8]]) -> (usize, usize) {
    let all_but = |other| body.iter().filter_map(|line| kind_of(line)).filter(|kind| *kind != other).count();
    (all_but(Kind::Added), all_but(Kind::Removed))
}

/// The empty lines at the end, and lines of spaces there that the header does not count.
fn trailing_blanks(body: &[&[u8]], declared: Option<(usize, usize)>) -> usize {
    let empty = body.iter().rev().take_while(|line| without_ending(line).is_empty()).count();
    let spaces = body
        .iter()
        .rev()
        .take_while(|line| kind_of(line) == Some(Kind::Context) && line.trim_ascii().is_empty())
        .count();
    let (old, new) = counts(body);
    let uncounted = (0..=spaces).find(|spare| declared == Some((old - spare, new - spare)));
    empty.max(uncounted.unwrap_or(0))
}

/// The next file's names and a mail's signature mark look like changed lines. Counts how many lines they take.
fn trailer_length(cursor: &Cursor<'_>, candidates: &[&[u8]], declared: Option<(usize, usize)>) -> usize {
    let length = candidates.len();
    let all_declared = declared == Some(counts(candidates));
    if length >= 2 && cursor.sees_file_names(length - 2) {
        // A hunk with context that ends on a change is its file's last, so no hunk of that file can follow.
        let has_context = candidates.iter().any(|line| kind_of(line) == Some(Kind::Context));
        return if all_declared && !has_context { 0 } else { 2 };
    }
    let version_follows = cursor.peek(length).is_some_and(|line| line.first().is_some_and(u8::is_ascii_digit));
    let marked = length >= 1 && sees_signature(cursor, length - 1);
    usize::from(marked && (version_follows || !all_declared))
}

fn sees_signature(cursor: &Cursor<'_>, ahead: usize) -> bool {
    matches!(cursor.peek(ahead), Some(b"-- " | b"--")) && !cursor.sees_frame(ahead + 1)
}

fn read_lines(body: &[&[u8]], converted: bool) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for raw in body {
        let Some(kind) = kind_of(raw) else {
            // `\ No newline at end of file`, in any language.
            if let Some(line) = lines.last_mut() {
                line.bytes.pop_if(|byte| *byte == b'\n');
            }
            continue;
        };
        let text = if without_ending(raw).is_empty() { raw } else { &raw[1..] };
        let bytes = if converted {
            [without_ending(text), b"\n"].concat()
        } else if text.ends_with(b"\n") {
            text.to_vec()
        } else {
            // The patch itself lost its last line ending.
            let previous = lines.last().map(|line| ending(&line.bytes)).filter(|ending| ending.ends_with(b"\n"));
            [without_ending(text), previous.unwrap_or(b"\n")].concat()
        };
        lines.push(Line { kind, bytes });
    }
    lines
}

/// Finds a changed line in the text after a hunk, as a wrapped line leaves one behind.
/// After a hunk with the right counts, an empty line starts prose, whose lists look the same.
fn stray_change(cursor: &Cursor<'_>, counts_agree: bool, after_blank: bool) -> Option<usize> {
    let is_prose = |ahead| counts_agree && (after_blank || cursor.peek(ahead) == Some(b""));
    (0..)
        .take_while(|ahead| !(cursor.sees_frame(*ahead) || sees_signature(cursor, *ahead) || is_prose(*ahead)))
        .find(|ahead| cursor.sees(*ahead, "+") || cursor.sees(*ahead, "-"))
}
