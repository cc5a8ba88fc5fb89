//! A process group that does not outlive its owner.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// Ctrl-C does not reach another group, and a killed provefix drops nothing. So the group's leader waits for the end of
/// a pipe that only provefix holds.
const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

/// All its processes are killed when it is dropped.
pub struct Group {
    leader: Child,
    member: Option<Child>,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut group = Self { leader: watchdog.process_group(0).spawn()?, member: None };
        group.member = Some(command.process_group(group.id().as_raw_nonzero().get()).spawn()?);
        Ok(group)
    }

    /// It cannot be reused before the leader is waited for.
    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    /// `None` while the command runs.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.member.as_mut().map_or(Ok(None), Child::try_wait)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(self.id(), Signal::KILL);
        for process in self.member.iter_mut().chain([&mut self.leader]) {
            // The command may have left the group.
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}
