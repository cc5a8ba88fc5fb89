use std::path::PathBuf;

use provefix_evidence::Hint;

/// `call` names the service and the request, without host or secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the address of {service} cannot be used: {reason}")]
    Address { service: String, reason: String },
    #[error("{call} was not called, since provefix is offline")]
    Offline { call: String },
    #[error("cannot reach {call}: {reason}")]
    Unreachable { call: String, reason: String },
    #[error("the exchange with {call} broke off: {reason}")]
    Broken { call: String, reason: String },
    #[error("{call} gave no whole answer within {seconds} s")]
    TimedOut { call: String, seconds: f64 },
    #[error("the answer of {call} is larger than {limit} bytes")]
    TooLarge { call: String, limit: u64 },
    #[error("{call} redirects {reason}")]
    Redirect { call: String, reason: &'static str },
    #[error("{call} answered {status} {excerpt}")]
    Status { call: String, status: u16, excerpt: String },
    #[error("the answer of {call} is not the JSON that was expected")]
    Json { call: String, source: serde_json::Error },
    #[error("the recording has no answer for {call}: {} is missing", path.display())]
    NotRecorded { call: String, path: PathBuf },
    #[error("cannot use the recording {}", path.display())]
    Recording { path: PathBuf, source: std::io::Error },
}

impl Error {
    /// Such an error must end the run: going on without the answer would make a replay differ from its recording.
    pub fn is_of_recording(&self) -> bool {
        matches!(self, Self::NotRecorded { .. } | Self::Recording { .. })
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Address { .. } => "give a base address such as https://host/v1, and the key in its own variable",
            Self::Offline { .. } => "leave out --offline, or give --replay a recording",
            Self::Unreachable { .. } => "check the service's address, the network, and HTTPS_PROXY and NO_PROXY",
            Self::Broken { .. } | Self::TimedOut { .. } | Self::Status { status: 429 | 500.., .. } => "try again later",
            Self::Status { status: 401..=403, .. } => "check the key, and what it gives access to",
            Self::TooLarge { .. } | Self::Redirect { .. } | Self::Json { .. } => "check the service's address",
            Self::NotRecorded { .. } => "replay with the inputs and settings of the recorded run, or --record again",
            Self::Recording { .. } => "--record needs a folder that you may write, and --replay one that it wrote",
            Self::Status { .. } => return None,
        };
        Some(hint.to_owned())
    }
}
