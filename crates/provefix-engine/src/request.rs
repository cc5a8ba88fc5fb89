use std::path::{Path, PathBuf};

use provefix_evidence::{Cwe, Finding};
use provefix_intake::{Findings, Repository};

use crate::{Error, ModelChoice};

/// What `verify` and `fix` have in common.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub directory: PathBuf,
    /// Where the folder came from, if the user named an address or an archive.
    pub imported: Option<crate::Imported>,
    pub config: Option<PathBuf>,
    pub artifacts: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub allow: Vec<String>,
    pub allow_local: bool,
    pub cold: bool,
    /// It wins over the configuration's.
    pub scope: provefix_project::Scope,
    /// When the time budget is spent.
    pub deadline: Option<std::time::Instant>,
    pub models: ModelChoice,
    pub finding: Finding,
    pub evidence: Option<PathBuf>,
    pub tests: Vec<TestFile>,
    /// A crashing input.
    pub reproducer: Option<PathBuf>,
    /// A report's script, and how it shows the flaw.
    pub script: Option<(PathBuf, provefix_project::Symptom)>,
    /// A folder or a version.
    pub oracle: Option<String>,
    /// The report goes to a proposer, so the fixed release that an advisory names is not fetched.
    pub without_oracle: bool,
    /// A file with functions that send an input into the project.
    pub adapter: Option<PathBuf>,
    /// Files, folders and zip files in which to look for an advisory before any service is asked.
    pub advisories: Vec<PathBuf>,
    /// For every call to an outside service. It knows of `--offline`, `--record` and `--replay`.
    pub http: provefix_http::Client,
}

#[derive(Clone, Debug)]
pub enum PatchSource {
    /// Each is a candidate of its own. `-` is standard input.
    Files(Vec<PathBuf>),
    /// All that has changed since the merge base with this reference.
    Since(String),
}

#[derive(Clone, Debug)]
pub struct TestFile {
    pub file: PathBuf,
    /// Its place in the tree.
    pub destination: Option<String>,
}

impl TestFile {
    /// Reads `FILE[:DEST]`. A file whose own name has a colon is found too.
    pub fn parse(text: &str) -> Self {
        match text.rsplit_once(':').filter(|_| !Path::new(text).is_file()) {
            Some((file, destination)) => Self { file: file.into(), destination: Some(destination.to_owned()) },
            None => Self { file: text.into(), destination: None },
        }
    }
}

impl Request {
    /// The project's folder when the user names none.
    pub fn default_directory(config: Option<&Path>) -> PathBuf {
        config.and_then(provefix_project::Config::anchor).unwrap_or(Path::new(".")).to_owned()
    }

    /// The one finding of a `finding.json`, a SARIF file or a sanitizer's log, placed in the project at `directory`.
    pub fn read_finding(path: &Path, directory: &Path) -> Result<Finding, Error> {
        let findings = Findings::load(path, &Repository::open(directory))?;
        Ok(findings.only_one().map_err(provefix_intake::Error::within(path))?)
    }

    /// Every finding of such a file. There is at least one.
    pub fn read_findings(path: &Path, directory: &Path) -> Result<Vec<Finding>, Error> {
        let findings = Findings::load(path, &Repository::open(directory))?;
        Ok(findings.at_least_one().map_err(provefix_intake::Error::within(path))?)
    }

    /// Reads the argument of `fix`: a CWE id, an advisory id, or a file of findings. There is at least one.
    pub fn read_flaw(what: &str, directory: &Path) -> Result<Vec<Finding>, Error> {
        let is_advisory = what.split_once('-').is_some_and(|(database, rest)| {
            let is_id =
                rest.contains('-') && rest.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
            is_id && !database.is_empty() && database.chars().all(|letter| letter.is_ascii_alphabetic())
        });
        if Path::new(what).is_file() {
            Self::read_findings(Path::new(what), directory)
        } else if let Ok(cwe) = what.parse::<Cwe>() {
            Ok(vec![Finding { cwe: Some(cwe), ..Finding::default() }])
        } else if is_advisory {
            Ok(vec![Finding { advisory: Some(what.to_owned()), ..Finding::default() }])
        } else {
            Err(Error::UnknownFlaw(what.to_owned()))
        }
    }
}
