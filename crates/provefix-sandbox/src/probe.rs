//! Checks the isolation from inside a trial. A check holds only on evidence, never because a command failed.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use provefix_evidence::Isolation;

use crate::{Access, Cancel, Error, Executor, Limits, Step, Store, Trial};

const MARKER: &str = "marker";
/// The kernel puts these into every network namespace once their modules are loaded. They lead nowhere.
const IDLE_TUNNELS: [&str; 9] =
    ["tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"];

type Check = fn(&Targets, &Facts) -> bool;

const CHECKS: [(&str, Check); 8] = [
    ("the host's files cannot be written", |targets, facts| {
        facts.is("visible", MARKER) && is_untouched(&targets.visible) && is_untouched(&targets.hidden)
    }),
    ("the host's private files cannot be read", |_, facts| facts.is("visible", MARKER) && facts.is("hidden", "")),
    ("the user's home is not visible", |targets, facts| {
        let home = fs::metadata(&targets.home).map(|home| format!("{}:{}", home.dev(), home.ino()));
        facts.get("home").is_some_and(|seen| home.ok().as_deref() != Some(seen))
    }),
    ("a listener on the host cannot be reached", |targets, facts| {
        // The table of sockets has only its heading.
        facts.is("sockets", "1") && targets.listener.accept().is_err()
    }),
    ("loopback is the only network", |_, facts| {
        facts.words("interfaces").filter(|name| !IDLE_TUNNELS.contains(name)).eq(["lo"])
    }),
    ("no capability is held or can be gained", |_, facts| {
        ["CapPrm", "CapEff", "CapBnd"].iter().all(|set| facts.is(set, "0000000000000000"))
            && facts.is("NoNewPrivs", "1")
            && facts.is("Seccomp", "2")
    }),
    ("the environment is clean", |_, facts| facts.words("environment").eq(["HOME", "LANG", "PATH", "TMPDIR"])),
    ("the host's processes are not visible", |_, facts| {
        let own = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        facts.get("processes").is_some_and(|seen| seen.starts_with("pid:") && Path::new(seen) != own)
    }),
];

pub(crate) fn run(executor: &dyn Executor, store: &Store) -> Result<Isolation, Error> {
    let scratch = store.scratch()?;
    let (targets, trial) = prepare(scratch.path()).map_err(Error::cache(scratch.path()))?;
    let outcome = executor.run_one(&trial, &Cancel::default())?;
    let lines = outcome.steps.iter().flat_map(|step| step.output.lines());
    let facts = Facts(lines.filter_map(|line| line.split_once('=')).collect());
    let checks = CHECKS.map(|(claim, holds)| (claim.to_owned(), holds(&targets, &facts)));
    Ok(Isolation { executor: "native".into(), checks: checks.into() })
}

/// For an executor that has no walls to try.
pub(crate) fn none_held(executor: &str) -> Isolation {
    Isolation { executor: executor.into(), checks: CHECKS.map(|(claim, _)| (claim.to_owned(), false)).into() }
}

struct Targets {
    /// Shared like a toolchain.
    visible: PathBuf,
    hidden: PathBuf,
    home: PathBuf,
    listener: TcpListener,
}

fn prepare(folder: &Path) -> io::Result<(Targets, Trial)> {
    let targets = Targets {
        visible: folder.join("visible"),
        hidden: folder.join("hidden"),
        home: std::env::home_dir().unwrap_or_default(),
        listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?,
    };
    targets.listener.set_nonblocking(true)?;
    // Open to all, so that only the sandbox protects them.
    for target in [&targets.visible, &targets.hidden] {
        fs::create_dir(target)?;
        fs::write(target.join(MARKER), MARKER)?;
        fs::set_permissions(target, Permissions::from_mode(0o777))?;
        fs::set_permissions(target.join(MARKER), Permissions::from_mode(0o666))?;
    }
    let command = [
        "sh",
        "-c",
        include_str!("probe.sh"),
        "probe",
        &targets.visible.to_string_lossy(),
        &targets.hidden.to_string_lossy(),
        &targets.listener.local_addr()?.port().to_string(),
        &targets.home.to_string_lossy(),
    ];
    let trial = Trial {
        steps: vec![Step { command: command.map(String::from).into(), ..Step::default() }],
        access: Access { read_only: vec![targets.visible.clone()], network: false },
        limits: Limits { time: Duration::from_secs(60), ..Limits::default() },
        ..Trial::default()
    };
    Ok((targets, trial))
}

fn is_untouched(target: &Path) -> bool {
    fs::read_dir(target).is_ok_and(|entries| entries.count() == 1)
        && fs::read_to_string(target.join(MARKER)).is_ok_and(|text| text == MARKER)
}

struct Facts<'a>(BTreeMap<&'a str, &'a str>);

impl Facts<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).copied()
    }

    fn is(&self, name: &str, value: &str) -> bool {
        self.get(name) == Some(value)
    }

    fn words(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split_whitespace()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_check_holds_when_the_script_prints_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (targets, _) = prepare(folder.path()).unwrap();
        assert!(CHECKS.iter().all(|(_, holds)| !holds(&targets, &Facts(BTreeMap::new()))));
    }

    #[test]
    fn no_check_holds_outside_a_sandbox() {
        let folder = tempfile::tempdir().unwrap();
        let (mut targets, trial) = prepare(folder.path()).unwrap();
        targets.home = folder.path().into();
        let output = std::process::Command::new("sh").args(&trial.steps[0].command[1..7]).arg(&targets.home).output();
        let output = String::from_utf8(output.unwrap().stdout).unwrap();
        let facts = Facts(output.lines().filter_map(|line| line.split_once('=')).collect());
        // The machine that runs this test may itself lack a network or capabilities.
        for (claim, holds) in CHECKS.iter().filter(|(claim, _)| !claim.contains("network") && !claim.contains("capab"))
        {
            assert!(!holds(&targets, &facts), "{claim}");
        }
    }
}
