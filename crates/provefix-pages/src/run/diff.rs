//! A patch, as a run stores it, with the mutants of each line.

use maud::{Markup, html};
use provefix_evidence::{Gate, MutantFate, Observation};

use super::timeline::Branch;
use crate::highlight::highlight;
use crate::text::{count, line, prose};
use crate::widgets::{Badge, Tone, left_out};

const MOST_LINES: usize = 400;
const MOST_MARKS_ON_A_LINE: usize = 20;

/// What is known about one line of the patched tree.
pub struct Mark<'a> {
    path: &'a str,
    line: u32,
    /// `None` for a gate's remark.
    fate: Option<MutantFate>,
    text: &'a str,
}

struct Row<'a> {
    class: &'static str,
    path: &'a str,
    numbers: [Option<u32>; 2],
    text: &'a str,
}

pub fn marks(branch: &Branch) -> Vec<Mark<'_>> {
    let mutants = branch.observations.iter().filter_map(|observation| match observation {
        Observation::Mutant { location, change, fate } => Some((location, Some(*fate), change)),
        _ => None,
    });
    // Other gates may name a line of the base.
    let gates = branch.gates.iter().filter(|gate| matches!(gate.name, Gate::Policy | Gate::Mutation));
    let remarks = gates.flat_map(|gate| &gate.claims).filter_map(|own| Some((own.location.as_ref()?, None, &own.text)));
    let marks = mutants.chain(remarks).map(|(at, fate, text)| Mark { path: &at.path, line: at.line, fate, text });
    let mut marks = Vec::from_iter(marks);
    // Such a remark only repeats that the mutant survived.
    let changes = Vec::from_iter(marks.iter().filter(|mark| mark.fate.is_some()).map(|mark| mark.text));
    marks
        .retain(|mark| mark.fate.is_some() || !changes.iter().any(|own| mark.text == format!("no test notices {own}")));
    marks.sort_by_key(|mark| mark.fate);
    marks
}

pub fn diff(patch: &str, marks: &[Mark<'_>]) -> Markup {
    let rows = rows(patch);
    html! {
        div.diff {
            @for row in rows.iter().take(MOST_LINES) {
                @let is_here = |mark: &&Mark<'_>| mark.path == row.path && Some(mark.line) == row.numbers[1];
                @let own = Vec::from_iter(marks.iter().filter(is_here));
                @if own.is_empty() { div class=(row.class) { (cells(row)) } } @else { (marked(row, &own)) }
            }
        }
        (left_out(rows.len(), MOST_LINES, "line"))
    }
}

fn cells(row: &Row<'_>) -> Markup {
    html! {
        @if row.numbers == [None, None] {
            (line(row.text))
        } @else {
            @for number in row.numbers { i data-number=[number] {} }
            code { (highlight(row.path, &line(row.text))) }
        }
    }
}

fn marked(row: &Row<'_>, marks: &[&Mark<'_>]) -> Markup {
    let fates = Vec::from_iter(marks.iter().filter_map(|mark| mark.fate));
    let noticed = fates.iter().filter(|fate| **fate == MutantFate::Noticed).count();
    let tone = fates.first().map_or(Tone::Open, |worst| Badge::from(*worst).0);
    html! {
        details {
            summary class=(row.class) {
                (cells(row))
                span class={ "badge " (tone) } {
                    @if fates.is_empty() {
                        (count(marks.len(), "remark"))
                    } @else {
                        (noticed) "/" (fates.len()) " mutants noticed"
                    }
                }
            }
            ul.marks {
                @for mark in marks.iter().take(MOST_MARKS_ON_A_LINE) {
                    li { (mark.fate.map_or(Badge(Tone::Idle, "remark"), Badge::from)) span { (prose(mark.text)) } }
                }
            }
            (left_out(marks.len(), MOST_MARKS_ON_A_LINE, "mutant"))
        }
    }
}

/// No line inside a hunk can start with `diff` or `@@`, so the hunks' counts are not needed.
fn rows(patch: &str) -> Vec<Row<'_>> {
    let (mut rows, mut path, mut next) = (Vec::new(), "", None::<[u32; 2]>);
    for text in patch.lines() {
        let plain = |class, text| Row { class, path, numbers: [None, None], text };
        if let Some(names) = text.strip_prefix("diff --git ") {
            let name = names.rsplit_once(" b/").map_or(names, |(_, new)| new);
            rows.push(plain("file", name));
            (path, next) = (name, None);
        } else if let Some(ranges) = text.strip_prefix("@@ ") {
            let mut starts = ranges.split(' ').map(|range| range.get(1..)?.split(',').next()?.parse().ok());
            next = Some([(); 2].map(|()| starts.next().flatten().unwrap_or(0)));
            rows.push(plain("hunk", text));
        } else if let Some(next) = &mut next {
            let (class, sides) = match text.as_bytes().first() {
                Some(b'+') => ("line added", [false, true]),
                Some(b'-') => ("line removed", [true, false]),
                Some(b' ') => ("line", [true, true]),
                _ => continue,
            };
            let numbers = [0, 1].map(|side| sides[side].then_some(next[side]));
            *next = [0, 1].map(|side| next[side].saturating_add(sides[side].into()));
            rows.push(Row { class, path, numbers, text: &text[1..] });
        } else if ["rename from", "deleted file", "new mode", "GIT binary"].iter().any(|own| text.starts_with(own)) {
            rows.push(plain("hunk", text));
        }
    }
    rows
}
