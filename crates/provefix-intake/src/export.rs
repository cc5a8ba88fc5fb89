//! Gathers findings and finished runs into one SARIF file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use provefix_evidence::{Finding, Patch, StoredRun, Verdict};
use serde::Serialize;

use crate::identity::Fingerprint;
use crate::sarif::{self, Entry};
use crate::{Error, Findings, Repository, Result, files};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Exported {
    pub results: usize,
    pub fixes: usize,
    /// Why a run gave no fix.
    pub notes: Vec<String>,
}

/// Each input is a file of findings, in any form that is read, or a run folder.
pub fn export_sarif(inputs: &[PathBuf], repository: &Repository, output: &Path) -> Result<Exported> {
    let (mut entries, mut positions, mut notes) = (Vec::<Entry>::new(), HashMap::new(), Vec::new());
    for input in inputs {
        let read = match run_folder(input) {
            Some(folder) => vec![of_run(folder, &mut notes)?],
            None => {
                let findings = Findings::load(input, repository)?.findings;
                findings.into_iter().map(|finding| Entry { finding, ..Entry::default() }).collect()
            }
        };
        for Entry { finding, fixes, .. } in read {
            let position = *positions.entry(identity(&finding)).or_insert(entries.len());
            match entries.get_mut(position) {
                Some(known) => known.finding.embargo |= finding.embargo,
                None => entries.push(Entry { finding, ..Entry::default() }),
            }
            let known = &mut entries[position].fixes;
            let new: Vec<_> = fixes.into_iter().filter(|(_, new)| known.iter().all(|(_, old)| old != new)).collect();
            known.extend(new);
        }
    }
    files::write_json(output, &sarif::write(&entries))?;
    Ok(Exported { results: entries.len(), fixes: entries.iter().map(|entry| entry.fixes.len()).sum(), notes })
}

fn identity(finding: &Finding) -> (String, Option<String>) {
    let fingerprint = finding.fingerprint.clone().unwrap_or_else(|| Fingerprint::of(finding).to_string());
    (fingerprint, finding.location.as_ref().map(ToString::to_string))
}

/// A run's `finding.final.json` stands for the run.
fn run_folder(input: &Path) -> Option<&Path> {
    let of_final = input
        .parent()
        .filter(|folder| input.ends_with("finding.final.json") && folder.join("verification-report.json").is_file());
    if input.is_dir() { Some(input) } else { of_final }
}

pub fn intact_run(folder: &Path) -> Result<StoredRun> {
    let checked = provefix_evidence::check(folder)?;
    let problem = checked.problems.join("; ");
    checked.stored.ok_or_else(|| Error::RunAltered { path: folder.to_owned(), problem })
}

fn of_run(folder: &Path, notes: &mut Vec<String>) -> Result<Entry> {
    let stored = intact_run(folder)?;
    let (report, mut fixes) = (stored.report, Vec::new());
    if report.verdict != Verdict::Verified {
        notes.push(format!("{} gives no fix, since its verdict is {}", folder.display(), report.verdict));
    } else if let Some(replacements) = Patch::parse(&stored.patch)?.replacements().filter(|it| !it.is_empty()) {
        fixes.push((format!("Verified by provefix, with the digest {}.", report.digest), replacements));
    } else {
        notes.push(format!("{} gives no fix, since its patch does more than edit UTF-8 text", folder.display()));
    }
    Ok(Entry { finding: report.finding, status: None, fixes })
}
