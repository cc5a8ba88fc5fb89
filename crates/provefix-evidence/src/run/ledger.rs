use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{Completion, Gate, Result, Sha256, Source, Status, Verdict};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Event {
    Stage { text: String },
    Candidate { proposer: String, patch: Sha256 },
    GateStarted { gate: Gate },
    Trial { purpose: String, log: Sha256 },
    GateFinished { gate: Gate, status: Status, summary: String },
    Judged { dossier: Sha256 },
    PooledTest { patch: Sha256, test: String, passed: bool },
    Completion(Completion),
    Finished { verdict: Verdict, digest: Sha256 },
}

#[derive(Serialize, Deserialize)]
struct Entry {
    number: u64,
    /// The hash of the line before, with its newline.
    previous: Option<Sha256>,
    time: String,
    event: Event,
}

/// What is known from the lines so far, whether they were written or read.
#[derive(Default)]
pub(super) struct Ledger {
    length: u64,
    head: Option<Sha256>,
    pub trials: u64,
    pub cited: Vec<Source>,
    pub last: Option<Event>,
}

impl Ledger {
    pub fn next_line(&self, event: &Event) -> Result<Vec<u8>> {
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let mut line =
            serde_json::to_vec(&Entry { number: self.length + 1, previous: self.head, time, event: event.clone() })?;
        line.push(b'\n');
        Ok(line)
    }

    pub fn push(&mut self, line: &[u8], event: Event) {
        self.length += 1;
        self.head = Some(Sha256::of(line));
        match event {
            Event::Trial { log, .. } => {
                self.trials += 1;
                self.cited.push(Source::Object(log));
            }
            Event::Candidate { patch, .. } => self.cited.push(Source::Patch(patch)),
            Event::Judged { dossier } => self.cited.push(Source::Object(dossier)),
            Event::Completion(Completion { transcript, .. }) => self.cited.push(Source::Object(transcript)),
            _ => {}
        }
        self.last = Some(event);
    }

    /// Fails with the number of the first line that does not continue the chain.
    pub fn read(bytes: &[u8]) -> std::result::Result<Self, u64> {
        let mut ledger = Self::default();
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            let number = ledger.length + 1;
            let entry = serde_json::from_slice::<Entry>(line).ok();
            let entry = entry.filter(|entry| entry.number == number && entry.previous == ledger.head).ok_or(number)?;
            ledger.push(line, entry.event);
        }
        Ok(ledger)
    }
}
