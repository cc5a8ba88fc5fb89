//! The parts of an overview, which the site and the dashboard share.

use maud::{Markup, html};

use crate::text::{duration, line, moment, prose};
use crate::widgets::{Badge, Tone, figures, table};

/// A run in a list.
pub struct Row {
    pub address: String,
    pub title: String,
    /// A verdict, or else the state in the queue.
    pub outcome: String,
    pub headline: String,
    /// In the form of RFC 3339.
    pub time: String,
    pub seconds: Option<f64>,
    pub trials: Option<u64>,
}

/// How many runs ended one way on one day.
pub struct Tally {
    /// Such as `2027-01-31`.
    pub day: String,
    pub outcome: String,
    pub runs: u32,
}

/// An executor, a model or an agent.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    /// `None` if nothing was tried, as with what is not set up.
    pub works: Option<bool>,
    pub detail: String,
}

pub fn totals(tallies: &[Tally], more: &[(&str, String)]) -> Markup {
    let sum = |outcome: Option<&str>| {
        let matching = tallies.iter().filter(|tally| outcome.is_none_or(|outcome| tally.outcome == outcome));
        matching.map(|tally| u64::from(tally.runs)).sum::<u64>().to_string()
    };
    let sums = [
        ("Runs ended", sum(None)),
        ("Verified", sum(Some("verified"))),
        ("Plausible", sum(Some("plausible"))),
        ("Rejected", sum(Some("rejected"))),
    ];
    figures(&[&sums, more].concat())
}

pub fn runs(rows: &[Row]) -> Markup {
    let body = html! {
        @for row in rows {
            tr {
                th scope="row" {
                    a href=(row.address) { (line(&row.title)) }
                    @if row.outcome != "verified" { p.remark.brief { (prose(&row.headline)) } }
                }
                td { (Badge::of_outcome(&row.outcome)) }
                td.tight { @if let Some(trials) = row.trials { (trials) } }
                td.tight { (row.seconds.map(duration).unwrap_or_default()) }
                td.tight { (moment(&row.time)) }
            }
        }
    };
    html! {
        div.runs { (table(&["Run", "Outcome", "Trials", "Time", "Started"], &body)) }
        @if rows.is_empty() { p.remark { "There is no such run yet." } }
    }
}

pub fn parts(parts: &[Part]) -> Markup {
    html! {
        ul.parts {
            @for part in parts {
                li {
                    strong { (part.name) } " "
                    @if let Some(works) = part.works {
                        (if works { Badge(Tone::Good, "ready") } else { Badge(Tone::Bad, "not ready") })
                    }
                    p.remark { (prose(&part.detail)) }
                }
            }
        }
    }
}
