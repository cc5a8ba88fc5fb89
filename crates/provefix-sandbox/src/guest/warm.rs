//! Drives a runner that forks on request. It says `ready`, and answers each `fork` with `done <wait status>`.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::disk::Disk;
use super::output::Output;
use super::processes::{self, Process};
use super::supervisor::Supervisor;
use super::system;
use super::watch::{Event, TICK, Watch};
use super::workspace::Workspace;
use crate::protocol::{self, During, Reply};
use crate::{End, Fork, Outcome, StepOutcome, Trial};

/// How long a runner may take to report a child that was killed.
const GRACE: Duration = Duration::from_secs(5);
const LONGEST_LINE: usize = 32;

/// Returns when the runner is gone or the host hangs up.
pub fn serve(supervisor: &Supervisor, workspace: &Workspace, disk: &Disk, trial: &Trial) -> Reply {
    let start = Instant::now();
    let Some((last, before)) = trial.steps.split_last() else { return Ok(None) };
    let prepared = Outcome { steps: supervisor.run(before, disk, start)?, ..Outcome::default() };
    if !prepared.succeeded() {
        return Ok(None);
    }
    let (socket, runner_socket) = UnixStream::pair().during("make a socket")?;
    socket.set_nonblocking(true).during("make a socket")?;
    let Ok(process) = supervisor.start(last, Some(runner_socket.into())) else { return Ok(None) };
    let mut runner = Runner { supervisor, process, socket, line: Vec::new() };
    if !runner.becomes_ready(disk, supervisor.time_left(start)).during("wait for the runner")? {
        return Ok(None);
    }
    workspace.freeze().during("keep the runner's files")?;
    supervisor.host.reply(&Ok(Some(prepared))).during("answer the host")?;

    while let Ok(fork) = protocol::receive::<Fork>(&supervisor.host.input) {
        let (files, disk) = workspace.mount_fork()?;
        files.write(&fork.files)?;
        let Some(step) = runner.fork(&disk, fork.time).during("watch a fork")? else { break };
        let outcome = files.collect(vec![step], &fork.collect, trial.limits.output_bytes)?;
        supervisor.host.reply(&Ok(Some(outcome))).during("answer the host")?;
        workspace.unmount_fork()?;
    }
    Ok(None)
}

/// Between forks it is stopped, so that it needs no watching.
struct Runner<'a> {
    supervisor: &'a Supervisor<'a>,
    process: Process,
    socket: UnixStream,
    line: Vec<u8>,
}

enum Heard {
    Line(Vec<u8>),
    Limit(End),
    Gone,
}

impl Runner<'_> {
    fn becomes_ready(&mut self, disk: &Disk, time: Duration) -> io::Result<bool> {
        let heard = self.listen(&mut Watch::new(self.supervisor, disk, time))?;
        processes::kill_all_but(Some(self.process.pid))?;
        Ok(matches!(heard, Heard::Line(line) if line == b"ready"))
    }

    fn fork(&mut self, disk: &Disk, time: Duration) -> io::Result<Option<StepOutcome>> {
        Output::default().drain(&self.supervisor.output)?;
        let spoke_unasked = rustix::io::ioctl_fionread(&self.socket)? > 0;
        if spoke_unasked || self.socket.write_all(b"fork\n").is_err() {
            return Ok(None);
        }
        let mut watch = Watch::new(self.supervisor, disk, time);
        system::signal_sandbox(Signal::CONT);
        let ended = match self.listen(&mut watch)? {
            Heard::Line(line) => wait_status(&line).map(Ok),
            Heard::Limit(end) => self.end_child()?.map(|_| Err(end)),
            Heard::Gone => None,
        };
        processes::kill_all_but(Some(self.process.pid))?;
        ended.map(|ended| watch.finish(ended)).transpose()
    }

    /// Kills again and again, because the runner may not have forked yet.
    fn end_child(&mut self) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        while start.elapsed() < GRACE {
            processes::kill_all_but(Some(self.process.pid))?;
            system::signal_sandbox(Signal::CONT);
            match self.listen(&mut Watch::new(self.supervisor, &Disk::Unlimited, TICK))? {
                Heard::Line(line) => return Ok(wait_status(&line)),
                Heard::Limit(_) => {}
                Heard::Gone => break,
            }
        }
        Ok(None)
    }

    fn listen(&mut self, watch: &mut Watch) -> io::Result<Heard> {
        while self.line.pop_if(|byte| *byte == b'\n').is_none() {
            match watch.next(&self.process, self.socket.as_fd())? {
                Event::Exited(_) => return Ok(Heard::Gone),
                Event::Limit(end) => return Ok(Heard::Limit(end)),
                Event::Readable => {}
            }
            let mut bytes = [0; LONGEST_LINE];
            match self.socket.read(&mut bytes) {
                Ok(length @ 1..) if self.line.len() < LONGEST_LINE => self.line.extend(&bytes[..length]),
                _ => return Ok(Heard::Gone),
            }
        }
        Ok(Heard::Line(std::mem::take(&mut self.line)))
    }
}

fn wait_status(line: &[u8]) -> Option<ExitStatus> {
    str::from_utf8(line).ok()?.strip_prefix("done ")?.parse().ok().map(ExitStatus::from_raw)
}
