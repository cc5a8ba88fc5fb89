use std::io;
use std::path::{Path, PathBuf};

use provefix_evidence::Hint;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}", path.display())]
    In { path: PathBuf, source: Box<Error> },
    #[error("it is larger than {0} MiB")]
    TooLarge(u64),
    #[error("it is empty")]
    Empty,
    #[error("it is not valid JSON")]
    NotJson(#[source] serde_json::Error),
    #[error("it is not SARIF")]
    NotSarif(#[source] serde_json::Error),
    #[error("it is SARIF {0}, and provefix reads SARIF 2")]
    SarifVersion(String),
    #[error("it holds no report of a sanitizer")]
    NoReport,
    #[error("it is not a finding")]
    NotAFinding(#[source] serde_json::Error),
    #[error("the advisory is malformed: {0}")]
    NotAnAdvisory(String),
    #[error("{0} was withdrawn by its database, so it describes no flaw")]
    Withdrawn(String),
    #[error("it is neither a finding, nor an advisory, nor SARIF, nor a log with a sanitizer's report")]
    UnknownForm,
    #[error("it holds no finding{0}")]
    NoFinding(String),
    #[error("it holds {0} findings, and one is wanted")]
    SeveralFindings(usize),
    #[error("it is not an evidence bundle")]
    NotEvidence(#[source] serde_json::Error),
    #[error("{} is not the reproducer that was ingested: its checksum differs", .0.display())]
    ReproducerChanged(PathBuf),
    #[error("the run {} is not intact: {problem}", path.display())]
    RunAltered { path: PathBuf, problem: String },
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("the finding names no place in the source")]
    NoPlace,
    #[error("the project has no file `{0}`")]
    NotInProject(String),
    #[error("cannot {action} {}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error(transparent)]
    Evidence(#[from] provefix_evidence::Error),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// Names the file that the error is about.
    pub fn within(path: &Path) -> impl FnOnce(Self) -> Self {
        move |source| Self::In { path: path.to_owned(), source: Box::new(source) }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::In { source, .. } => return source.hint(),
            Self::Evidence(error) => return error.hint(),
            Self::TooLarge(_) => "check that this is the file that you meant",
            Self::Empty => "check that the tool which was to write it finished",
            Self::NotJson(_) => "mend that place, or get the file again as its tool or database wrote it",
            Self::NotSarif(_) | Self::SarifVersion(_) => "have the scanner write SARIF 2.1.0 to a file of its own",
            Self::NoReport => "sanitizers write to standard error, so keep the log with `2> crash.log`",
            Self::NotAFinding(_) | Self::UnknownForm => {
                r#"a finding is JSON such as {"cwe": "CWE-79", "location": {"path": "app.py", "line": 3}}"#
            }
            Self::NotAnAdvisory(_) => {
                "give an OSV record as JSON or YAML, or a record of NVD's API 2.0, as it was published"
            }
            Self::Withdrawn(_) => "look for an alias of it that still stands, or name the weakness by a CWE id",
            Self::NoFinding(_) => "give the output of a scan that found the flaw, or name its weakness by a CWE id",
            Self::SeveralFindings(_) => {
                "split it with `provefix ingest-sarif` or `provefix ingest-sanitizer`, and give one finding.json"
            }
            Self::NotEvidence(_) => "give the evidence.json that lies beside the finding.json",
            Self::ReproducerChanged(_) => "restore the file, or ingest the log again with the new reproducer",
            Self::RunAltered { .. } => "`provefix check` lists all that was changed",
            Self::NotAFolder(_) | Self::NotInProject(_) => "name the project's root folder with -C",
            Self::NoPlace => "build with -g and have llvm-symbolizer on the PATH, so that the log has files and lines",
            Self::Io { .. } => "check that the path exists and that you may use it",
        };
        Some(hint.to_owned())
    }
}
