use provefix_evidence::{Attempt, Candidate, ChangeSet, Sha256, Status, Verdict};
use provefix_verify::{Error, Judgement, Session};

use crate::{Brief, Proposal, Proposer};

const NO_PATCH: &str = "No patch proposed.";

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

/// Asks the proposers in order, and stops at the first candidate that is verified.
pub fn search(session: &Session<'_>, proposers: &[&dyn Proposer], brief: &Brief<'_>) -> Result<Search, Error> {
    let mut tally = Tally::default();
    for proposer in proposers {
        match proposer.propose(brief)? {
            Proposal::Declined(reason) => tally.declined.push(format!("{}: {reason}", proposer.name())),
            Proposal::Candidates(candidates) => {
                for candidate in candidates {
                    if tally.judge(session, candidate)?.verdict == Verdict::Verified {
                        return tally.close(session, brief.tests);
                    }
                }
            }
        }
    }
    tally.close(session, brief.tests)
}

/// A search that is under way.
#[derive(Default)]
pub(crate) struct Tally {
    attempts: Vec<Attempt>,
    nearest: Option<(Candidate, Judgement)>,
    /// Why proposers had no candidate. It is told only if none had one.
    declined: Vec<String>,
    /// Sentences that are told whenever nothing is verified.
    remarks: Vec<String>,
}

fn nearness(judgement: &Judgement) -> (bool, bool, usize) {
    let passed = judgement.gates.iter().filter(|gate| gate.status == Status::Passed);
    (judgement.verdict == Verdict::Verified, judgement.verdict == Verdict::Plausible, passed.count())
}

impl Tally {
    /// Takes up the attempts of a search that verified nothing.
    pub fn after(earlier: Option<Search>) -> Self {
        let Some(Search { candidate: Some(candidate), judgement, attempts }) = earlier else { return Self::default() };
        let patch = Sha256::of(candidate.fix.to_patch());
        let nearest = attempts.iter().find(|attempt| attempt.patch == patch).map(|attempt| {
            (candidate, Judgement { verdict: attempt.verdict, headline: attempt.headline.clone(), ..judgement })
        });
        Self { attempts, nearest, ..Self::default() }
    }

    pub fn judge(&mut self, session: &Session<'_>, candidate: Candidate) -> Result<Judgement, Error> {
        let judgement = session.judge(&candidate)?;
        self.attempts.push(Attempt {
            proposer: candidate.proposer.clone(),
            patch: Sha256::of(candidate.fix.to_patch()),
            verdict: judgement.verdict,
            headline: judgement.headline.clone(),
        });
        if self.nearest.as_ref().is_none_or(|(_, best)| nearness(best) < nearness(&judgement)) {
            self.nearest = Some((candidate, judgement.clone()));
        }
        Ok(judgement)
    }

    pub fn is_verified(&self) -> bool {
        self.nearest.as_ref().is_some_and(|(_, judgement)| judgement.verdict == Verdict::Verified)
    }

    pub fn remark(&mut self, sentence: String) {
        self.remarks.extend((!self.remarks.contains(&sentence)).then_some(sentence));
    }

    pub fn with_remarks(self, mut search: Search) -> Search {
        let Judgement { verdict, headline, .. } = &mut search.judgement;
        if *verdict != Verdict::Verified && !self.remarks.is_empty() {
            *headline = format!("{}. {}", headline.trim_end_matches('.'), self.remarks.join(" "));
        }
        Search { attempts: self.attempts, ..search }
    }

    pub fn close(mut self, session: &Session<'_>, tests: &ChangeSet) -> Result<Search, Error> {
        let search = match self.nearest.take() {
            Some((candidate, own)) if own.verdict == Verdict::Verified => Search::of(Some(candidate), own),
            Some((candidate, mut nearest)) => {
                turn_down(&mut nearest);
                Search::of(Some(candidate), nearest)
            }
            None if self.declined.is_empty() => without_candidate(session, tests, NO_PATCH.to_owned())?,
            None => without_candidate(session, tests, format!("{NO_PATCH} {}.", self.declined.join("; ")))?,
        };
        Ok(self.with_remarks(search))
    }
}

/// Makes a judgement the end of a search in which its candidate came nearest.
pub fn turn_down(nearest: &mut Judgement) {
    nearest.headline = format!("{NO_PATCH} The nearest candidate is {}; {}", nearest.verdict, nearest.headline);
    (nearest.verdict, nearest.reason) = (Verdict::NoPatch, None);
}

fn without_candidate(session: &Session<'_>, tests: &ChangeSet, headline: String) -> Result<Search, Error> {
    // It still matters to the user whether the test shows the flaw.
    if session.has_test(tests) {
        let unchanged = Candidate::of_tests(tests.clone());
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
    Ok(Search::of(None, judgement))
}
