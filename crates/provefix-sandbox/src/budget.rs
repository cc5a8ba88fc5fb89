//! An executor that may have a deadline.

use std::time::{Duration, Instant};

use provefix_evidence::{Isolation, Sha256};

use crate::{Cancel, Checkpoint, Error, Executor, Fork, Limits, Outcome, Tree, Trial, WarmRunner};

/// A trial that the deadline may have cut short gives [`Error::OutOfTime`] and no outcome, which would read as a hang.
pub struct Budgeted<'a> {
    pub inner: &'a dyn Executor,
    pub deadline: Option<Instant>,
}

fn time_left(deadline: Option<Instant>) -> Result<Duration, Error> {
    deadline.map_or(Some(Duration::MAX), |end| end.checked_duration_since(Instant::now())).ok_or(Error::OutOfTime)
}

impl Budgeted<'_> {
    fn shortened(&self, trial: &Trial) -> Result<Trial, Error> {
        let time = trial.limits.time.min(time_left(self.deadline)?);
        Ok(Trial { limits: Limits { time, ..trial.limits }, ..trial.clone() })
    }
}

impl Executor for Budgeted<'_> {
    fn root(&self) -> &str {
        self.inner.root()
    }

    fn jobs(&self) -> usize {
        self.inner.jobs()
    }

    fn probe(&self) -> Result<Isolation, Error> {
        self.inner.probe()
    }

    /// A trial's own time counts only from its turn, so the batch is cancelled instead.
    fn run(&self, trials: &[Trial], cancel: &Cancel, done: &(dyn Fn(usize, Outcome) + Sync)) -> Result<(), Error> {
        let result = self.inner.run(trials, &cancel.or_at(self.deadline), done);
        time_left(self.deadline).and(result)
    }

    fn with_tree(&self, parent: &Checkpoint, tree: &Tree) -> Result<Checkpoint, Error> {
        self.inner.with_tree(parent, tree)
    }

    /// One that has begun runs to its end, since the next run will find it kept.
    fn derive(&self, key: Sha256, trial: &Trial) -> Result<(Option<Checkpoint>, Outcome), Error> {
        time_left(self.deadline)?;
        self.inner.derive(key, trial)
    }

    fn warm(&self, trial: &Trial) -> Result<Option<Box<dyn WarmRunner>>, Error> {
        let runner = self.inner.warm(&self.shortened(trial)?)?;
        Ok(runner.map(|inner| Box::new(Runner { inner, deadline: self.deadline }) as _))
    }
}

struct Runner {
    inner: Box<dyn WarmRunner>,
    deadline: Option<Instant>,
}

impl WarmRunner for Runner {
    fn fork(&mut self, fork: &Fork) -> Result<Option<Outcome>, Error> {
        let outcome = self.inner.fork(&Fork { time: fork.time.min(time_left(self.deadline)?), ..fork.clone() });
        time_left(self.deadline).and(outcome)
    }
}
