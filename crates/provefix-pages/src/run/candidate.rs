//! One candidate: its patch, its gates, and the runs before and after.

use maud::{Markup, html};
use provefix_evidence::{Claim, Gate, GateResult, Status};

use super::diff::{diff, marks};
use super::logs::{Logs, cited_by};
use super::stored::Stored;
use super::timeline::Branch;
use super::tree::name;
use crate::text::{abridged, duration, line, prose};
use crate::widgets::{Badge, Tone, left_out};

const MOST_CLAIMS: usize = 12;
const EXCERPT_LINES: usize = 24;

pub fn panel(run: &Stored, index: usize, logs: &mut Logs<'_>) -> Markup {
    let branch = &run.timeline.branches[index];
    let (patch, tests) = (run.text(branch.patch), branch.tests.map(|hash| run.text(hash)).unwrap_or_default());
    html! {
        section.card.candidate id={ "candidate-" (index + 1) } tabindex="-1" {
            h2 { "Candidate " (name(index, branch)) " " @if let Some((badge, _)) = &branch.outcome { (badge) } }
            @if patch.is_empty() { p.remark { "It changes no code." } } @else { (diff(&patch, &marks(branch))) }
            h3 { "Gates" }
            div.gates { @for own in &branch.gates { (gate(own, logs)) } }
            (before_and_after(branch, logs))
            @if !tests.is_empty() { details.more { summary { "Regression test" } (diff(&tests, &[])) } }
        }
    }
}

fn gate(gate: &GateResult, logs: &mut Logs<'_>) -> Markup {
    let badge = Badge::from(gate);
    let row = html! {
        strong { (gate.name) }
        (badge)
        span.said {
            @if gate.summary != badge.1 { (prose(&gate.summary)) }
            @if !gate.required && gate.status != Status::NotApplicable { em.remark { " (not required)" } }
        }
        span.remark { @if gate.seconds >= 0.05 { (duration(gate.seconds)) } }
    };
    html! {
        @if gate.claims.is_empty() && gate.settle.is_none() {
            div.gate { (row) }
        } @else {
            details open[matches!(badge.0, Tone::Bad | Tone::Open)] {
                summary.gate { (row) }
                div.claims {
                    @if let Some(settle) = &gate.settle { p.settle { strong { "To settle it: " } (prose(settle)) } }
                    @for own in gate.claims.iter().take(MOST_CLAIMS) { (claim(own, logs)) }
                    (left_out(gate.claims.len(), MOST_CLAIMS, "claim"))
                }
            }
        }
    }
}

fn claim(claim: &Claim, logs: &mut Logs<'_>) -> Markup {
    html! {
        div.claim {
            p {
                (prose(&claim.text))
                @if let Some(place) = &claim.location { span.remark { " at " (line(&place.to_string())) } }
            }
            @if let Some(excerpt) = &claim.excerpt { pre { (abridged(excerpt, EXCERPT_LINES)) } }
            p.sources { (logs.links(claim)) }
        }
    }
}

fn before_and_after(branch: &Branch, logs: &mut Logs<'_>) -> Markup {
    let Some(gate) = branch.gates.iter().find(|gate| gate.name == Gate::Reproducer) else { return html! {} };
    // Only a gate that passed vouches for red and green.
    let [red, green] = if gate.status == Status::Passed { [Tone::Bad, Tone::Good] } else { [Tone::Idle; 2] };
    let sides = [("on the base", "Before the patch", red), ("on the patch", "With the patch", green)];
    let sides = sides.into_iter().filter_map(|(tree, title, tone)| {
        let mut cited = gate.claims.iter().flat_map(|claim| cited_by(claim).map(move |log| (claim, log)));
        cited.find(|(_, log)| logs.purpose(*log).contains(tree)).map(|(claim, log)| (title, tone, claim, log))
    });
    let sides = Vec::from_iter(sides);
    html! {
        @if !sides.is_empty() {
            h3 { "The reproducer" }
            div.sides {
                @for (title, tone, claim, log) in sides {
                    figure class=(tone) {
                        figcaption { strong { (title) } span { (prose(&claim.text)) } }
                        pre tabindex="0" { (logs.output(log)) }
                        p.sources { (logs.link(log)) }
                    }
                }
            }
        }
    }
}
