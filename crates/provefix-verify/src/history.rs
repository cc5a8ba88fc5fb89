//! What earlier runs of a project's suite showed about each test file, on whichever commit.
//! It chooses tests and estimates times. It never stands in for a result.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::Sha256;
use provefix_project::TestResult;
use provefix_sandbox::Tree;
use serde::{Deserialize, Serialize};

use crate::Session;
use crate::baseline::Baseline;
use crate::memory::Memory;

pub type History = BTreeMap<String, Record>;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub tests: usize,
    pub seconds: f64,
    /// The files whose functions its tests ran.
    pub ran: BTreeSet<String>,
    /// Of those files and the test file, if every test passed: one that fails or is skipped may go further another time.
    state: Option<Sha256>,
}

impl Record {
    fn state_in(&self, path: &str, tree: &Tree) -> Sha256 {
        Sha256::of_parts(self.ran.iter().map(String::as_str).chain([path]).filter_map(|own| tree.file_hash(own)))
    }

    /// Whether it tells all that the file's tests run in this tree.
    pub fn holds_for(&self, path: &str, tree: &Tree) -> bool {
        self.state == Some(self.state_in(path, tree))
    }
}

impl Session<'_> {
    fn history_place(&self) -> Option<(&Memory, Sha256)> {
        self.memory.as_ref().zip(self.settings.history)
    }

    pub(crate) fn history(&self) -> History {
        let mut history: History =
            self.history_place().and_then(|(memory, key)| memory.recall(key)).unwrap_or_default();
        history.retain(|path, _| self.base.tree().contains(path));
        history
    }

    pub(crate) fn add_to_history(&self, mut history: History, baseline: &Baseline, within: Option<&[String]>) {
        let is_whole = baseline.plain.inconsistency.is_none() && baseline.profiled.inconsistency.is_none();
        let Some((memory, key)) = self.history_place().filter(|_| is_whole) else { return };
        let tree = self.base.tree();
        let mut by_file: BTreeMap<&String, [Vec<&TestResult>; 2]> = BTreeMap::new();
        for (index, run) in [&baseline.plain, &baseline.profiled].into_iter().enumerate() {
            run.results.iter().for_each(|test| by_file.entry(&test.file).or_default()[index].push(test));
        }
        by_file.retain(|path, _| {
            let ran_in_full = within.is_none_or(|parts| parts.iter().any(|part| provefix_project::covers(part, path)));
            ran_in_full && !history.get(*path).is_some_and(|record| record.holds_for(path, tree))
        });
        for (path, [plain, profiled]) in &by_file {
            let ran: BTreeSet<&String> =
                profiled.iter().flat_map(|test| test.functions.iter()).map(|function| &function.path).collect();
            let seconds = plain.iter().map(|test| test.seconds).sum();
            let mut record =
                Record { tests: plain.len(), seconds, ran: ran.into_iter().cloned().collect(), state: None };
            record.state = profiled.iter().all(|test| test.passed()).then(|| record.state_in(path, tree));
            history.insert((*path).clone(), record);
        }
        if !by_file.is_empty() {
            memory.keep(key, &history);
        }
    }
}
