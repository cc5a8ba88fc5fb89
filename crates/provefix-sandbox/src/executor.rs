use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use provefix_evidence::Isolation;

use crate::{Checkpoint, Error, Fork, Outcome, Tree, Trial};

/// Where trials run. Gates do not know which one they have.
pub trait Executor: Send + Sync {
    /// The one absolute path at which every trial sees its checkpoint.
    /// It always holds the writable folders `project`, `home` and `tmp`.
    fn root(&self) -> &str;

    /// How many trials run at once. Further callers wait their turn.
    fn jobs(&self) -> usize;

    /// Tries the walls from inside a trial.
    fn probe(&self) -> Result<Isolation, Error>;

    /// Runs a batch, and hands over each outcome with its trial's index as soon as it is known.
    fn run(&self, trials: &[Trial], cancel: &Cancel, done: &(dyn Fn(usize, Outcome) + Sync)) -> Result<(), Error>;

    fn run_one(&self, trial: &Trial, cancel: &Cancel) -> Result<Outcome, Error> {
        let outcome = OnceLock::new();
        self.run(std::slice::from_ref(trial), cancel, &|_, first| drop(outcome.set(first)))?;
        outcome.into_inner().ok_or(Error::Cancelled)
    }

    /// `parent` with `tree` at `project`, in place of all that was there.
    fn with_tree(&self, parent: &Checkpoint, tree: &Tree) -> Result<Checkpoint, Error>;

    /// Runs `trial` and, if it succeeds, keeps its files as a checkpoint. `key` and the parent name the
    /// result: when it is kept already, nothing runs and the first outcome is returned again.
    /// What it writes to `home` and `tmp` is not kept.
    fn derive(&self, key: provefix_evidence::Sha256, trial: &Trial) -> Result<(Option<Checkpoint>, Outcome), Error>;

    /// Starts `trial`, whose last step is a runner that forks on request. `None` when this executor
    /// cannot fork or the runner ended before it was ready: the caller then runs cold trials.
    fn warm(&self, _trial: &Trial) -> Result<Option<Box<dyn WarmRunner>>, Error> {
        Ok(None)
    }
}

/// A started runner. Dropping it ends its sandbox.
pub trait WarmRunner: Send {
    /// `None` when the runner itself has died; it is of no further use then.
    fn fork(&mut self, fork: &Fork) -> Result<Option<Outcome>, Error>;
}

/// Ends the trials that were started with it, or with a clone of it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>, Option<Instant>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) || self.1.is_some_and(|deadline| Instant::now() > deadline)
    }

    pub(crate) fn or_at(&self, deadline: Option<Instant>) -> Self {
        Self(Arc::clone(&self.0), deadline.or(self.1))
    }
}
