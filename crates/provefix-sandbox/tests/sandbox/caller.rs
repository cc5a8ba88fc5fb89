//! This program in the role of provefix, for tests that set the caller's environment or kill it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

use provefix_sandbox::{Cancel, Executor, Local, Native, Store};

use crate::fixture::{Fixture, shell};

const ARGUMENT: &str = "--caller";

/// `action` is `native` or `local` to run the script, or `derive`. It prints the script's output.
pub fn command(fixture: &Fixture, action: &str, script: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(ARGUMENT).arg(fixture.cache()).args([action, script]);
    command
}

pub fn main() -> Option<ExitCode> {
    let [_, flag, cache, action, script] = &std::env::args().collect::<Vec<_>>()[..] else { return None };
    if flag != ARGUMENT {
        return None;
    }
    let (store, trial) = (Store::open(Path::new(cache)).unwrap(), shell(script));
    let outcome = match action.as_str() {
        "local" => Local::new(&store).unwrap().run_one(&trial, &Cancel::default()).unwrap(),
        "derive" => Native::new(&store, 1).derive(provefix_evidence::Sha256::of(script), &trial).unwrap().1,
        _ => Native::new(&store, 1).run_one(&trial, &Cancel::default()).unwrap(),
    };
    std::io::stdout().write_all(outcome.steps[0].output.as_bytes()).unwrap();
    Some(ExitCode::SUCCESS)
}
