//! The pages of `provefix serve`.

use std::path::Path;

use maud::{Markup, html};
use provefix_evidence::Event;

use crate::chart::chart;
use crate::overview::{parts, runs, totals};
use crate::run::{Stored, Timeline, tree};
use crate::text::{line, moment, prose};
use crate::widgets::{Badge, OUTCOMES, section};
use crate::{Error, Part, Results, Row, Setting, Tally, form};

pub struct Overview {
    pub tallies: Vec<Tally>,
    pub running: u32,
    pub queued: u32,
    pub latest: Vec<Row>,
    /// Each preset, with its latest run.
    pub presets: Vec<(String, Option<Row>)>,
    /// Each file, or why it cannot be read.
    pub results: Vec<Result<Results, String>>,
    pub parts: Vec<Part>,
}

/// A run of the queue.
pub struct Queued {
    pub id: i64,
    pub row: Row,
    pub has_ended: bool,
    pub hint: Option<String>,
    pub pull_request: Option<String>,
}

pub fn overview(overview: &Overview) -> String {
    let busy = [("Running", overview.running.to_string()), ("Queued", overview.queued.to_string())];
    let presets = html! {
        ul.presets {
            @for (name, row) in &overview.presets {
                li {
                    @if let Some(row) = row {
                        a href=(row.address) { (name) } (Badge::of_outcome(&row.outcome))
                    } @else {
                        span { (name) } span.remark { "not run" }
                    }
                }
            }
        }
    };
    let results = html! {
        @for file in &overview.results {
            @match file { Ok(results) => (results), Err(why) => p.problem { (line(why)) } }
        }
    };
    let body = html! {
        header.hero {
            div.title { h1 { "Overview" } div.actions { a.button.primary href="/new" { "Start a run" } } }
            (totals(&overview.tallies, &busy))
        }
        div.columns.uneven {
            (section("Verdicts over time", &chart(&overview.tallies)))
            (section("This machine", &parts(&overview.parts)))
        }
        (section("Latest runs", &html! { (runs(&overview.latest)) p { a href="/runs" { "All runs" } } }))
        (section("Presets, by their latest run", &presets))
        (section("Results on sets of cases", &results))
    };
    Setting::Server.page("Overview", &body)
}

/// `shown` is the outcome that the list is narrowed to, and `older` the address of its next page.
pub fn list(rows: &[Row], shown: Option<&str>, older: Option<&str>) -> String {
    let body = html! {
        h1 { "Runs" }
        nav.filters aria-label="Outcome" {
            a href="/runs" aria-current=[shown.is_none().then_some("page")] { "all" }
            @for Badge(_, word) in OUTCOMES {
                a href={ "/runs?outcome=" (word) } aria-current=[(shown == Some(word)).then_some("page")] { (word) }
            }
        }
        section.card { (runs(rows)) @if let Some(older) = older { p { a href=(older) rel="next" { "Older runs" } } } }
    };
    Setting::Server.page("Runs", &body)
}

pub fn new_run(demos: &[String], roots: &[String]) -> String {
    Setting::Server.page("New run", &html! { h1 { "New run" } (form::forms(demos, roots)) })
}

pub fn refusal(status: &str, reason: &str) -> String {
    Setting::Server.page(status, &html! { header.hero { h1 { (status) } p.headline { (prose(reason)) } } })
}

impl Queued {
    /// A run with several findings has a folder for each. This is the one with the number `shown`, of `all`.
    pub fn finished(&self, folder: &Path, shown: usize, all: usize) -> Result<String, Error> {
        let base = format!("/runs/{}/findings", self.id);
        let actions = html! {
            @if all > 1 {
                nav.filters aria-label="Findings" {
                    @for number in 1..=all {
                        a href={ (base) "/" (number) } aria-current=[(number == shown).then_some("page")] {
                            "Finding " (number)
                        }
                    }
                }
            }
            @if let Some(address) = self.pull_request.as_ref().filter(|address| address.starts_with("https://")) {
                a.button href=(address) { "Pull request" }
            }
            a.button href={ (base) "/" (shown) "/candidate.patch" } download { "Patch" }
            a.button href={ "/api/runs/" (self.id) "/evidence" } download { "Evidence" }
        };
        let run = Stored::open(folder).map_err(Error::run(folder))?;
        Ok(run.page(Setting::Server, &actions, Some(&format!("{base}/{shown}/objects"))))
    }

    /// A run without a verdict. Until it ends, the script swaps `#progress` for a newer one as events come.
    pub fn unfinished(&self, events: Vec<Event>) -> String {
        let body = html! {
            header.hero {
                div.title {
                    h1 { (line(&self.row.title)) }
                    div.actions { @if !self.has_ended { button #cancel type="button" { "Cancel" } } }
                }
                p.headline { (prose(&self.row.headline)) }
                @if let Some(hint) = &self.hint { p { strong { "Hint: " } (prose(hint)) } }
                p.problem role="alert" {}
                ul.labels { li { "run " (self.id) } li { (moment(&self.row.time)) } }
            }
            section.card #progress data-follow=[(!self.has_ended).then_some(self.id)] { (self.progress(events)) }
        };
        Setting::Server.page(&format!("{}: {}", self.row.outcome, line(&self.row.title)), &body)
    }

    pub fn progress(&self, events: Vec<Event>) -> Markup {
        // Only a replay needs the times.
        let timeline = Timeline::of(events.into_iter().map(|event| (0.0, event)));
        let root = html! { "the project, with its dependencies installed" };
        html! {
            header { h2 { "Candidates" } (Badge::of_outcome(&self.row.outcome)) }
            (tree(&timeline, &root, !self.has_ended, |_| false))
        }
    }
}
