//! The checkpoint, with the candidates that grow from it. `data-began` and `data-ended` let the script replay it.

use maud::{Markup, html};

use super::timeline::{Branch, Timeline};
use crate::text::{count, line, prose};
use crate::widgets::{Badge, Tone, left_out};

pub const MOST_BRANCHES: usize = 100;

/// `is_opened` says which candidates have a panel to link to.
pub fn tree(timeline: &Timeline, root: &Markup, is_live: bool, is_opened: impl Fn(usize) -> bool) -> Markup {
    let total = timeline.branches.len();
    let shown = Vec::from_iter((0..total).filter(|index| *index < MOST_BRANCHES || is_opened(*index)));
    html! {
        div.tree data-seconds=(format!("{:.2}", timeline.seconds)) {
            p.root { strong { "Checkpoint" } span.remark { (root) } }
            ol {
                @for &index in &shown {
                    @let branch = &timeline.branches[index];
                    @let is_at_work = is_live && index + 1 == total && branch.dossier.is_none();
                    (node(index, branch, is_at_work, is_opened(index)))
                }
            }
            (left_out(total, shown.len(), "candidate"))
            @if is_live {
                p.stage.busy {
                    (count(timeline.trials, "trial")) " so far"
                    @if let Some(stage) = &timeline.stage { " · " (prose(stage)) }
                }
            }
        }
    }
}

pub fn name(index: usize, branch: &Branch) -> Markup {
    html! { span.ordinal { (index + 1) } " " (line(&branch.proposer)) }
}

fn node(index: usize, branch: &Branch, is_at_work: bool, is_opened: bool) -> Markup {
    let time = |seconds: f64| format!("{seconds:.2}");
    html! {
        li.node data-began=(time(branch.began)) data-ended=(time(branch.ended)) {
            div.title {
                @if is_opened {
                    a href={ "#candidate-" (index + 1) } { (name(index, branch)) }
                } @else {
                    span { (name(index, branch)) }
                }
                code.remark { (branch.patch.short()) }
                @if let Some((badge, _)) = &branch.outcome { (badge) }
                @if is_at_work && branch.outcome.is_none() { (Badge(Tone::Busy, "judging")) }
            }
            ul.chips {
                @for (gate, Badge(tone, state)) in branch.states(is_at_work) {
                    @let (began, ended) =
                        branch.steps.get(&gate).map_or((branch.ended, branch.ended), |step| (step.began, step.ended));
                    li class={ "chip " (tone) } title=(state) data-began=(time(began)) data-ended=(time(ended)) {
                        (gate) span.unseen { ": " (state) }
                    }
                }
            }
            @if let Some((Badge(Tone::Bad | Tone::Open, _), why)) = &branch.outcome { p.why.brief { (prose(why)) } }
        }
    }
}
