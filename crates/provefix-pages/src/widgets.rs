//! The small parts that pages share.

use maud::{Markup, Render, html};
use provefix_evidence::{GateResult, MutantFate, ProbeFate, Status, TestFate, Verdict};

use crate::text::count;

/// Each has a colour and a sign, so that colour is never the only clue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Open,
    Idle,
    Busy,
    Good,
}

impl Render for Tone {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(match self {
            Self::Bad => "bad",
            Self::Open => "open",
            Self::Idle => "idle",
            Self::Busy => "busy",
            Self::Good => "good",
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Badge(pub Tone, pub &'static str);

impl Render for Badge {
    fn render(&self) -> Markup {
        html! { span class={ "badge " (self.0) } { (self.1) } }
    }
}

/// How a run can end, or stand so far.
pub const OUTCOMES: [Badge; 9] = [
    Badge(Tone::Good, "verified"),
    Badge(Tone::Open, "plausible"),
    Badge(Tone::Bad, "rejected"),
    Badge(Tone::Idle, "not-reproduced"),
    Badge(Tone::Idle, "no-patch"),
    Badge(Tone::Bad, "failed"),
    Badge(Tone::Idle, "cancelled"),
    Badge(Tone::Busy, "running"),
    Badge(Tone::Idle, "queued"),
];

impl Badge {
    pub fn of_outcome(word: &str) -> Self {
        OUTCOMES.into_iter().find(|badge| badge.1 == word).unwrap_or(Self(Tone::Idle, "unknown"))
    }
}

impl From<Verdict> for Badge {
    fn from(verdict: Verdict) -> Self {
        Self::of_outcome(&verdict.to_string())
    }
}

impl From<&GateResult> for Badge {
    fn from(gate: &GateResult) -> Self {
        match gate.status {
            Status::Undecided if gate.summary == "not run" => Self(Tone::Idle, "not run"),
            status => status.into(),
        }
    }
}

impl From<Status> for Badge {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self(Tone::Good, "passed"),
            Status::Failed => Self(Tone::Bad, "failed"),
            Status::Undecided => Self(Tone::Open, "undecided"),
            Status::NotApplicable => Self(Tone::Idle, "not applicable"),
        }
    }
}

impl From<ProbeFate> for Badge {
    fn from(fate: ProbeFate) -> Self {
        match fate {
            ProbeFate::GetsThrough => Self(Tone::Bad, "gets through"),
            ProbeFate::InDoubt => Self(Tone::Open, "in doubt"),
            ProbeFate::Unproven => Self(Tone::Idle, "unproven"),
            ProbeFate::Stopped => Self(Tone::Good, "no effect"),
        }
    }
}

impl From<TestFate> for Badge {
    fn from(fate: TestFate) -> Self {
        match fate {
            TestFate::Failed => Self(Tone::Bad, "fails"),
            TestFate::NotRun => Self(Tone::Idle, "not run"),
            TestFate::Passed => Self(Tone::Good, "passes"),
        }
    }
}

impl From<MutantFate> for Badge {
    fn from(fate: MutantFate) -> Self {
        match fate {
            MutantFate::Survived => Self(Tone::Open, "survived"),
            MutantFate::Unreached => Self(Tone::Idle, "not reached"),
            MutantFate::Broken => Self(Tone::Idle, "does not load"),
            MutantFate::Noticed => Self(Tone::Good, "noticed"),
        }
    }
}

/// A titled part of a page, or nothing if it has no content.
pub fn section(title: &str, content: &Markup) -> Markup {
    html! { @if !content.0.is_empty() { section.card { h2 { (title) } (content) } } }
}

/// It scrolls sideways on a narrow screen, by keyboard too. Nothing if it has no rows.
pub fn table(head: &[impl Render], rows: &Markup) -> Markup {
    html! {
        @if !rows.0.is_empty() {
            div.scroll tabindex="0" {
                table { thead { tr { @for name in head { th scope="col" { (name) } } } } tbody { (rows) } }
            }
        }
    }
}

pub fn figures(figures: &[(&str, String)]) -> Markup {
    html! { dl.figures { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } } }
}

/// Says so if there are more things than a page shows.
pub fn left_out(all: usize, shown: usize, noun: &str) -> Markup {
    html! { @if all > shown { p.remark { "Left out here: " (count(all - shown, noun)) ". The run folder has all." } } }
}
