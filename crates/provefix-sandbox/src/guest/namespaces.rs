use std::fs;
use std::io::{self, Read, Write};

use rustix::process::{DumpableBehavior, Pid, Signal, WaitOptions};

use super::restrictions::{Identity, TRIAL_ID};
use super::system;
use crate::owner;
use crate::protocol::{During, Failure, Stage};

pub const HOST_NAME: &str = "provefix";

const ALWAYS: i32 = libc::CLONE_NEWUSER
    | libc::CLONE_NEWNS
    | libc::CLONE_NEWPID
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWUTS
    | libc::CLONE_NEWCGROUP;

/// Returns twice: first as process 1 of new namespaces, then with `None` outside, when that process has ended.
pub fn enter(network: bool) -> Result<Option<Identity>, Failure> {
    let stand_in = owner::stand_in();
    let (mut mapped, mut announce_mapped) = io::pipe().during("make a pipe")?;
    let namespaces = if network { ALWAYS } else { ALWAYS | libc::CLONE_NEWNET };
    if let Some(inside) = system::fork_into(namespaces).during_stage(Stage::Namespaces, "create namespaces")? {
        let result = map_ids(inside, stand_in).and_then(|()| announce_mapped.write_all(b"."));
        drop(announce_mapped);
        rustix::process::waitpid(Some(inside), WaitOptions::empty()).during("wait for the sandbox")?;
        return result.map(|()| None).during_stage(Stage::Namespaces, "map user ids");
    }
    drop(announce_mapped);
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL)).during("follow the parent's death")?;
    if mapped.read_exact(&mut [0]).is_err() {
        // The process outside reports why.
        return Ok(None);
    }
    // Keeps the trial from tracing this process or opening its files through /proc.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable).during("become undumpable")?;
    rustix::system::sethostname(HOST_NAME.as_bytes()).during_stage(Stage::Namespaces, "set the host name")?;
    if !network {
        system::bring_up_loopback().during_stage(Stage::Namespaces, "bring up loopback")?;
    }
    Ok(Some(Identity { other_id: stand_in.map(|_| TRIAL_ID) }))
}

fn map_ids(inside: Pid, stand_in: Option<u32>) -> io::Result<()> {
    let write = |name: &str, text: &str| fs::write(format!("/proc/{}/{name}", inside.as_raw_nonzero()), text);
    let map = |own: u32| match stand_in {
        Some(stand_in) => format!("0 {own} 1\n{TRIAL_ID} {stand_in} 1\n"),
        None => format!("{TRIAL_ID} {own} 1\n"),
    };
    if stand_in.is_none() {
        write("setgroups", "deny")?;
    }
    write("uid_map", &map(rustix::process::geteuid().as_raw()))?;
    write("gid_map", &map(rustix::process::getegid().as_raw()))
}
