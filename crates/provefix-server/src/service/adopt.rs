//! Lists the runs of the command line too, once they have ended. Their folders stay where they are.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use provefix_evidence::{Origin, Report, causes};
use serde_json::json;

use super::entry::time;
use super::order::title;
use super::store::MOST_EVENTS;
use super::{Entry, Notice, Outcome, Service, Starter};
use crate::Error;
use crate::log::log;

pub const CHECKSUMS: &str = "SHA256SUMS";
pub const REPORT: &str = "verification-report.json";
pub const LEDGER: &str = "ledger.jsonl";

pub fn watch(service: &Service) {
    let mut settled = HashSet::<PathBuf>::new();
    loop {
        for found in service.settings.command_line_runs.read_dir().into_iter().flatten().flatten() {
            let folder = found.path();
            if settled.contains(&folder) {
                continue;
            }
            // The checksums are written last.
            let Ok(sealed) = folder.join(CHECKSUMS).metadata().and_then(|own| own.modified()) else { continue };
            if let Err(error) = adopt(service, &folder, sealed) {
                log("error", json!({ "folder": folder.to_string_lossy(), "error": causes(&error) }));
            }
            settled.insert(folder);
        }
        std::thread::sleep(Duration::from_secs(1));
    }
}

fn adopt(service: &Service, folder: &Path, sealed: SystemTime) -> Result<(), Error> {
    let key = format!("folder {}", folder.display());
    if service.store.with_key(&key)?.is_none()
        && let Some(entry) = read(folder, sealed)
    {
        service.store.adopt(&key, entry)?;
    }
    Ok(())
}

/// `None` for a folder that is no run of a format that we know.
fn read(folder: &Path, sealed: SystemTime) -> Option<Entry> {
    let json = fs::read(folder.join(REPORT)).ok()?;
    let Report { finding, attempts, seconds, .. } = serde_json::from_slice(&json).ok()?;
    let origin: Origin = serde_json::from_slice(&fs::read(folder.join("origin.json")).ok()?).ok()?;
    let has_patch = folder.join("candidate.patch").metadata().is_ok_and(|patch| patch.len() > 0);
    let verb = if has_patch && attempts.iter().all(|attempt| attempt.proposer == "user") { "verify" } else { "fix" };
    let flaw = finding.advisory.or(finding.cwe.map(String::from));
    let elapsed = sealed.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    let created = time(SystemTime::UNIX_EPOCH + elapsed.checked_sub(Duration::try_from_secs_f64(seconds).ok()?)?);
    Some(Entry {
        id: 0,
        title: title(verb, flaw, &origin.directory.to_string_lossy()),
        starter: Starter::CommandLine,
        started: Some(created.clone()),
        created,
        ended: Some(time(sealed)),
        attempts: 1,
        outcome: Outcome { run_dir: Some(folder.to_str()?.into()), ..Outcome::read(&json)? },
    })
}

/// They come from the run's own ledger.
pub fn events(entry: &Entry, after: i64) -> Vec<Notice> {
    let ledger = entry.outcome.run_dir.as_ref().and_then(|folder| fs::read_to_string(folder.join(LEDGER)).ok());
    let lines = ledger.iter().flat_map(|ledger| ledger.lines());
    let mut notices: Vec<Notice> = lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
    let (number, time) = (notices.len() as i64 + 1, entry.ended.clone().unwrap_or_default());
    notices.push(Notice { number, time, event: entry.outcome.last_event() });
    notices.into_iter().filter(|notice| notice.number > after).take(MOST_EVENTS.into()).collect()
}
