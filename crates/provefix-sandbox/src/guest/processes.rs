//! Finds, measures and ends the guest's descendants.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, Signal, WaitOptions};

use super::system;

pub struct Process {
    pub pid: Pid,
    /// Readable once the process has ended.
    pub handle: OwnedFd,
}

impl Process {
    pub fn open(pid: Pid) -> rustix::io::Result<Self> {
        Ok(Self { pid, handle: rustix::process::pidfd_open(pid, PidfdFlags::empty())? })
    }

    /// Without a time-out, it waits for the end.
    pub fn has_ended(&self, timeout: Option<&Timespec>) -> bool {
        poll(&mut [PollFd::new(&self.handle, PollFlags::IN)], timeout) == Ok(1)
    }
}

/// Collects all children that have ended, orphans included, and returns how `wanted` did if it is among them.
pub fn reap(wanted: Option<Pid>) -> Option<ExitStatus> {
    let ended = std::iter::from_fn(|| rustix::process::wait(WaitOptions::NOHANG).ok().flatten());
    ended.fold(None, |found, (pid, status)| {
        found.or((Some(pid) == wanted).then(|| ExitStatus::from_raw(status.as_raw())))
    })
}

/// Returns when they have ended. In a sandbox, `spared` is left stopped.
pub fn kill_all_but(spared: Option<Pid>) -> io::Result<()> {
    loop {
        // Stopped processes cannot outrun the list by forking.
        system::signal_sandbox(Signal::STOP);
        let mut doomed = descendants()?;
        doomed.retain(|pid| Some(*pid) != spared && is_running(*pid));
        for pid in &doomed {
            rustix::process::kill_process(*pid, Signal::KILL).ok();
        }
        for process in doomed.iter().copied().flat_map(Process::open) {
            // Bounded, because a traced process ends only with its tracer, which may be newer than the list.
            process.has_ended(Some(&Timespec { tv_sec: 0, tv_nsec: 50_000_000 }));
        }
        reap(None);
        if doomed.is_empty() {
            return Ok(());
        }
    }
}

fn is_running(pid: Pid) -> bool {
    // An unconfined trial may have become another user's, and then cannot be ended.
    rustix::process::test_kill_process(pid).is_ok()
        && Process::open(pid)
            .map_or_else(|error| error != Errno::SRCH, |one| !one.has_ended(Some(&Timespec::default())))
}

pub fn use_more_memory_than(limit: u64) -> io::Result<bool> {
    let processes = descendants()?;
    let resident = |pid| kilobytes(pid, "status", "VmRSS:").unwrap_or(0);
    // This one counts shared pages once, but is slow to read.
    let proportional = |pid| kilobytes(pid, "smaps_rollup", "Pss:").unwrap_or_else(|| resident(pid));
    let exceeds = |measure: &dyn Fn(Pid) -> u64| processes.iter().copied().map(measure).sum::<u64>() * 1024 > limit;
    Ok(exceeds(&resident) && exceeds(&proportional))
}

fn kilobytes(pid: Pid, file: &str, name: &str) -> Option<u64> {
    field(pid, file, name)?.strip_suffix(" kB")?.parse().ok()
}

fn field(pid: Pid, file: &str, name: &str) -> Option<String> {
    let bytes = fs::read(format!("/proc/{}/{file}", pid.as_raw_nonzero())).ok()?;
    String::from_utf8_lossy(&bytes).lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

fn descendants() -> io::Result<Vec<Pid>> {
    let own = rustix::process::getpid();
    let parse = |text: &str| Pid::from_raw(text.parse().ok()?);
    let all = fs::read_dir("/proc")?.flatten().filter_map(|entry| parse(entry.file_name().to_str()?));
    let others = all.filter(|pid| *pid != own);
    if own.is_init() {
        return Ok(others.collect());
    }
    let parents: Vec<_> = others.filter_map(|pid| Some((pid, parse(&field(pid, "status", "PPid:")?)?))).collect();
    let mut family = vec![own];
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        family.extend(parents.iter().filter(|(_, parent)| *parent == member).map(|(pid, _)| *pid));
        next += 1;
    }
    Ok(family.split_off(1))
}
