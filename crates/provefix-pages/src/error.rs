use std::io;
use std::path::{Path, PathBuf};

use provefix_evidence::Hint;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the run {}", path.display())]
    Run { path: PathBuf, source: provefix_evidence::Error },
    #[error("the run {} is not intact: {problem}", path.display())]
    NotIntact { path: PathBuf, problem: String },
    #[error("{} is not a file of results", path.display())]
    Results { path: PathBuf, source: serde_json::Error },
    #[error("{} is not empty", .0.display())]
    OutputInUse(PathBuf),
    #[error("cannot use {}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn run(path: &Path) -> impl FnOnce(provefix_evidence::Error) -> Self {
        move |source| Self::Run { path: path.to_owned(), source }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Run { source, .. } => return source.hint(),
            Self::NotIntact { .. } => "`provefix check` lists all that is wrong with it",
            Self::Results { .. } => "give what `provefix measure --json` prints",
            Self::OutputInUse(_) => "remove it or name a new folder, so that no page of an earlier site stays behind",
            Self::Io { .. } => return None,
        };
        Some(hint.to_owned())
    }
}
