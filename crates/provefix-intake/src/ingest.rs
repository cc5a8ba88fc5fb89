//! Writes each finding of a log or a SARIF file into a folder, with its evidence.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use provefix_evidence::{Attachment, EvidenceBundle, Finding, Sha256, Trace, relative_path};
use regex::Regex;
use serde::Serialize;

use crate::findings::{distinct_reports, text};
use crate::sanitizer::own_frames;
use crate::sarif::Scan;
use crate::{Error, LeftOut, Repository, Result, files, pattern};

const FINDING: &str = "finding.json";
const EVIDENCE: &str = "evidence.json";
const REPRODUCER: &str = "reproducer.bin";
const MOST_LISTED: usize = 1000;

static SUB_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern("^[0-9]+-[0-9a-f]{16}(-[0-9]+)?$"));

/// What the user knows about a sanitizer's log.
#[derive(Clone, Debug, Default)]
pub struct Circumstances {
    pub reproducer: Option<PathBuf>,
    pub target_name: Option<String>,
    pub revision: Option<String>,
    pub variant: Option<String>,
    pub embargo: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Ingested {
    pub count: usize,
    /// The first thousand.
    pub findings: Vec<Written>,
    pub left_out: LeftOut,
}

#[derive(Clone, Debug, Serialize)]
pub struct Written {
    /// The path of its `finding.json`.
    pub file: String,
    #[serde(flatten)]
    pub finding: Finding,
}

pub fn ingest_sanitizer(log: &Path, about: Circumstances, repository: &Repository, output: &Path) -> Result<Ingested> {
    let bytes = files::read(log)?;
    let (found, left_out) = distinct_reports(&text(&bytes), repository);
    if found.is_empty() {
        return Err(Error::within(log)(Error::NoReport));
    }
    let input = about.reproducer.as_deref().map(files::read).transpose()?;
    let reproducer = input.as_ref().map(Sha256::of);
    let shared = EvidenceBundle {
        source: Some(Sha256::of(&bytes)),
        target_name: about.target_name,
        revision: about.revision,
        variant: about.variant,
        reproducer: reproducer.map(|sha256| Attachment { path: REPRODUCER.to_owned(), sha256 }),
        ..EvidenceBundle::default()
    };
    let count = found.len();
    let findings = found.into_iter().map(|(finding, report)| {
        let traces = report.traces.into_iter();
        let traces = traces.map(|trace| Trace { frames: own_frames(&trace.frames, repository), ..trace }).collect();
        (
            Finding { reproducer, embargo: about.embargo, ..finding },
            EvidenceBundle { traces, report: Some(report.text), ..shared.clone() },
        )
    });
    Ok(Ingested { count, findings: write(output, count, findings, input.as_deref())?, left_out })
}

pub fn ingest_sarif(sarif: &Path, embargo: bool, repository: &Repository, output: &Path) -> Result<Ingested> {
    let bytes = files::read(sarif)?;
    let text = text(&bytes);
    let scan = Scan::read(&text, repository).map_err(Error::within(sarif))?;
    let evidence = EvidenceBundle { source: Some(Sha256::of(&bytes)), ..EvidenceBundle::default() };
    let findings = scan.findings().map(|own| (Finding { embargo: embargo || own.embargo, ..own }, evidence.clone()));
    let findings = write(output, scan.count(), findings, None)?;
    Ok(Ingested { count: scan.count(), findings, left_out: scan.left_out })
}

fn write(
    output: &Path,
    count: usize,
    findings: impl Iterator<Item = (Finding, EvidenceBundle)>,
    reproducer: Option<&[u8]>,
) -> Result<Vec<Written>> {
    let embargoed = embargoed(output);
    clear(output).map_err(Error::io("write", output))?;
    let (mut listed, width) = (Vec::new(), count.to_string().len().max(3));
    for ((mut finding, evidence), number) in findings.zip(1..) {
        let fingerprint = finding.fingerprint.as_deref().unwrap_or_default();
        finding.embargo |= embargoed.contains(fingerprint);
        let folder =
            if count == 1 { output.to_owned() } else { output.join(format!("{number:0width$}-{fingerprint}")) };
        let file = folder.join(FINDING);
        files::write_json(&file, &finding)?;
        files::write_json(
            &folder.join(EVIDENCE),
            &EvidenceBundle { finding: finding.fingerprint.clone(), ..evidence },
        )?;
        if let Some(bytes) = reproducer {
            fs::write(folder.join(REPRODUCER), bytes).map_err(Error::io("write", &folder))?;
        }
        if listed.len() < MOST_LISTED {
            listed.push(Written { file: file.to_string_lossy().into_owned(), finding });
        }
    }
    Ok(listed)
}

/// The fingerprints that an earlier ingest put under embargo. A new scan does not lift it.
fn embargoed(output: &Path) -> HashSet<String> {
    let folders = fs::read_dir(output).into_iter().flatten().flatten().map(|entry| entry.path());
    let read = |folder: PathBuf| serde_json::from_str::<Finding>(&text(&fs::read(folder.join(FINDING)).ok()?)).ok();
    let findings = folders.chain([output.to_owned()]).filter_map(read);
    findings.filter(|finding| finding.embargo).filter_map(|finding| finding.fingerprint).collect()
}

/// Removes what an earlier ingest wrote and nothing else, so that no finding outlives its scan.
fn clear(output: &Path) -> std::io::Result<()> {
    fs::create_dir_all(output)?;
    let remove = |folder: &Path, names: &[&str]| {
        names.iter().map(|name| folder.join(name)).filter(|file| file.is_file()).try_for_each(fs::remove_file)
    };
    for entry in fs::read_dir(output)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() && SUB_FOLDER.is_match(&entry.file_name().to_string_lossy()) {
            remove(&entry.path(), &[FINDING, EVIDENCE, REPRODUCER])?;
            // It stays if the user has put something in it.
            let _ = fs::remove_dir(entry.path());
        }
    }
    let is_ingested = read_evidence(&output.join(EVIDENCE)).is_ok_and(|evidence| evidence.source.is_some());
    if is_ingested { remove(output, &[FINDING, EVIDENCE]) } else { Ok(()) }
}

pub fn read_evidence(path: &Path) -> Result<EvidenceBundle> {
    serde_json::from_str(&text(&files::read(path)?)).map_err(Error::NotEvidence).map_err(Error::within(path))
}

/// The reproducer beside an `evidence.json`, if the bundle has one. Its checksum is checked.
pub fn bundled_reproducer(evidence: &Path) -> Result<Option<PathBuf>> {
    let Some(attachment) = read_evidence(evidence)?.reproducer else { return Ok(None) };
    let file = evidence.with_file_name(relative_path(&attachment.path)?);
    if Sha256::of(files::read(&file)?) == attachment.sha256 {
        Ok(Some(file))
    } else {
        Err(Error::ReproducerChanged(file))
    }
}
