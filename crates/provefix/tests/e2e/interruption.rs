use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::examples::*;

pub const WAITS_FOR_A_DAEMON: &str = r#"import subprocess


def test_waits_for_a_daemon():
    subprocess.run(["sh", "-c", "trap '' INT TERM; sleep 300"], start_new_session=True)
"#;

pub struct Process {
    id: String,
    parent: String,
    command: String,
}

/// Those that run, without the ones that have ended and wait to be reaped.
fn processes() -> Vec<Process> {
    let read = |entry: fs::DirEntry| {
        let id = entry.file_name().into_string().ok()?;
        let status = fs::read_to_string(entry.path().join("stat")).ok()?;
        let mut fields = status.rsplit_once(')')?.1.split_whitespace();
        let (state, parent) = (fields.next()?, fields.next()?.to_owned());
        let command = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        (state != "Z").then_some(Process { id, parent, command })
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(read).collect()
}

pub fn family(ancestor: u32) -> Vec<Process> {
    let (mut found, mut others): (Vec<_>, Vec<_>) =
        processes().into_iter().partition(|own| own.id == ancestor.to_string());
    while let Some(index) = others.iter().position(|child| found.iter().any(|known| known.id == child.parent)) {
        found.push(others.swap_remove(index));
    }
    found
}

pub fn is_sleeping(started: &[Process]) -> bool {
    started.iter().any(|process| process.command.starts_with("sleep\0"))
}

pub fn is_running(old: &Process) -> bool {
    processes().iter().any(|new| new.id == old.id && new.command == old.command)
}

pub fn eventually(seconds: u64, mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    while !holds() {
        if Instant::now() > deadline {
            return false;
        }
        sleep(Duration::from_millis(50));
    }
    true
}

#[test]
fn ctrl_c_leaves_no_process_and_no_mount() {
    let case = traversal().test(WAITS_FOR_A_DAEMON).patch(fix_traversal);
    let verify = case.verify_command();
    // A background job of a shell ignores SIGINT, and its children would inherit that.
    let mut command = Command::new("env");
    command.arg("--default-signal=INT").arg(verify.get_program()).args(verify.get_args()).current_dir(&case.folder.0);
    command.envs(verify.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut provefix = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();

    let mut started = Vec::new();
    eventually(240, || {
        started = family(provefix.id());
        started.is_empty() || is_sleeping(&started)
    });
    kill_process(Pid::from_child(&provefix), Signal::INT).unwrap();
    let all_ended = eventually(20, || !started.iter().any(is_running));
    provefix.kill().unwrap();
    let status = provefix.wait().unwrap();

    assert!(is_sleeping(&started), "the trial never started; provefix ended with {status}");
    assert!(all_ended && !status.success(), "a process was left; provefix ended with {status}");
    let mounts = fs::read_to_string("/proc/self/mountinfo").unwrap();
    assert!(!mounts.contains(concat!(env!("CARGO_TARGET_TMPDIR"), "/e2e")), "{mounts}");
}
