//! Untrusted text on a page. maud escapes it; here it is bounded, and what is invisible is spelled out.

use maud::{Markup, html};
use provefix_evidence::printable;

const LONGEST_LINE: usize = 400;
const LONGEST_PROSE: usize = 1200;

fn clipped(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

pub fn line(text: &str) -> String {
    clipped(text, LONGEST_LINE)
}

/// What it quotes between backticks is set as code.
pub fn prose(text: &str) -> Markup {
    let text = clipped(&text.replace('\n', " "), LONGEST_PROSE);
    let pieces = Vec::from_iter(text.split('`'));
    html! {
        @for (index, piece) in pieces.iter().enumerate() {
            @if index % 2 == 0 { (piece) } @else if index + 1 < pieces.len() { code { (piece) } } @else { "`" (piece) }
        }
    }
}

/// The start and the end of a text, in `most` lines. Tools say at the end what went wrong.
pub fn abridged(text: &str, most: usize) -> String {
    let lines = Vec::from_iter(text.trim_end().lines());
    let shown = |lines: &[&str]| Vec::from_iter(lines.iter().map(|own| line(own))).join("\n");
    if lines.len() <= most {
        return shown(&lines);
    }
    let (start, end) = (&lines[..most / 2], &lines[lines.len() - most / 2..]);
    format!("{}\n⋯ {} left out\n{}", shown(start), count(lines.len() - start.len() - end.len(), "line"), shown(end))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    if seconds < 59.95 { format!("{seconds:.1} s") } else { format!("{} min {} s", whole / 60, whole % 60) }
}

pub fn dollars(microdollars: u64) -> String {
    format!("${:.4}", microdollars as f64 / 1e6)
}

/// The script shows it in the reader's own time zone.
pub fn moment(rfc3339: &str) -> Markup {
    html! { time datetime=(rfc3339) { (rfc3339.get(..16).unwrap_or_default().replace('T', " ")) " UTC" } }
}
