//! The logs that a page carries: those that claims rest on, as far as there is room.

use std::collections::BTreeMap;

use maud::{Markup, html};
use provefix_evidence::{Claim, Sha256, Source};

use super::stored::Stored;
use crate::text::{abridged, prose};

const ROOM: usize = 150_000;
const ROOM_FOR_ONE: usize = 6000;
const MOST_LINES: usize = 80;
const FEWEST_LINES: usize = 12;
const LOGS_PER_CLAIM: usize = 3;
const RUNNER_FOLDERS: [&str; 3] = ["/_pytest/", "/pluggy/", "/provefix_runner/"];

pub struct Logs<'a> {
    run: &'a Stored,
    /// The address under which a server has the whole objects.
    objects: Option<&'a str>,
    carried: BTreeMap<Sha256, String>,
    size: usize,
}

pub fn cited_by(claim: &Claim) -> impl Iterator<Item = Sha256> {
    claim.sources.iter().filter_map(|source| if let Source::Object(hash) = source { Some(*hash) } else { None })
}

impl<'a> Logs<'a> {
    pub fn new(run: &'a Stored, objects: Option<&'a str>) -> Self {
        Self { run, objects, carried: BTreeMap::new(), size: 0 }
    }

    pub fn purpose(&self, hash: Sha256) -> &'a str {
        self.run.timeline.purposes.get(&hash).map_or("a stored file", String::as_str)
    }

    pub fn links(&mut self, claim: &Claim) -> Markup {
        html! { @for hash in cited_by(claim).take(LOGS_PER_CLAIM) { (self.link(hash)) } }
    }

    pub fn link(&mut self, hash: Sha256) -> Markup {
        if self.size < ROOM && !self.carried.contains_key(&hash) {
            let whole = self.run.text(hash);
            let mut versions = [MOST_LINES, MOST_LINES / 3].into_iter().map(|lines| abridged(&whole, lines));
            let text =
                versions.find(|text| text.len() <= ROOM_FOR_ONE).unwrap_or_else(|| abridged(&whole, FEWEST_LINES));
            self.size += text.len();
            self.carried.insert(hash, text);
        }
        let address = self.carried.contains_key(&hash).then(|| format!("#log-{hash}")).or_else(|| self.whole(hash));
        html! { a.source href=[address] { (prose(self.purpose(hash))) " " code { (hash.short()) } } }
    }

    fn whole(&self, hash: Sha256) -> Option<String> {
        self.objects.map(|objects| format!("{objects}/{hash}"))
    }

    /// What a trial printed, without the files that it left and the test runner's own stack frames.
    pub fn output(&self, hash: Sha256) -> String {
        let log = self.run.text(hash);
        let (mut kept, mut is_output, mut is_runners) = (Vec::new(), false, false);
        for line in log.lines() {
            if line.starts_with("== ") {
                is_output = line.contains(" after ") && line.ends_with(" s");
                continue;
            }
            let was_runners = is_runners;
            is_runners = (line.starts_with("  File ") && RUNNER_FOLDERS.iter().any(|folder| line.contains(folder)))
                || (was_runners && line.starts_with("    "));
            if is_output && !(is_runners && was_runners) {
                kept.push(if is_runners { "  ⋯ frames of the test runner" } else { line });
            }
        }
        let output = kept.join("\n");
        abridged(if output.trim().is_empty() { &log } else { &output }, MOST_LINES)
    }

    pub fn dialogs(&self) -> Markup {
        html! {
            @for (hash, text) in &self.carried {
                dialog id={ "log-" (hash) } aria-label="Log" {
                    header { h3 { (prose(self.purpose(*hash))) } button type="button" data-close { "Close" } }
                    pre tabindex="0" { (text) }
                    p.remark { "The whole log is " a href=[self.whole(*hash)] { code { "objects/" (hash) } } }
                }
            }
        }
    }
}
