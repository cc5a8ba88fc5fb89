//! The files that a run is given at its end.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::layout;
use super::support::Holdings;
use crate::patch::LineCounts;
use crate::render::render;
use crate::{
    Candidate, ChangeSet, Error, FORMAT_VERSION, Finding, Progress, Report, Result, Sha256, Source, State,
    relative_path,
};

/// Everything that a finished run keeps, apart from its ledger and objects.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub report: &'a Report,
    pub candidate: Option<&'a Candidate>,
    /// The content of `config.json`.
    pub configuration: &'a [u8],
    pub origin: &'a Origin,
    pub context: &'a [Excerpt],
    /// The user's `--evidence` file.
    pub evidence_input: Option<&'a [u8]>,
}

/// Where the trees came from, so that the run can be repeated. It is no part of the digest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub directory: PathBuf,
    pub base_commit: Option<String>,
    pub oracle: Option<String>,
}

/// Source lines around the finding or the change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub path: String,
    pub function: Option<String>,
    pub first_line: u32,
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Context {
    pub excerpts: Vec<Excerpt>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct FinalFinding {
    #[serde(flatten)]
    finding: Finding,
    state: State,
    history: Progress,
}

impl FinalFinding {
    pub fn new(report: &Report, context: &[Excerpt], patch: &[u8]) -> Self {
        let history = Progress::of(report, !context.is_empty(), !patch.is_empty());
        Self { finding: report.finding.clone(), state: history.state(), history }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Proposal {
    proposer: Option<String>,
    patch: Sha256,
    tests: Sha256,
    /// The hash of each file under `tests/`, by its path in the project.
    pub test_files: BTreeMap<String, Sha256>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

impl Record<'_> {
    /// Each file's name and content.
    pub(super) fn files(
        &self,
        objects: &BTreeSet<Sha256>,
        cited_by_ledger: &[Source],
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let nothing = ChangeSet::default();
        let (fix, tests) = self.candidate.map_or((&nothing, &nothing), |candidate| (&candidate.fix, &candidate.tests));
        let (patch, tests_patch) = (fix.to_patch(), tests.to_patch());
        let holdings = Holdings {
            patch: Sha256::of(&patch),
            tests: Sha256::of(&tests_patch),
            configuration: Sha256::of(self.configuration),
            objects,
        };
        let markdown = render(self, &patch, &tests_patch, &holdings)?;
        let problems = holdings.contradictions(self.report, cited_by_ledger);
        if !problems.is_empty() {
            return Err(Error::Unsupported { problems });
        }

        let test_files = tests.edits().into_iter().filter_map(|(path, file)| Some((path, file?.bytes)));
        let test_files =
            test_files.map(|(path, bytes)| Ok((relative_path(&path)?, bytes))).collect::<Result<Vec<_>>>()?;
        let proposal = Proposal {
            proposer: self.candidate.map(|candidate| candidate.proposer.clone()),
            patch: holdings.patch,
            tests: holdings.tests,
            test_files: test_files.iter().map(|(path, bytes)| (path.clone(), Sha256::of(bytes))).collect(),
            notes: self.candidate.map(|candidate| candidate.notes.clone()).unwrap_or_default(),
        };
        let files = [
            (layout::CONFIGURATION, self.configuration.to_vec()),
            (layout::CONTEXT, versioned(Context { excerpts: self.context.to_vec() })?),
            (layout::EVIDENCE_INPUT, self.evidence_input.unwrap_or(b"{}\n").to_vec()),
            (layout::FINDING_INPUT, versioned(&self.report.finding)?),
            (layout::FINDING_FINAL, versioned(FinalFinding::new(self.report, self.context, &patch))?),
            (layout::MARKDOWN, markdown.into_bytes()),
            (layout::ORIGIN, versioned(self.origin)?),
            (layout::PATCH, patch),
            (layout::PROPOSAL, versioned(proposal)?),
            (layout::REPORT, pretty(self.report)?),
            (layout::STATISTICS, versioned(json!({ "fix": statistics(fix), "tests": statistics(tests) }))?),
            (layout::TESTS_PATCH, tests_patch),
        ];
        let test_files = test_files.into_iter().map(|(path, bytes)| (layout::test(&path), bytes));
        Ok(files.into_iter().map(|(name, bytes)| (name.to_owned(), bytes)).chain(test_files).collect())
    }
}

fn statistics(changes: &ChangeSet) -> Value {
    let files: BTreeMap<_, _> = changes.files().iter().map(|change| (&change.path, LineCounts::of(change))).collect();
    let total = |count: fn(&LineCounts) -> usize| files.values().flatten().map(count).sum::<usize>();
    json!({
        "hunks": total(|lines| lines.hunks),
        "added": total(|lines| lines.added),
        "removed": total(|lines| lines.removed),
        "files": files,
    })
}

fn versioned(content: impl Serialize) -> Result<Vec<u8>> {
    pretty(Versioned { format_version: FORMAT_VERSION, content })
}

fn pretty(content: impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(&content)?;
    bytes.push(b'\n');
    Ok(bytes)
}
