//! The system calls that have no safe wrapper. They all rely on the guest having a single thread.
#![expect(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Signal};

fn check(result: impl Into<i64>) -> io::Result<i64> {
    Some(result.into()).filter(|result| *result >= 0).ok_or_else(io::Error::last_os_error)
}

/// Drops the open files, ignored signals and umask of whoever started the host.
pub fn forget_inheritance() -> io::Result<()> {
    let open = std::fs::read_dir("/proc/self/fd")?.flatten();
    let open: Vec<i32> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: this runs first in `main`, when nothing owns a descriptor.
        unsafe { libc::close(descriptor) };
    }
    for signal in (1..32).filter(|signal| *signal != libc::SIGPIPE) {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    Ok(())
}

/// Like `fork`, with the child in new namespaces. The child gets `None`.
pub fn fork_into(namespaces: i32) -> io::Result<Option<Pid>> {
    let flags = libc::c_long::from(namespaces | libc::SIGCHLD);
    // SAFETY: without a stack or shared memory this is a fork, and no other thread can hold a lock.
    let pid = check(unsafe { libc::syscall(libc::SYS_clone, flags, 0_usize, 0_usize, 0_usize, 0_usize) })?;
    Ok(Pid::from_raw(pid as i32))
}

pub fn before_exec(command: &mut Command, prepare: impl FnMut() -> io::Result<()> + Send + Sync + 'static) {
    // SAFETY: after the fork of a single thread, no lock is held and any code may run.
    unsafe { command.pre_exec(prepare) };
}

/// Signals every other process of the sandbox at once. Outside a sandbox it does nothing.
pub fn signal_sandbox(signal: Signal) {
    if rustix::process::getpid().is_init() {
        // SAFETY: it takes no pointer. It fails only when there is no process.
        unsafe { libc::kill(-1, signal.as_raw()) };
    }
}

/// Adds `MOUNT_ATTR_*` flags to a mount, and to those below it if `recursive`.
pub fn restrict_mount(mount: impl AsFd, flags: u64, recursive: bool) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: flags, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let scope = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    let (mount, size) = (mount.as_fd().as_raw_fd(), size_of_val(&change));
    // SAFETY: the path and the structure outlive the call, and the size is the structure's.
    check(unsafe { libc::syscall(libc::SYS_mount_setattr, mount, c"".as_ptr(), scope, &change, size) }).map(drop)
}

pub fn bring_up_loopback() -> io::Result<()> {
    let socket = UnixDatagram::unbound()?;
    let mut request = libc::ifreq {
        ifr_name: [0; libc::IFNAMSIZ],
        ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as libc::c_short },
    };
    request.ifr_name[..2].copy_from_slice(&[b'l' as libc::c_char, b'o' as libc::c_char]);
    // SAFETY: this request reads one `ifreq`, which outlives the call.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}
