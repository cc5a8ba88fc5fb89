//! Verdicts over time, as a stacked bar for each day.

use std::time::Duration;

use maud::{Markup, html};

use crate::Tally;
use crate::widgets::{Badge, OUTCOMES};

const MOST_DAYS: u32 = 30;
const FEWEST_DAYS: usize = 7;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// It ends with the last day that has a run.
pub fn chart(tallies: &[Tally]) -> Markup {
    let last = tallies.iter().map(|tally| &tally.day).max();
    let Some(last) = last.and_then(|day| humantime::parse_rfc3339(&format!("{day}T00:00:00Z")).ok()) else {
        return html! {};
    };
    let moments = (0..MOST_DAYS).rev().filter_map(|back| last.checked_sub(DAY * back));
    let moments = moments.filter(|moment| *moment >= std::time::UNIX_EPOCH);
    let mut days = Vec::from_iter(moments.map(|moment| humantime::format_rfc3339(moment).to_string()[..10].to_owned()));
    let quiet = days.iter().take_while(|day| tallies.iter().all(|tally| tally.day != **day)).count();
    days.drain(..quiet.min(days.len().saturating_sub(FEWEST_DAYS)));
    let runs = |day: &str, Badge(_, word): Badge| -> u32 {
        tallies.iter().filter(|tally| tally.day == day && tally.outcome == word).map(|tally| tally.runs).sum()
    };
    let stacks = Vec::from_iter(days.iter().map(|day| OUTCOMES.map(|outcome| runs(day, outcome))));
    let most = stacks.iter().map(|stack| stack.iter().sum::<u32>()).max().unwrap_or(0).max(1);
    html! {
        p.remark { "Up to " (most) " a day" }
        svg.chart viewBox={ "0 0 " (days.len() * 10) " " (most) } preserveAspectRatio="none" aria-hidden="true" {
            @for (column, stack) in stacks.iter().enumerate() {
                @for (level, Badge(tone, word)) in OUTCOMES.iter().enumerate().filter(|(level, _)| stack[*level] > 0) {
                    @let top = most - stack[..=level].iter().sum::<u32>();
                    rect class={ (tone) " " (word) } x=(column * 10 + 1) y=(top) width="8" height=(stack[level]) {
                        title { (days[column]) ": " (stack[level]) " " (word) }
                    }
                }
            }
        }
        p.axis.remark { @for day in days.first().into_iter().chain(days.last()) { span { (day) } } }
        ul.legend {
            @for (level, Badge(tone, word)) in OUTCOMES.iter().enumerate() {
                @let total: u32 = stacks.iter().map(|stack| stack[level]).sum();
                @if total > 0 { li class={ (tone) " " (word) } { (total) " " (word) } }
            }
        }
    }
}
