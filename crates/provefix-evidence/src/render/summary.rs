//! Runs as one text that stands alone, for a pull request or a CI job. It has no log, and no link into a run folder.

use super::markdown::{code, inline};
use super::{finding, gates, list, not_checked, paragraphs};
use crate::Report;

const CUT: &str = "\n\nCut short here. The run folders hold the rest.";

/// Each report comes with notes for its reader. Detail is dropped until the text has at most `limit` bytes.
pub fn summary(runs: &[(&Report, &[String])], limit: usize) -> String {
    let with = |sections: usize| {
        paragraphs(runs.iter().map(|(report, notes)| paragraphs(parts(report, notes).into_iter().take(sections))))
    };
    let whole = with(usize::MAX);
    if whole.len() <= limit {
        return whole;
    }
    let room = limit.saturating_sub(CUT.len());
    let mut text = [6, 3].into_iter().map(with).find(|text| text.len() <= room).unwrap_or_else(|| with(2));
    // No code span runs over the end of a line, so what is left is still only text.
    if text.len() > room {
        text.truncate(text[..text.floor_char_boundary(room)].rfind('\n').unwrap_or(0));
    }
    text + CUT
}

/// What matters most comes first.
fn parts(report: &Report, notes: &[String]) -> [String; 8] {
    let section = |heading: &str, text: String| if text.is_empty() { text } else { format!("### {heading}\n\n{text}") };
    let claims = report.gates.iter().flat_map(|gate| {
        gate.claims.iter().map(|claim| {
            let place = claim.location.as_ref().map(|location| format!(" ({})", code(&location.to_string())));
            format!("{}, {}: {}{}", gate.name, gate.status, inline(&claim.text), place.unwrap_or_default())
        })
    });
    let made_by = format!("Made by provefix {}, with digest `{}`.", inline(&report.provefix_version), report.digest);
    [
        format!("## Verdict: {}\n\n{}", report.verdict, inline(&report.headline)),
        paragraphs([finding(&report.finding), made_by]),
        section("Not checked", not_checked(report)),
        section("Gates", gates::overview(report)),
        section("What would settle it", gates::unsettled(report)),
        section("Gates that were waived or not required", gates::waived(report)),
        section("Notes", list(notes.iter().map(|note| inline(note)))),
        section("Evidence", list(claims)),
    ]
}
