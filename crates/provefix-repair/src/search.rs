use provefix_evidence::{Attempt, Candidate, ChangeSet, Sha256, Status, Verdict};
use provefix_verify::{Error, Judgement, Session};

use crate::{Brief, Proposal, Proposer};

pub struct Search {
    /// The verified candidate, or else the one that came nearest, as evidence of why none is proposed.
    pub candidate: Option<Candidate>,
    pub judgement: Judgement,
    pub attempts: Vec<Attempt>,
}

impl Search {
    /// One that judged only the given candidate, or none.
    pub fn of(candidate: Option<Candidate>, judgement: Judgement) -> Self {
        Self { candidate, judgement, attempts: Vec::new() }
    }
}

fn nearness(judgement: &Judgement) -> (bool, usize) {
    let passed = judgement.gates.iter().filter(|gate| gate.status == Status::Passed);
    (judgement.verdict == Verdict::Plausible, passed.count())
}

/// Asks the proposers in order, and stops at the first candidate that is verified.
pub fn search(session: &Session<'_>, proposers: &[&dyn Proposer], brief: &Brief<'_>) -> Result<Search, Error> {
    let (mut attempts, mut reasons) = (Vec::new(), Vec::new());
    let mut nearest: Option<(Candidate, Judgement)> = None;
    for proposer in proposers {
        let candidates = match proposer.propose(brief)? {
            Proposal::Candidates(candidates) => candidates,
            Proposal::Declined(reason) => {
                reasons.push(format!("{}: {reason}", proposer.name()));
                continue;
            }
        };
        for candidate in candidates {
            let judgement = session.judge(&candidate)?;
            let (verdict, headline) = (judgement.verdict, judgement.headline.clone());
            attempts.push(Attempt {
                proposer: candidate.proposer.clone(),
                patch: Sha256::of(candidate.fix.to_patch()),
                verdict,
                headline,
            });
            if verdict == Verdict::Verified {
                return Ok(Search { candidate: Some(candidate), judgement, attempts });
            }
            if nearest.as_ref().is_none_or(|(_, best)| nearness(best) < nearness(&judgement)) {
                nearest = Some((candidate, judgement));
            }
        }
    }
    if let Some((candidate, nearest)) = nearest {
        let headline = format!("No patch proposed. The nearest candidate is {}; {}", nearest.verdict, nearest.headline);
        return Ok(Search {
            candidate: Some(candidate),
            judgement: Judgement { verdict: Verdict::NoPatch, reason: None, headline, ..nearest },
            attempts,
        });
    }
    let headline = format!("No patch proposed. {}.", reasons.join("; "));
    // With no candidate at all, it still matters to the user whether the test shows the flaw.
    if session.has_test(brief.tests) {
        let unchanged = Candidate {
            proposer: "none".to_owned(),
            fix: ChangeSet::default(),
            tests: brief.tests.clone(),
            notes: Vec::new(),
        };
        let mut judgement = session.judge(&unchanged)?;
        if judgement.verdict != Verdict::NotReproduced {
            (judgement.verdict, judgement.headline) = (Verdict::NoPatch, headline);
        }
        return Ok(Search::of(Some(unchanged), judgement));
    }
    let judgement = Judgement {
        verdict: Verdict::NoPatch,
        reason: None,
        headline,
        gates: Vec::new(),
        not_checked: vec!["Everything: there was no candidate to judge.".to_owned()],
        context: Vec::new(),
    };
    Ok(Search { candidate: None, judgement, attempts })
}
