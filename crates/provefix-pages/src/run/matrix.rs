//! Probes and tests, each against every candidate.

use std::collections::BTreeMap;

use maud::{Markup, html};
use provefix_evidence::{Observation, TestFate};

use super::timeline::Timeline;
use crate::text::{count, line};
use crate::widgets::{Badge, Tone, left_out, table};

const FIRST_ROWS: usize = 8;
const MOST_ROWS: usize = 150;

/// A row has a name and a remark. Its column `None` is the base.
#[derive(Default)]
struct Matrix<'a>(BTreeMap<(&'a str, &'a str), BTreeMap<Option<usize>, Badge>>);

pub fn probes(timeline: &Timeline, candidates: &[usize]) -> Markup {
    let mut matrix = Matrix::default();
    for (index, observation) in observations(timeline, candidates) {
        if let Observation::Probe { technique, input, fate } = observation {
            matrix.add((input, technique), Some(index), *fate);
        }
    }
    matrix.render("Input", "distinct input")
}

pub fn tests(timeline: &Timeline, candidates: &[usize]) -> Markup {
    let mut matrix = Matrix::default();
    for (index, observation) in observations(timeline, candidates) {
        if let Observation::Test { id, on_base, on_patch } = observation {
            let (file, name) = id.split_once("::").unwrap_or(("", id));
            matrix.add((name, file), None, *on_base);
            matrix.add((name, file), Some(index), *on_patch);
        }
    }
    for (patch, test, passed) in &timeline.pooled {
        for &index in candidates.iter().filter(|index| timeline.branches[**index].patch == *patch) {
            matrix.add((test, ""), Some(index), if *passed { TestFate::Passed } else { TestFate::Failed });
        }
    }
    matrix.render("Test", "test")
}

fn observations<'a>(timeline: &'a Timeline, candidates: &[usize]) -> impl Iterator<Item = (usize, &'a Observation)> {
    candidates.iter().flat_map(move |&index| timeline.branches[index].observations.iter().map(move |own| (index, own)))
}

impl<'a> Matrix<'a> {
    /// Of two results for one cell, the worse one stands.
    fn add(&mut self, row: (&'a str, &'a str), column: Option<usize>, result: impl Into<Badge>) {
        let badge = result.into();
        let cell = self.0.entry(row).or_default().entry(column).or_insert(badge);
        *cell = badge.min(*cell);
    }

    /// The rows on which a candidate does worst come first, then those on which the base does. Those that tell
    /// nothing come last.
    fn render(self, heading: &str, noun: &str) -> Markup {
        let mut columns = Vec::from_iter(self.0.values().flat_map(|cells| cells.keys().copied()));
        columns.sort();
        columns.dedup();
        let mut rows = Vec::from_iter(self.0);
        rows.sort_by_key(|(_, cells)| {
            let tones = cells.range(Some(0)..).map(|(_, badge)| badge.0);
            (tones.map(|tone| (tone == Tone::Idle, tone)).min(), cells.get(&None).map(|badge| badge.0))
        });
        let title = |column: &Option<usize>| column.map_or("Base".into(), |index| format!("Candidate {}", index + 1));
        let head = Vec::from_iter([heading.to_owned()].into_iter().chain(columns.iter().map(title)));
        let total = |column: &Option<usize>| {
            let mut badges = Vec::from_iter(rows.iter().filter_map(|(_, cells)| cells.get(column)));
            badges.sort();
            html! { @for same in badges.chunk_by(PartialEq::eq) { span class=(same[0].0) { (same[0].1) ": " (same.len()) } } }
        };
        let body = html! {
            tr.total { th scope="row" { (count(rows.len(), noun)) } @for column in &columns { td { (total(column)) } } }
            @for (number, ((name, remark), cells)) in rows.iter().take(MOST_ROWS).enumerate() {
                tr.extra[number >= FIRST_ROWS] {
                    th scope="row" { code { (line(name)) } " " span.remark { (line(remark)) } }
                    @for column in &columns {
                        td { @if let Some(badge) = cells.get(column) { (badge) } @else { span.remark { "not tried" } } }
                    }
                }
            }
        };
        html! {
            @if !rows.is_empty() {
                div.matrix {
                    (table(&head, &body))
                    @if rows.len() > FIRST_ROWS {
                        details.more {
                            summary { "Every row" }
                            (left_out(rows.len(), MOST_ROWS, noun))
                        }
                    }
                }
            }
        }
    }
}
