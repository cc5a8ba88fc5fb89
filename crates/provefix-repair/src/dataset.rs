//! Training examples from finished runs, in the words that the search uses.

use std::collections::BTreeSet;

use provefix_evidence::{Excerpt, Sha256, StoredRun};
use provefix_model::Speaker;
use serde_json::{Value, json};

use crate::model::{blocks, prompts};

const LONGEST_ANSWER: usize = 24_000;

/// Examples that came before are left out.
#[derive(Default)]
pub struct Examples {
    seen: BTreeSet<Sha256>,
    pub duplicates: usize,
}

/// The lines that one verified run gives.
#[derive(Default)]
pub struct Lessons {
    /// For its patch and for its test.
    pub conversations: Vec<Value>,
    pub preferences: Vec<Value>,
}

impl Examples {
    /// `rejected` are patches for the same flaw. `None` if the patch cannot be written as blocks, or is too long.
    pub fn of(&mut self, run: &StoredRun, rejected: &[Vec<u8>]) -> Option<Lessons> {
        let (patch, case) = (answer(&run.patch)?, prompts::case(&run.report.finding, &source(run)));
        let turn = |speaker: Speaker, text: &str| json!({ "role": speaker, "content": text });
        let prompt =
            |task| vec![turn(Speaker::System, prompts::EDITOR), turn(Speaker::User, &prompts::task(&case, task))];
        let reply = |text: &str| vec![turn(Speaker::Assistant, text)];
        let is_new_file = blocks::of_patch(&run.tests).is_some_and(|all| all.iter().all(|own| own.search.is_empty()));
        let test = answer(&run.tests).filter(|_| is_new_file);
        let mut lessons = Lessons::default();
        for (task, text) in [(prompts::PATCH, Some(&patch)), (prompts::TEST, test.as_ref())] {
            if let Some(text) = text.filter(|text| self.is_new(&[text])) {
                lessons.conversations.push(json!({ "messages": ([prompt(task), reply(text)].concat()) }));
            }
        }
        // The same patch may have been rejected for the test that came with it.
        for wrong in rejected.iter().filter_map(|own| answer(own)).filter(|wrong| *wrong != patch) {
            if self.is_new(&[&patch, &wrong]) {
                let pair =
                    json!({ "prompt": prompt(prompts::PATCH), "chosen": reply(&patch), "rejected": reply(&wrong) });
                lessons.preferences.push(pair);
            }
        }
        Some(lessons)
    }

    fn is_new(&mut self, answers: &[&String]) -> bool {
        let is_new = self.seen.insert(Sha256::of_parts(answers));
        self.duplicates += usize::from(!is_new);
        is_new
    }
}

fn answer(patch: &[u8]) -> Option<String> {
    Some(blocks::write(&blocks::of_patch(patch)?)).filter(|text| text.len() <= LONGEST_ANSWER)
}

/// The changed functions, and whatever else a block searches for, so that the answer copies only what it was shown.
fn source(run: &StoredRun) -> Vec<Excerpt> {
    let mut excerpts = run.context.clone();
    for block in blocks::of_patch(&run.patch).unwrap_or_default() {
        let text = block.search.join("\n");
        if !text.is_empty() && !excerpts.iter().any(|own| own.path == block.path && own.text.contains(text.trim_end()))
        {
            excerpts.push(Excerpt { path: block.path, function: None, first_line: block.first_line, text });
        }
    }
    excerpts
}
