//! Carries out queued runs. Each is a process group of its own, so it can be killed, and cannot take the server with it.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use provefix_agent::Group;
use provefix_evidence::causes;
use serde_json::{Value, json};

use super::app::SECRET_VARIABLE;
use super::{Entry, Outcome, RunState, Service, TOKEN_VARIABLE};
use crate::Error;
use crate::log::log;

/// Names a file to which a command appends each event, as a line of JSON.
pub const EVENTS_VARIABLE: &str = "PROVEFIX_EVENTS";

const HOME_VARIABLE: &str = "PROVEFIX_HOME";
const EVENTS: &str = "events.jsonl";
const RESULT: &str = "result.json";
const MESSAGES: &str = "stderr.log";
const PAUSE: Duration = Duration::from_millis(40);
/// A run that was going each time the server died may be the reason.
const MOST_ATTEMPTS: u32 = 3;

/// Settles the runs that were going when the last server died. One that had printed its result is not run again.
pub fn recover(service: &Service) -> Result<(), Error> {
    for entry in service.store.running()? {
        log("interrupted", json!({ "run": entry.id }));
        let folder = service.attempt_folder(&entry);
        let events = take_lines(&mut fs::read(folder.join(EVENTS)).unwrap_or_default());
        let stored = service.store.events_of_attempt(entry.id)? as usize;
        service.store.record(entry.id, events.get(stored..).unwrap_or_default())?;
        match result(&folder) {
            Some(outcome) => service.store.end(entry.id, &outcome)?,
            None if entry.attempts < MOST_ATTEMPTS => service.store.queue_again(entry)?,
            None => {
                service.store.end(entry.id, &Outcome::failed(format!("it was interrupted {MOST_ATTEMPTS} times")))?
            }
        }
    }
    Ok(())
}

pub fn work(service: &Service) {
    loop {
        let entry = persist(|| service.store.claim());
        log("started", json!({ "run": entry.id, "attempt": entry.attempts }));
        let outcome = carry_out(service, &entry).unwrap_or_else(|error| Outcome::failed(causes(&error).join(": ")));
        persist(|| service.store.end(entry.id, &outcome));
        log("ended", json!({ "run": entry.id, "outcome": outcome.word() }));
    }
}

/// A full disk may be emptied.
fn persist<T>(step: impl Fn() -> Result<T, Error>) -> T {
    loop {
        match step() {
            Ok(value) => return value,
            Err(error) => log("error", json!({ "error": causes(&error) })),
        }
        sleep(Duration::from_secs(5));
    }
}

fn carry_out(service: &Service, entry: &Entry) -> Result<Outcome, Error> {
    let (settings, folder) = (&service.settings, service.attempt_folder(entry));
    let (order, installation) = service.store.order(entry.id)?.unwrap_or_default();
    // A killed process removes nothing, so its temporary files are in a folder of ours.
    let scratch = tempfile::tempdir().map_err(Error::io(&env::temp_dir()))?;
    let mut command = Command::new(&settings.program);
    command.env_remove(TOKEN_VARIABLE).env_remove(SECRET_VARIABLE);
    // The child starts in another folder.
    command.envs(env::var_os(HOME_VARIABLE).and_then(|home| Some((HOME_VARIABLE, path::absolute(home).ok()?))));
    if let Some((installation, project)) = installation.zip(order.project.as_deref()) {
        let app = settings.app.as_ref().ok_or(Error::NoLongerAllowed)?;
        command.env("GITHUB_TOKEN", app.token(installation, project)?.expose());
    }
    command.env("TMPDIR", scratch.path()).env(EVENTS_VARIABLE, folder.join(EVENTS));
    let mut start = || -> io::Result<(Group, File)> {
        fs::create_dir_all(&folder)?;
        command.args(order.arguments(&folder, &settings.job_flags)?).args(&settings.machine_flags);
        command.args(["--json", "--artifacts=runs"]).current_dir(&folder).stdin(Stdio::null());
        command.stdout(File::create(folder.join(RESULT))?).stderr(File::create(folder.join(MESSAGES))?);
        File::create(folder.join(EVENTS))?;
        Ok((Group::start(&mut command)?, File::open(folder.join(EVENTS))?))
    };
    let (mut group, mut events) = start().map_err(Error::io(&folder))?;
    let (started, mut unread) = (Instant::now(), Vec::new());
    let status = loop {
        let status = group.status().map_err(Error::io(&settings.program))?;
        events.read_to_end(&mut unread).map_err(Error::io(&folder))?;
        if !service.store.record(entry.id, &take_lines(&mut unread))? {
            return Ok(Outcome { state: RunState::Cancelled, ..Outcome::default() });
        } else if let Some(status) = status {
            break status;
        } else if started.elapsed() > settings.longest_run {
            return Ok(Outcome::failed(format!("it took more than {} s", settings.longest_run.as_secs())));
        }
        sleep(PAUSE);
    };
    Ok(result(&folder).unwrap_or_else(|| {
        let messages = String::from_utf8_lossy(&fs::read(folder.join(MESSAGES)).unwrap_or_default()).into_owned();
        let first = messages.lines().find(|line| line.starts_with("error") || line.contains("panicked"));
        Outcome::failed(format!("the run ended with {status}: {}", first.unwrap_or("it left no message")))
    }))
}

fn result(folder: &Path) -> Option<Outcome> {
    Outcome::read(&fs::read(folder.join(RESULT)).ok()?)
}

/// A line that is still being written stays.
fn take_lines(unread: &mut Vec<u8>) -> Vec<Value> {
    let whole = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
    let lines: Vec<u8> = unread.drain(..whole).collect();
    lines.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn events_come_whole_and_once_however_the_reads_fall(texts in prop::collection::vec("[aé\n]{0,9}", 0..9), size in 1..20_usize) {
            let file: String = texts.iter().map(|text| format!("{}\n", json!(text))).collect();
            let (mut unread, mut events) = (Vec::new(), Vec::new());
            for chunk in file.as_bytes().chunks(size) {
                unread.extend(chunk);
                events.extend(take_lines(&mut unread));
            }
            prop_assert_eq!(json!(events), json!(texts));
        }
    }
}
