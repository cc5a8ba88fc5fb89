//! Branches that write a patch side by side, meet the pool and the gates, and repair it from what those found.

use std::sync::{Mutex, PoisonError};

use provefix_evidence::{Candidate, ChangeSet, Gate, Status, Verdict};
use provefix_verify::{Error, Judgement, Session, parallel, split_candidate};

use super::dialogue::{Complaint, Dialogue};
use super::pool::{Pool, Standing};
use super::{Desk, prompts};
use crate::search::Tally;

const USUAL_REPAIRS: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Branch,
    Escalation,
    /// A backport by a model, and so the one kind that may know of the oracle.
    Adaptation,
}

pub struct Branch {
    pub dialogue: Dialogue,
    /// Its own test, by its number in the pool.
    pub test: Option<usize>,
    pub strategy: Option<String>,
}

pub struct Rounds<'a> {
    pub desk: &'a Desk<'a>,
    /// The session without its oracle, if it has one.
    pub blind: Option<Session<'a>>,
    /// The user's tests or the catalog's.
    pub trusted: ChangeSet,
    /// Upstream's tests. They judge an adaptation, and a patch that has no other test.
    pub hidden: &'a ChangeSet,
    pub notes: Vec<String>,
    pub pool: Pool,
    pub tally: Tally,
    /// Each failed patch that any proposer may know of, with what was found against it.
    pub traces: Vec<(ChangeSet, String)>,
}

