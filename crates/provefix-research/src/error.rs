use std::path::PathBuf;

use provefix_evidence::Hint;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Http(#[from] provefix_http::Error),
    #[error(transparent)]
    Intake(#[from] provefix_intake::Error),
    #[error("cannot read the advisories in {}", path.display())]
    Dump { path: PathBuf, source: std::io::Error },
    #[error("found no advisory {id}. {}", reasons.join(" "))]
    NotFound { id: String, reasons: Vec<String> },
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Http(error) => return error.hint(),
            Self::Intake(error) => return error.hint(),
            Self::Dump { .. } => "give --advisories an OSV file, a folder of them, or a zip file such as OSV's all.zip",
            Self::NotFound { .. } => "check the id, or give --advisories a file, folder or zip file with its record",
        };
        Some(hint.to_owned())
    }
}
