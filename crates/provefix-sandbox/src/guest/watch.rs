//! Waits on one step or fork while it gathers its output and enforces the limits.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::disk::Disk;
use super::output::Output;
use super::processes::{self, Process};
use super::supervisor::Supervisor;
use crate::{End, StepOutcome};

/// How often memory and disk are measured. Everything else wakes the guest by itself.
pub const TICK: Duration = Duration::from_millis(50);

pub enum Event {
    Exited(ExitStatus),
    Readable,
    Limit(End),
}

pub struct Watch<'a> {
    supervisor: &'a Supervisor<'a>,
    disk: &'a Disk,
    time: Duration,
    start: Instant,
    measured: Instant,
    output: Output,
}

impl<'a> Watch<'a> {
    pub fn new(supervisor: &'a Supervisor, disk: &'a Disk, time: Duration) -> Self {
        let start = Instant::now();
        Self { supervisor, disk, time, start, measured: start, output: Output::default() }
    }

    pub fn until_exit(mut self, process: &Process) -> io::Result<StepOutcome> {
        loop {
            match self.next(process, process.handle.as_fd())? {
                Event::Readable => {}
                Event::Exited(status) => return self.finish(Ok(status)),
                Event::Limit(end) => {
                    processes::kill_all_but(None)?;
                    return self.finish(Err(end));
                }
            }
        }
    }

    /// Waits until `process` exits, `source` is readable or a limit is reached. It fails when the host hangs up.
    pub fn next(&mut self, process: &Process, source: BorrowedFd) -> io::Result<Event> {
        loop {
            let Supervisor { host, output, .. } = self.supervisor;
            let mut waits = [host.input.as_fd(), output.as_fd(), source, process.handle.as_fd()]
                .map(|descriptor| PollFd::from_borrowed_fd(descriptor, PollFlags::IN));
            let timeout = Timespec::try_from(TICK.min(self.time.saturating_sub(self.start.elapsed()))).ok();
            rustix::io::retry_on_intr(|| poll(&mut waits, timeout.as_ref()))?;
            let [hung_up, printed, readable, _] = waits.map(|wait| !wait.revents().is_empty());
            if hung_up {
                return Err(io::Error::other("the host hung up"));
            }
            if printed {
                self.output.drain(output)?;
            }
            if let Some(status) = processes::reap(Some(process.pid)) {
                return Ok(Event::Exited(status));
            }
            if let Some(end) = self.limit_reached()? {
                return Ok(Event::Limit(end));
            }
            if readable {
                return Ok(Event::Readable);
            }
        }
    }

    /// `ended` is how the process exited, or the limit that ended it.
    pub fn finish(mut self, ended: Result<ExitStatus, End>) -> io::Result<StepOutcome> {
        let elapsed = self.start.elapsed();
        self.output.drain(&self.supervisor.output)?;
        let end = match ended {
            Err(limit) => limit,
            Ok(_) if self.printed_too_much() => End::TooMuchOutput,
            Ok(_) if self.disk.is_full() => End::OutOfDisk,
            Ok(status) => status.code().map_or(End::Signalled(status.signal().unwrap_or(0)), End::Exited),
        };
        Ok(StepOutcome { end, output: self.output.into_text(), elapsed })
    }

    fn limit_reached(&mut self) -> io::Result<Option<End>> {
        if self.printed_too_much() {
            return Ok(Some(End::TooMuchOutput));
        }
        if self.start.elapsed() >= self.time {
            return Ok(Some(End::TimedOut));
        }
        if self.measured.elapsed() < TICK {
            return Ok(None);
        }
        self.measured = Instant::now();
        if processes::use_more_memory_than(self.supervisor.limits.memory_bytes)? {
            return Ok(Some(End::OutOfMemory));
        }
        Ok((self.disk.is_due() && self.disk.is_full()).then_some(End::OutOfDisk))
    }

    fn printed_too_much(&self) -> bool {
        self.output.total > self.supervisor.limits.output_bytes
    }
}
