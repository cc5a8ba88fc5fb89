//! Starts a trial's steps.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::io::FdFlags;
use rustix::process::Pid;

use super::disk::Disk;
use super::processes::Process;
use super::restrictions::Identity;
use super::watch::Watch;
use super::{Host, system};
use crate::protocol::{During, Failure};
use crate::trial::{HOME, TEMPORARY};
use crate::{End, Limits, Step, StepOutcome};

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const WARM_SOCKET: &str = "PROVEFIX_WARM_FD";

pub struct Supervisor<'a> {
    pub host: &'a Host,
    pub limits: Limits,
    /// One pipe for all steps, so that a server from an earlier step can still print.
    pub output: PipeReader,
    output_writer: PipeWriter,
    root: PathBuf,
    /// `None` when the trial is unconfined.
    identity: Option<Identity>,
}

impl<'a> Supervisor<'a> {
    pub fn new(host: &'a Host, root: &Path, identity: Option<Identity>, limits: Limits) -> Result<Self, Failure> {
        let (output, output_writer) = io::pipe().during("make a pipe")?;
        rustix::io::ioctl_fionbio(&output, true).during("make a pipe")?;
        // Only its owner can open it again as /dev/stdout.
        let owner = identity.and_then(|identity| identity.other_id);
        std::os::unix::fs::fchown(&output, owner, owner).during("hand over a pipe")?;
        Ok(Self { host, limits, output, output_writer, root: root.to_owned(), identity })
    }

    /// The time limit counts from `since`.
    pub fn run(&self, steps: &[Step], disk: &Disk, since: Instant) -> Result<Vec<StepOutcome>, Failure> {
        let mut outcomes = Vec::new();
        for step in steps {
            let outcome = match self.start(step, None) {
                Ok(process) => {
                    Watch::new(self, disk, self.time_left(since)).until_exit(&process).during("watch a step")?
                }
                Err(error) => not_started(step, &error),
            };
            let goes_on = outcome.end == End::Exited(0) || (step.may_fail && outcome.end != End::TimedOut);
            outcomes.push(outcome);
            if !goes_on {
                break;
            }
        }
        Ok(outcomes)
    }

    pub fn time_left(&self, since: Instant) -> Duration {
        self.limits.time.saturating_sub(since.elapsed())
    }

    pub fn start(&self, step: &Step, warm_socket: Option<OwnedFd>) -> io::Result<Process> {
        let (program, arguments) = step.command.split_first().ok_or_else(|| io::Error::other("no command"))?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .envs([("PATH", PATH), ("LANG", "C.UTF-8")])
            .envs([("HOME", self.root.join(HOME)), ("TMPDIR", self.root.join(TEMPORARY))])
            .envs(&step.environment)
            .stdin(Stdio::null())
            .stdout(self.output_writer.try_clone()?)
            .stderr(self.output_writer.try_clone()?);
        if let Some(socket) = &warm_socket {
            rustix::io::fcntl_setfd(socket, FdFlags::empty())?;
            command.env(WARM_SOCKET, socket.as_raw_fd().to_string());
        }
        let (identity, processes, directory) = (self.identity, self.limits.processes, self.root.join(&step.directory));
        system::before_exec(&mut command, move || {
            rustix::process::setsid()?;
            identity.map_or(Ok(()), |identity| identity.assume(processes))?;
            // Only now, because the guest's capabilities would follow a link into its private folder.
            std::env::set_current_dir(&directory)
        });
        Ok(Process::open(Pid::from_child(&command.spawn()?))?)
    }
}

fn not_started(step: &Step, error: &io::Error) -> StepOutcome {
    let program = step.command.first().map_or("", String::as_str);
    let output = format!("cannot start `{program}` in `{}`: {error}\n", step.directory);
    StepOutcome { end: End::Exited(127), output, elapsed: Duration::ZERO }
}
