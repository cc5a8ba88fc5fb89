use std::io;
use std::path::{Path, PathBuf};

use provefix_evidence::Sha256;

use crate::Obstacle;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the trial was cancelled")]
    Cancelled,
    #[error("the time budget is spent")]
    OutOfTime,
    #[error("this host does not allow the sandbox: {obstacle} ({detail})")]
    Forbidden { obstacle: Obstacle, detail: String },
    #[error("cannot read {}", path.display())]
    Import { path: PathBuf, source: io::Error },
    #[error("{} changed while it was being read", path.display())]
    Changed { path: PathBuf },
    #[error("cannot use the cache at {}", path.display())]
    Cache { path: PathBuf, source: io::Error },
    #[error("the cache holds no layer {} for this executor", .0.short())]
    UnknownLayer(Sha256),
    #[error("cannot talk to the sandbox")]
    Connection(#[source] io::Error),
    #[error("the sandbox failed: {0}")]
    Guest(String),
}

impl Error {
    pub(crate) fn cache(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Cache { path: path.to_owned(), source }
    }
}

impl provefix_evidence::Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Forbidden { obstacle, .. } => &format!(
                "{}. As a last resort, `--allow-local` runs the project's code unconfined, with all your rights",
                obstacle.remedy()
            ),
            Self::Changed { .. } => "run again once nothing is writing to the project",
            Self::Cache { .. } => "free some space, or set PROVEFIX_HOME to a folder of your own on a local disk",
            Self::UnknownLayer(_) => "the cache was cleared or another executor filled it; run again",
            Self::Connection(_) | Self::Guest(_) => "`provefix doctor` checks whether this host can run the sandbox",
            Self::OutOfTime => "raise --time-budget",
            Self::Cancelled | Self::Import { .. } => return None,
        };
        Some(hint.to_owned())
    }
}
