//! The warm runners of one bench.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use provefix_sandbox::{Error, Fork, Outcome, WarmRunner};

type Runner = Box<dyn WarmRunner>;
pub type Started = Result<Option<Runner>, Error>;

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Runner>,
    /// Idle, at work or starting.
    runners: usize,
    cannot_fork: bool,
    start_up: Option<Duration>,
    waited: Duration,
}

impl Pool {
    /// `None` when no runner can fork.
    pub fn fork(&self, start: impl Fn() -> Started, fork: &Fork) -> Result<Option<Outcome>, Error> {
        self.put_back(self.take(start).and_then(|runner| {
            let Some(mut runner) = runner else { return Ok(None) };
            Ok(runner.fork(fork)?.map(|outcome| (runner, outcome)))
        }))
    }

    fn put_back<T>(&self, result: Result<Option<(Runner, T)>, Error>) -> Result<Option<T>, Error> {
        let mut state = self.lock();
        self.freed.notify_all();
        match result {
            Ok(Some((runner, outcome))) => {
                state.idle.push(runner);
                Ok(Some(outcome))
            }
            lost => {
                state.runners -= 1;
                lost.map(|_| None)
            }
        }
    }

    /// A further runner starts only once waiting for the others has cost as much as a start.
    fn take(&self, start: impl Fn() -> Started) -> Started {
        let mut state = self.lock();
        while state.idle.is_empty() && state.runners > 0 && state.start_up.is_none_or(|cost| state.waited < cost) {
            let (since, counts) = (Instant::now(), state.start_up.is_some());
            state = self.freed.wait_timeout(state, Duration::from_millis(50)).unwrap_or_else(PoisonError::into_inner).0;
            state.waited += if counts { since.elapsed() } else { Duration::ZERO };
        }
        if let Some(runner) = state.idle.pop() {
            return Ok(Some(runner));
        }
        self.add(state, start)
    }

    /// Starts a runner for work that is sure to come, at a time when a core is free.
    pub fn grow(&self, start: impl Fn() -> Started) -> Result<(), Error> {
        self.put_back(self.add(self.lock(), start).map(|runner| runner.map(|runner| (runner, ())))).map(drop)
    }

    fn add(&self, mut state: MutexGuard<'_, State>, start: impl Fn() -> Started) -> Started {
        state.runners += 1;
        state.waited = Duration::ZERO;
        if state.cannot_fork {
            return Ok(None);
        }
        drop(state);
        let since = Instant::now();
        let runner = start()?;
        let mut state = self.lock();
        state.start_up = Some(since.elapsed());
        state.cannot_fork |= runner.is_none();
        Ok(runner)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
