//! The supervisor of one trial: this same program, started again so that it has one thread and no secrets.
//! In a sandbox it is process 1, so the kernel ends all other processes and removes all mounts when it exits.

mod disk;
mod files;
mod mounts;
mod namespaces;
mod output;
mod processes;
mod restrictions;
mod root;
mod supervisor;
mod system;
mod toolchains;
mod warm;
mod watch;
mod workspace;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::time::Instant;

use self::disk::Disk;
use self::files::Files;
use self::restrictions::Identity;
use self::supervisor::Supervisor;
use self::workspace::Workspace;
use crate::Trial;
use crate::protocol::{self, Confinement, During, GUEST_ARGUMENT, Place, Purpose, Reply, Request};

/// Call this first in `main`. It never returns in a process that an executor started as its guest.
#[expect(clippy::exit, reason = "the guest is a program of its own")]
pub fn guest_main() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == GUEST_ARGUMENT) {
        std::process::exit(serve().is_err().into());
    }
}

/// The standard streams, without their buffers.
struct Host {
    input: File,
    output: File,
}

impl Host {
    fn reply(&self, reply: &Reply) -> io::Result<()> {
        protocol::send(&self.output, reply)
    }
}

fn serve() -> io::Result<()> {
    system::forget_inheritance()?;
    let host = Host {
        input: io::stdin().as_fd().try_clone_to_owned()?.into(),
        output: io::stdout().as_fd().try_clone_to_owned()?.into(),
    };
    let Request { place, trial } = protocol::receive(&host.input)?;
    // When the host runs out of memory, the kernel should pick a trial. Not every host lets us say so.
    std::fs::write("/proc/self/oom_score_adj", "1000").ok();
    let reply = match place {
        Place::Local { root } => run_local(&host, &root, &trial),
        Place::Confined(confinement) => match namespaces::enter(trial.access.network) {
            Ok(None) => return Ok(()),
            Ok(Some(identity)) => run_confined(&host, &confinement, identity, &trial),
            Err(failure) => Err(failure),
        },
    };
    processes::kill_all_but(None)?;
    host.reply(&reply)
}

fn run_local(host: &Host, root: &std::path::Path, trial: &Trial) -> Reply {
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).during("adopt orphans")?;
    let supervisor = Supervisor::new(host, root, None, trial.limits)?;
    run_cold(&supervisor, &Files::open(root, None)?, &Disk::Unlimited, trial)
}

fn run_confined(host: &Host, confinement: &Confinement, identity: Identity, trial: &Trial) -> Reply {
    let toolchains = root::enter(confinement, &trial.access)?;
    let workspace = Workspace { checkpoint: &trial.checkpoint, limits: trial.limits, identity, toolchains };
    let (files, disk) = workspace.mount_first(&confinement.purpose)?;
    restrictions::restrict_descendants()?;
    let supervisor = Supervisor::new(host, files.root(), Some(identity), trial.limits)?;
    match confinement.purpose {
        Purpose::Cold | Purpose::Derive(_) => run_cold(&supervisor, &files, &disk, trial),
        Purpose::Warm => {
            files.write(&trial.files)?;
            warm::serve(&supervisor, &workspace, &disk, trial)
        }
    }
}

fn run_cold(supervisor: &Supervisor, files: &Files, disk: &Disk, trial: &Trial) -> Reply {
    files.write(&trial.files)?;
    let steps = supervisor.run(&trial.steps, disk, Instant::now())?;
    processes::kill_all_but(None).during("end the trial's processes")?;
    files.collect(steps, &trial.collect, trial.limits.output_bytes).map(Some)
}
