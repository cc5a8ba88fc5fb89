use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use provefix_evidence::Hint;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Agent(#[from] provefix_agent::Error),
    #[error(transparent)]
    Engine(#[from] provefix_engine::Error),
    #[error("`{0}` is not a loopback address")]
    NotLoopback(String),
    #[error("cannot listen on {address}")]
    Listen { address: SocketAddr, source: io::Error },
    #[error("the token has fewer than {0} characters")]
    ShortToken(usize),
    #[error("cannot read the client's messages")]
    Input(#[source] io::Error),
    #[error("the replies of `provefix mcp` go to an agent, which may learn nothing from the fixed release")]
    Oracle,
    #[error("cannot use {}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot use the database of runs")]
    Database(#[from] rusqlite::Error),
    #[error("the database of runs has format {0}, which is newer than this provefix")]
    NewerDatabase(u32),
    #[error("another server uses {}", .0.display())]
    DataInUse(PathBuf),
    #[error("the queue is full: {0} runs wait")]
    QueueFull(u32),
    #[error(transparent)]
    Http(#[from] provefix_http::Error),
    #[error("the App needs PROVEFIX_WEBHOOK_SECRET, with {0} characters or more")]
    NoWebhookSecret(usize),
    #[error("the App's key is no RSA private key in PEM form, of 2048 to 4096 bits")]
    AppKey,
    #[error("the server no longer acts as the App for this repository")]
    NoLongerAllowed,
}

impl Error {
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Agent(error) => return error.hint(),
            Self::Engine(error) => return error.hint(),
            Self::NotLoopback(_) => "listen on 127.0.0.1 or ::1, and forward the port if another machine needs it",
            Self::Listen { .. } => "choose another --port, or 0 for any free one",
            Self::ShortToken(_) => "set a longer one, or unset it so that one is made",
            Self::Input(_) => "start `provefix mcp` from an MCP client, as a server on standard input and output",
            Self::Oracle => "leave out --oracle, and give it to `provefix verify` for the agent's final patch",
            Self::Database(_) => "check that the disk has room, and that the --data folder is one that provefix made",
            Self::NewerDatabase(_) => "upgrade provefix, or choose another --data folder",
            Self::DataInUse(_) => "stop that server, or choose another --data folder",
            Self::Http(error) => return error.hint(),
            Self::NoWebhookSecret(_) => "set it to the secret that the App's webhook has on GitHub",
            Self::AppKey => "give --app-key the .pem file that the App's settings page makes",
            Self::Io { .. } | Self::QueueFull(_) | Self::NoLongerAllowed => return None,
        };
        Some(hint.to_owned())
    }
}
