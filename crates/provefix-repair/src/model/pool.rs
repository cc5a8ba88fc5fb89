//! The tests that models wrote. Each is red on the base. It is valid once a fix turns it green, and can then veto others.

use provefix_evidence::ChangeSet;
use provefix_verify::{Error, Session, parallel};

#[derive(Clone, Default)]
pub struct Pool(Vec<Pooled>);

#[derive(Clone)]
struct Pooled {
    files: ChangeSet,
    is_valid: bool,
}

/// How one fix fares with the pool.
#[derive(PartialEq)]
pub struct Standing {
    /// The first valid test that it fails.
    pub veto: Option<usize>,
    pub passed: Vec<usize>,
}

impl Pool {
    /// Gives the test's number. One that fails on the oracle too asks for more than the fix, and is left out.
    pub fn admit(&mut self, session: &Session<'_>, files: ChangeSet) -> Result<Option<usize>, Error> {
        if let Some(known) = self.0.iter().position(|test| test.files == files) {
            return Ok(Some(known));
        }
        if session.passes_on_oracle(&files)? == Some(false) {
            return Ok(None);
        }
        // Passing there does not make it valid, or a veto would tell a proposer what the oracle does.
        self.0.push(Pooled { files, is_valid: false });
        Ok(Some(self.0.len() - 1))
    }

    pub fn files(&self, number: usize) -> &ChangeSet {
        &self.0[number].files
    }

    pub fn first(&self) -> Option<&ChangeSet> {
        self.0.first().map(|test| &test.files)
    }

    /// Runs every test on every fix.
    pub fn cross(&mut self, session: &Session<'_>, fixes: &[&ChangeSet]) -> Result<Vec<Standing>, Error> {
        let pairs: Vec<(&ChangeSet, usize)> =
            fixes.iter().flat_map(|fix| (0..self.0.len()).map(move |number| (*fix, number))).collect();
        let mut distinct = Vec::new();
        pairs.into_iter().for_each(|pair| distinct.extend((!distinct.contains(&pair)).then_some(pair)));
        let results =
            parallel::map(session.jobs(), &distinct, |(fix, number)| session.passes(fix, self.files(*number)))?;
        let green: Vec<_> =
            distinct.into_iter().zip(results).filter_map(|(pair, passes)| passes.then_some(pair)).collect();
        green.iter().for_each(|(_, number)| self.0[*number].is_valid = true);
        let standing = |fix: &&ChangeSet| {
            let (passed, failed): (Vec<_>, Vec<_>) =
                (0..self.0.len()).partition(|number| green.contains(&(*fix, *number)));
            Standing { veto: failed.into_iter().find(|number| self.0[*number].is_valid), passed }
        };
        Ok(fixes.iter().map(standing).collect())
    }
}