impl Rounds<'_> {
    /// Ends when a candidate is verified, or no branch has anything left to try.
    pub fn run(&mut self, kind: Kind, mut branches: Vec<Branch>) -> Result<(), Error> {
        let mut judged: Vec<((ChangeSet, Standing), String)> = Vec::new();
        for round in 0..=self.desk.models.settings().repair_rounds.unwrap_or(USUAL_REPAIRS) {
            let drafts = self.draft(if round == 0 { "a patch" } else { "a repair" }, std::mem::take(&mut branches))?;
            let standings = self.pool.cross(self.desk.session, &Vec::from_iter(drafts.iter().map(|(_, fix)| fix)))?;
            for ((mut branch, fix), standing) in drafts.into_iter().zip(standings) {
                let key = (fix, standing);
                let objections = match judged.iter().find(|(known, _)| *known == key) {
                    Some((_, objections)) => objections.clone(),
                    None => self.judge(kind, round, &branch, &key.0, &key.1)?,
                };
                if self.tally.is_verified() {
                    return Ok(());
                }
                if !objections.is_empty() {
                    branch.dialogue.tell(prompts::REPAIR, &objections);
                    branches.push(branch);
                }
                judged.push((key, objections));
            }
        }
        Ok(())
    }

    /// The branches that gave a patch. A test that came with it becomes the branch's own.
    fn draft(&mut self, purpose: &str, branches: Vec<Branch>) -> Result<Vec<(Branch, ChangeSet)>, Error> {
        let desk = self.desk;
        let accept = |changes: ChangeSet| -> Result<Result<_, Complaint>, Error> {
            let Candidate { fix, tests, .. } = split_candidate("", &changes, Vec::new(), desk.session.base().layout());
            if fix.is_empty() {
                return Ok(Err("the edits change none of the project's code".to_owned().into()));
            }
            // A useless test is no reason to drop the patch beside it.
            Ok(Ok((fix, desk.validated(tests)?.ok())))
        };
        let branches: Vec<Mutex<Branch>> = branches.into_iter().map(Mutex::new).collect();
        let replies = parallel::map(branches.len(), &branches, |branch| {
            branch.lock().unwrap_or_else(PoisonError::into_inner).dialogue.edits(desk, purpose, accept)
        })?;
        let mut drafts = Vec::new();
        for (branch, reply) in branches.into_iter().zip(replies) {
            let mut branch = branch.into_inner().unwrap_or_else(PoisonError::into_inner);
            match reply {
                Ok((fix, test)) => {
                    if let Some(test) = test {
                        branch.test = self.pool.admit(desk.session, test)?.or(branch.test);
                    }
                    drafts.push((branch, fix));
                }
                Err(problem) => self.tally.remark(format!("Asked for {purpose}, {problem}.")),
            }
        }
        Ok(drafts)
    }

    /// Gives what the branch may be told against its patch. With nothing, there is nothing to repair from.
    fn judge(
        &mut self,
        kind: Kind,
        round: u8,
        branch: &Branch,
        fix: &ChangeSet,
        standing: &Standing,
    ) -> Result<String, Error> {
        let has_trusted =
            self.desk.session.has_test(&self.trusted) || (kind == Kind::Adaptation && !self.hidden.is_empty());
        let unproven = || branch.test.or(self.pool.first().map(|_| 0)).filter(|_| !has_trusted);
        let mut tests = match standing.veto {
            Some(veto) => vec![veto],
            None if standing.passed.is_empty() => Vec::from_iter(unproven()),
            None => standing.passed.clone(),
        };
        // Of two files with one name, the later stays.
        tests.sort_by_key(|test| Some(*test) == branch.test);
        let mut candidate = self.candidate(kind, round, branch, fix, &tests);
        if standing.veto.is_some_and(|veto| Some(veto) != branch.test) {
            candidate.notes.push("It was vetoed by the test of another branch, which another patch passes.".to_owned());
        } else if !standing.passed.is_empty() {
            candidate.notes.push(format!("It passes every valid test of the pool: {}.", standing.passed.len()));
        }
        let mut judgement = self.decide(kind, &candidate)?;
        let is_test_at_fault = judgement.gates.iter().any(|gate| match gate.name {
            Gate::Reproducer => gate.status != Status::Passed && !gate.claims.is_empty(),
            Gate::Policy => gate.status == Status::Failed,
            _ => false,
        });
        if is_test_at_fault && has_trusted && !tests.is_empty() && standing.veto.is_none() {
            candidate = self.candidate(kind, round, branch, fix, &[]);
            judgement = self.decide(kind, &candidate)?;
        }
        if judgement.verdict == Verdict::Verified {
            return Ok(String::new());
        }
        // An audit runs only where no trial has failed, and its model has not seen the oracle.
        let audit = judgement.gates.iter().find(|gate| gate.name == Gate::Audit && gate.status == Status::Failed);
        let mut gates = match (audit, &self.blind) {
            (Some(veto), _) => vec![veto.clone()],
            (None, Some(blind)) if kind != Kind::Adaptation => blind.judge(&candidate)?.gates,
            _ => judgement.gates,
        };
        gates.retain(|gate| gate.name != Gate::Audit || gate.status == Status::Failed);
        let mut objections = self.desk.session.without_marks(&prompts::objections(&gates));
        for test in standing.veto.iter().flat_map(|veto| self.pool.files(*veto).files()) {
            objections += &prompts::fenced(test.after.as_ref().and_then(|file| file.text()).unwrap_or_default());
        }
        if kind != Kind::Adaptation && self.traces.iter().all(|(known, _)| known != fix) {
            self.traces.push((fix.clone(), objections.clone()));
        }
        Ok(objections)
    }

    fn decide(&mut self, kind: Kind, candidate: &Candidate) -> Result<Judgement, Error> {
        let mut whole = candidate.clone();
        if !self.hidden.is_empty() && (kind == Kind::Adaptation || !self.desk.session.has_test(&whole.tests)) {
            whole.tests = whole.tests.then(self.hidden);
            whole.notes.push("The reproducer: upstream added it in the fixed release.".to_owned());
        }
        self.tally.judge(self.desk.session, whole)
    }

    fn candidate(&self, kind: Kind, round: u8, branch: &Branch, fix: &ChangeSet, tests: &[usize]) -> Candidate {
        let (proposer, how) = match kind {
            Kind::Branch => ("model", "wrote the patch"),
            Kind::Escalation => ("escalation", "wrote the patch from the traces of those that failed"),
            Kind::Adaptation => ("adaptation", "adapted upstream's change"),
        };
        let repair = if round == 0 { String::new() } else { format!(", in repair round {round}") };
        let mut notes = vec![format!("`{}` {how}{repair}.", branch.dialogue.model)];
        notes.extend(branch.strategy.iter().map(|strategy| format!("Its strategy: {strategy}")));
        let written = tests.iter().fold(ChangeSet::default(), |all, number| all.then(self.pool.files(*number)));
        notes.extend(written.files().iter().map(|test| format!("A model wrote the test `{}`.", test.path)));
        if tests.is_empty() && !self.notes.is_empty() {
            notes.push(
                "It had no test of its own that proved anything, so it was checked with the catalog's.".to_owned(),
            );
        }
        notes.extend(self.notes.iter().cloned());
        Candidate { proposer: proposer.to_owned(), fix: fix.clone(), tests: written.then(&self.trusted), notes }
    }
}
