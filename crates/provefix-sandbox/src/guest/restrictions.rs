//! What a confined trial's processes may not do.

use std::collections::BTreeMap;
use std::io;

use rustix::process::{Gid, Resource, Rlimit, Uid};
use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::protocol::{During, Failure, Stage};

/// The trial's user and group, as it sees them.
pub const TRIAL_ID: u32 = 1000;

/// They reach past namespaces, or are common ways into the kernel that tests do not need.
const DENIED: [i64; 10] = [
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_syslog,
];
/// The x32 calls pass as x86-64, under the same numbers with this bit set.
const X32: i64 = 0x4000_0000;

#[derive(Clone, Copy)]
pub struct Identity {
    /// The trial's id, when the guest has another.
    pub other_id: Option<u32>,
}

impl Identity {
    /// For a child that is about to execute a step.
    pub fn assume(self, processes: u64) -> io::Result<()> {
        // The guest counts against the limit when it shares the trial's id.
        lower(Resource::Nproc, processes.saturating_add(self.other_id.is_none().into()))?;
        // Unlike zero, one also keeps the kernel from starting the host's crash handler.
        lower(Resource::Core, 1)?;
        if let Some(id) = self.other_id {
            rustix::thread::set_thread_groups(&[])?;
            rustix::thread::set_thread_gid(Gid::from_raw(id))?;
            rustix::thread::set_thread_uid(Uid::from_raw(id))?;
        }
        let none = CapabilitySet::empty();
        Ok(rustix::thread::set_capabilities(
            None,
            CapabilitySets { effective: none, permitted: none, inheritable: none },
        )?)
    }
}

fn lower(resource: Resource, limit: u64) -> rustix::io::Result<()> {
    let limit = Some(limit.min(rustix::process::getrlimit(resource).maximum.unwrap_or(u64::MAX)));
    rustix::process::setrlimit(resource, Rlimit { current: limit, maximum: limit })
}

/// The guest keeps the capabilities that it has, for the mounts of forks.
pub fn restrict_descendants() -> Result<(), Failure> {
    std::fs::write("/proc/sys/user/max_user_namespaces", "0").during("forbid nested user namespaces")?;
    for number in 0..u64::BITS {
        match rustix::thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << number)) {
            Err(rustix::io::Errno::INVAL) => break,
            result => result.during("drop capabilities")?,
        }
    }
    // This also sets no_new_privs.
    seccompiler::apply_filter(&filter().during("build the system call filter")?)
        .during_stage(Stage::Namespaces, "filter system calls")
}

fn filter() -> Result<BpfProgram, BackendError> {
    // No network namespace holds these sockets, which lead to a virtual machine's host.
    let is_vsock = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, libc::AF_VSOCK as u64)?;
    let mut rules = BTreeMap::from(DENIED.map(|call| (call, Vec::new())));
    rules.insert(libc::SYS_socket, vec![SeccompRule::new(vec![is_vsock])?]);
    if cfg!(target_arch = "x86_64") {
        rules.extend(rules.clone().into_iter().map(|(call, rules)| (call | X32, rules)));
    }
    let deny = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, deny, std::env::consts::ARCH.try_into()?)?.try_into()
}
