use std::io;
use std::path::{Path, PathBuf};

use provefix_evidence::Hint;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Evidence(#[from] provefix_evidence::Error),
    #[error(transparent)]
    Http(#[from] provefix_http::Error),
    #[error(transparent)]
    Project(#[from] provefix_project::Error),
    #[error(transparent)]
    Sandbox(#[from] provefix_sandbox::Error),
    #[error("cannot use {}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot start the agent `{program}`")]
    Start { program: String, source: io::Error },
    #[error("the agent's address has no TLS, and is not on this machine")]
    PlainText,
    #[error("the agent's server refuses the token")]
    Token,
    #[error("the project is larger than the {0} MiB, compressed, that an agent's server takes")]
    TooLarge(usize),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Evidence(error) => return error.hint(),
            Self::Http(error) => return error.hint(),
            Self::Project(error) => return error.hint(),
            Self::Sandbox(error) => return error.hint(),
            Self::Io { .. } => "check that you may write there, and that the disk has room",
            Self::Start { .. } => "name a program on PATH, or give its absolute path",
            Self::PlainText => "use https://, or forward the server's port to 127.0.0.1",
            Self::Token => "set PROVEFIX_AGENT_TOKEN to the same value for the server and for this command",
            Self::TooLarge(_) => "use `mode = \"command\"`, which has no such limit",
        };
        Some(hint.to_owned())
    }
}
