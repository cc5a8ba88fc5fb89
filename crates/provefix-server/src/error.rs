use std::io;
use std::net::SocketAddr;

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
        };
        Some(hint.to_owned())
    }
}
