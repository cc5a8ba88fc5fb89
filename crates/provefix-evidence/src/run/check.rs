use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::checksums::Inventory;
use super::documents::{Context, FinalFinding, Proposal};
use super::layout::{self, CHECKSUMS, LEDGER, MARKDOWN, REPORT};
use super::ledger::Ledger;
use super::support::Holdings;
use crate::text::printable;
use crate::{
    Error, Event, Excerpt, FORMAT_VERSION, Finding, Origin, PublicKey, Report, Result, Sha256, attestation, render,
};

#[derive(Clone, Debug)]
pub struct Checked {
    /// Each names the file that it is about.
    pub problems: Vec<String>,
    /// `Some` only when there is no problem.
    pub stored: Option<StoredRun>,
    /// The key that signed the run. It came with the folder, so anyone may have made it.
    pub signer: Option<PublicKey>,
    /// Whether that is the key which the user trusts.
    pub is_pinned: bool,
}

impl Checked {
    /// From here on, a run that `key` did not sign is not intact.
    pub fn pin(&mut self, key: &PublicKey) {
        self.is_pinned = self.signer.as_ref() == Some(key);
        if !self.is_pinned && self.stored.take().is_some() {
            let problem =
                if self.signer.is_some() { "is signed by another key" } else { "is missing: the run is not signed" };
            self.problems.push(format!("{} {problem}", layout::ATTESTATION));
        }
    }
}

/// What it takes to repeat a run.
#[derive(Clone, Debug)]
pub struct StoredRun {
    pub report: Report,
    pub origin: Origin,
    pub configuration: Vec<u8>,
    pub patch: Vec<u8>,
    pub tests: Vec<u8>,
    pub context: Vec<Excerpt>,
}

/// A log or a patch that a checked run cites.
pub fn read_object(run_dir: &Path, hash: Sha256) -> Result<Vec<u8>> {
    let path = run_dir.join(layout::object(hash));
    fs::read(&path).map_err(Error::io("read", &path))
}

/// Checks that a run folder is as it was sealed, and that its report follows from the rest. It executes nothing.
pub fn check(run_dir: &Path) -> Result<Checked> {
    if ![LEDGER, REPORT].iter().any(|name| run_dir.join(name).exists()) {
        return Err(Error::NotARun { path: run_dir.to_owned() });
    }
    let inventory = Inventory::of(run_dir)?;
    let mut checker = Checker { run_dir, inventory: &inventory, problems: Vec::new() };
    checker.compare_checksums()?;
    let stored = if checker.problems.is_empty() && checker.knows_format()? { checker.derive_again() } else { None };
    let read = |name: &str| fs::read(run_dir.join(name)).unwrap_or_default();
    let signer = stored
        .as_ref()
        .and_then(|own| checker.noted(attestation::signer(&own.report, inventory.files.clone(), read))?);
    let problems: Vec<_> = checker.problems.iter().map(|problem| printable(problem)).collect();
    Ok(Checked { stored: stored.filter(|_| problems.is_empty()), problems, signer, is_pinned: false })
}

struct Checker<'a> {
    run_dir: &'a Path,
    inventory: &'a Inventory,
    problems: Vec<String>,
}

