use std::io;
use std::path::{Path, PathBuf};

use crate::text::printable;
use crate::{FORMAT_VERSION, Hint, Recipient};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the patch changes nothing")]
    EmptyPatch,
    #[error("the patch, or what it adds to the tree, is larger than 64 MiB")]
    PatchTooLarge,
    #[error("cannot read line {line} of the patch{}: {problem}", in_file(.path))]
    MalformedPatch { line: usize, path: Option<String>, problem: String },
    #[error("the path `{}` {problem}", printable(.path))]
    UnsafePath { path: String, problem: &'static str },
    #[error("the patch changes the {kind} `{}`", printable(.path))]
    NotAFile { path: String, kind: &'static str },
    #[error("the patch lacks the content of a binary file: {}", printable(.notice))]
    BinaryWithoutContent { notice: String },
    #[error("hunk {hunk} of `{}` does not apply: {}", printable(.path), printable(.problem))]
    HunkMismatch { path: String, hunk: usize, problem: String },
    #[error("hunk {hunk} of `{}` does not apply: it looks already applied", printable(.path))]
    AlreadyApplied { path: String, hunk: usize },
    #[error("the patch does not apply to `{}`: {problem}", printable(.path))]
    FileMismatch { path: String, problem: &'static str },
    #[error("`{}` has changed since the patch was verified", printable(.path))]
    ChangedSince { path: String },
    #[error("`{}` is a symbolic link, and nothing is written through one", printable(.path))]
    ThroughSymlink { path: String },
    #[error("the patch was applied in part, and could not be taken back")]
    NotRestored {
        originals: PathBuf,
        #[source]
        source: Box<Error>,
    },
    #[error("the report lacks its evidence: {}", .problems.join("; "))]
    Unsupported { problems: Vec<String> },
    #[error("the run is finished, and takes no more evidence")]
    RunFinished,
    #[error("`{}` is not a run folder", .path.display())]
    NotARun { path: PathBuf },
    #[error("`{}` is no Ed25519 {kind} key in PEM", .path.display())]
    NotAKey { path: PathBuf, kind: &'static str },
    #[error("the run has format {version}, and this provefix reads format {FORMAT_VERSION}")]
    NewerFormat { version: u64 },
    #[error("the finding is under embargo, so it goes to no {0}")]
    Embargoed(Recipient),
    #[error("cannot write a record as JSON")]
    Json(#[from] serde_json::Error),
    #[error("cannot {action} `{}`", printable(&.path.to_string_lossy()))]
    Io {
        action: &'static str,
        path: PathBuf,
        #[source]
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.as_ref().to_owned(), source }
    }
}

fn in_file(path: &Option<String>) -> String {
    path.as_ref().map(|path| format!(", in `{}`", printable(path))).unwrap_or_default()
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::EmptyPatch | Self::MalformedPatch { .. } => {
                "give a unified diff, as `git diff --no-color`, `git format-patch` or `diff -u` writes it"
            }
            Self::PatchTooLarge => "leave generated files and data out of the patch",
            Self::UnsafePath { .. } => "name files from the project's root, such as `src/parser.py`",
            Self::NotAFile { .. } => "a patch can change only regular files; commit that change apart",
            Self::BinaryWithoutContent { .. } => "make the patch with `git diff --binary`, or leave that file out",
            Self::HunkMismatch { .. } | Self::FileMismatch { .. } => {
                "check that the folder is the project's root, at the version that the patch was made for"
            }
            Self::AlreadyApplied { .. } => {
                "run on the tree as it was before the fix, or name that commit with `--base REF`"
            }
            Self::ChangedSince { .. } => "nothing was written; run again on the tree as it is now",
            Self::ThroughSymlink { .. } => "nothing was written; apply `candidate.patch` to the link's target yourself",
            Self::NotRestored { originals, .. } => {
                return Some(format!("the original files are in `{}`", originals.display()));
            }
            Self::NotARun { .. } => "give the `run_…` folder that `verify` or `fix` printed",
            Self::Embargoed(_) => {
                "once the flaw is public, run again without --embargo and without `embargo` in finding.json"
            }
            Self::NotAKey { .. } => {
                "`openssl genpkey -algorithm ed25519` makes a private key, and `openssl pkey -pubout` its public one"
            }
            Self::NewerFormat { .. } => "upgrade provefix",
            Self::Unsupported { .. } | Self::RunFinished => "this is a bug in provefix; please report it",
            Self::Json(_) | Self::Io { .. } => return None,
        };
        Some(hint.to_owned())
    }
}
