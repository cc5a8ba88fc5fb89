//! A file of results on a set of cases, as `provefix measure --json` prints it. Totals are counted here, never read.

use std::path::Path;

use maud::{Markup, Render, html};
use provefix_evidence::Verdict;
use serde::Deserialize;

use crate::Error;
use crate::text::{count, duration, line, prose};
use crate::widgets::{Badge, Tone, table};

#[derive(Deserialize)]
pub struct Results {
    #[serde(skip)]
    name: String,
    results: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    case: String,
    /// `None` after an error.
    verdict: Option<Verdict>,
    #[serde(default)]
    headline: String,
    seconds: Option<f64>,
    /// In a corpus of labelled patches, whether this one is right.
    right: Option<bool>,
}

impl Results {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
        let parsed: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|source| Error::Results { path: path.to_owned(), source })?;
        Ok(Self { name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), ..parsed })
    }

    fn score(&self) -> String {
        let labels = [(None, "case"), (Some(true), "right one"), (Some(false), "wrong one")];
        let scores = labels.into_iter().filter_map(|(label, noun)| {
            let cases = Vec::from_iter(self.results.iter().filter(|case| case.right == label));
            let verified = cases.iter().filter(|case| case.verdict == Some(Verdict::Verified)).count();
            (!cases.is_empty()).then(|| format!("{verified} of {} verified", count(cases.len(), noun)))
        });
        Vec::from_iter(scores).join(", ")
    }
}

impl Render for Results {
    fn render(&self) -> Markup {
        let rows = html! {
            @for case in &self.results {
                tr {
                    th scope="row" {
                        (line(&case.case))
                        @if let Some(right) = case.right { span.remark { (if right { " right" } else { " wrong" }) } }
                    }
                    td { (case.verdict.map_or(Badge(Tone::Bad, "error"), Badge::from)) }
                    td.tight { (case.seconds.map(duration).unwrap_or_default()) }
                    td { (prose(&case.headline)) }
                }
            }
        };
        html! {
            details.more {
                summary { strong { (line(&self.name)) } ": " (self.score()) }
                (table(&["Case", "Verdict", "Time", "Why"], &rows))
            }
        }
    }
}
