//! Bounds how many trials run at once, over all batches and threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::{Cancel, Error, Outcome, Trial};

/// Asked during every wait; true ends it with [`Error::Cancelled`].
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;
pub(crate) const NEVER: Stop = &|| false;
pub(crate) const STOP_CHECK: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub(crate) struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

pub(crate) struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(count: usize) -> Self {
        Self { free: Mutex::new(count), freed: Condvar::new() }
    }

    pub fn take(&self, stop: Stop) -> Result<Slot<'_>, Error> {
        let mut free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        while !stop() {
            if *free > 0 {
                *free -= 1;
                return Ok(Slot(self));
            }
            free = self.freed.wait_timeout(free, STOP_CHECK).unwrap_or_else(PoisonError::into_inner).0;
        }
        Err(Error::Cancelled)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_one();
    }
}

/// Starts the trials in order. The first error ends those that are still running.
pub(crate) fn run_batch(
    trials: &[Trial],
    workers: usize,
    cancel: &Cancel,
    done: &(dyn Fn(usize, Outcome) + Sync),
    run: impl Fn(&Trial, Stop) -> Result<Outcome, Error> + Sync,
) -> Result<(), Error> {
    let next = AtomicUsize::new(0);
    let first_error = OnceLock::new();
    let work = || loop {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let Some(trial) = trials.get(index) else { break };
        match run(trial, &|| cancel.is_cancelled() || first_error.get().is_some()) {
            Ok(outcome) => done(index, outcome),
            Err(error) => break drop(first_error.set(error)),
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..workers.min(trials.len()) {
            scope.spawn(work);
        }
        work();
    });
    first_error.into_inner().map_or(Ok(()), Err)
}