impl Checker<'_> {
    fn compare_checksums(&mut self) -> Result<()> {
        let strangers = &self.inventory.strangers;
        self.problems.extend(strangers.iter().map(|name| format!("{name} is not a file that a run holds")));
        let path = self.run_dir.join(CHECKSUMS);
        if path.is_file() && !strangers.contains(CHECKSUMS) {
            self.problems.extend(self.inventory.differences(&fs::read(&path).map_err(Error::io("read", &path))?));
        } else {
            self.problems.push(format!("{CHECKSUMS} is missing: it was removed, or the run never finished"));
        }
        Ok(())
    }

    fn knows_format(&mut self) -> Result<bool> {
        #[derive(Deserialize)]
        struct Format {
            format_version: u64,
        }
        match self.json::<Format>(REPORT).map(|format| format.format_version) {
            Some(version) if version > u64::from(FORMAT_VERSION) => Err(Error::NewerFormat { version }),
            version => Ok(version.is_some()),
        }
    }

    /// Anyone can write new checksums, so the files are also held against each other.
    fn derive_again(&mut self) -> Option<StoredRun> {
        let stored = StoredRun {
            report: self.json(REPORT)?,
            origin: self.json(layout::ORIGIN)?,
            configuration: self.bytes(layout::CONFIGURATION)?,
            patch: self.bytes(layout::PATCH)?,
            tests: self.bytes(layout::TESTS_PATCH)?,
            context: self.json::<Context>(layout::CONTEXT)?.excerpts,
        };
        let report = &stored.report;
        let proposal: Proposal = self.json(layout::PROPOSAL)?;
        let objects = self.account_for_files(&proposal.test_files);
        let ledger = Ledger::read(&self.bytes(LEDGER)?);
        let ledger = self.noted(ledger.map_err(|number| format!("{LEDGER}: the chain breaks at line {number}")))?;
        let holdings = Holdings {
            patch: Sha256::of(&stored.patch),
            tests: Sha256::of(&stored.tests),
            configuration: Sha256::of(&stored.configuration),
            objects: &objects,
        };
        self.problems.extend(holdings.unsourced(report));
        self.problems.extend(holdings.contradictions(report, &ledger.cited));

        let final_finding = FinalFinding::new(report, &stored.context, &stored.patch);
        let markdown = String::from_utf8_lossy(&self.bytes(MARKDOWN)?).into_owned();
        let page = self.inventory.files.contains_key(layout::PAGE).then(|| self.bytes(layout::PAGE)).flatten();
        let shows_report = |page: &str| {
            page.contains(&format!("<title>{}: ", report.verdict)) && page.contains(&report.digest.to_string())
        };
        let agreements = [
            (layout::PAGE, page.is_none_or(|page| shows_report(&String::from_utf8_lossy(&page)))),
            (LEDGER, ledger.last == Some(Event::Finished { verdict: report.verdict, digest: report.digest })),
            (layout::FINDING_INPUT, self.json::<Finding>(layout::FINDING_INPUT)? == report.finding),
            (layout::FINDING_FINAL, self.json::<FinalFinding>(layout::FINDING_FINAL)? == final_finding),
            (MARKDOWN, markdown.starts_with(&render::title(report)) && markdown.contains(&report.digest.to_string())),
        ];
        let disagreeing = agreements.into_iter().filter(|(_, agrees)| !agrees);
        self.problems.extend(disagreeing.map(|(name, _)| format!("{name} does not agree with {REPORT}")));
        Some(stored)
    }

    /// Every file is a document, a test of the proposal, or an object under its own hash. Gives the objects.
    fn account_for_files(&mut self, test_files: &BTreeMap<String, Sha256>) -> BTreeSet<Sha256> {
        let mut files = self.inventory.files.clone();
        files.retain(|name, _| {
            ![layout::PAGE, layout::ATTESTATION, layout::PUBLIC_KEY, layout::VEX].contains(&name.as_str())
        });
        for name in layout::FILES {
            if files.remove(name).is_none() {
                self.problems.push(format!("{name} is missing"));
            }
        }
        for (path, hash) in test_files {
            if files.remove(&layout::test(path)) != Some(*hash) {
                self.problems.push(format!("{} is not the test that {} names", layout::test(path), layout::PROPOSAL));
            }
        }
        let (objects, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(name, hash)| *name == layout::object(*hash));
        self.problems
            .extend(others.iter().map(|(name, _)| format!("{name} is no part of the run, or not named by its hash")));
        objects.into_iter().map(|(_, hash)| hash).collect()
    }

    fn bytes(&mut self, name: &str) -> Option<Vec<u8>> {
        self.noted(fs::read(self.run_dir.join(name)).map_err(|error| format!("{name} cannot be read: {error}")))
    }

    fn json<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        let parsed = serde_json::from_slice(&self.bytes(name)?);
        self.noted(parsed.map_err(|error| format!("{name} is not valid: {error}")))
    }

    fn noted<T>(&mut self, result: std::result::Result<T, String>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }
}
