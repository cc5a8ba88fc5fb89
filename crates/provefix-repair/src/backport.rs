use provefix_evidence::Candidate;
use provefix_verify::{Cut, Error, Session, cut_fix};

use crate::{Brief, Proposal, Proposer};

const MOST_LISTED: usize = 40;

/// Takes the fix from the fixed release. It is the one proposer that may read the oracle.
pub struct Backport<'a>(pub &'a Session<'a>);

impl Proposer for Backport<'_> {
    fn name(&self) -> &'static str {
        "backport"
    }

    fn propose(&self, brief: &Brief<'_>) -> Result<Proposal, Error> {
        let candidate = |cut: Cut| {
            let lists = [
                ("Kept as the same repair at a sibling place", &cut.siblings),
                ("Left out of the fixed release", &cut.left_out),
            ];
            let notes = lists
                .into_iter()
                .filter(|(_, list)| !list.is_empty())
                .map(|(title, list)| format!("{title}: {}.", listed(list)));
            Candidate {
                proposer: self.name().to_owned(),
                notes: notes.collect(),
                fix: cut.fix,
                tests: brief.tests.clone(),
            }
        };
        Ok(match cut_fix(self.0, brief.tests)? {
            Ok(cuts) => Proposal::Candidates(cuts.into_iter().map(candidate).collect()),
            Err(reason) => Proposal::Declined(reason),
        })
    }
}

fn listed(items: &[String]) -> String {
    let (shown, rest) = items.split_at(items.len().min(MOST_LISTED));
    shown.join("; ") + &if rest.is_empty() { String::new() } else { format!("; and {} more files", rest.len()) }
}
