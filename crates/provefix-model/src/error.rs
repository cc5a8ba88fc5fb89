use std::path::{Path, PathBuf};

use provefix_evidence::Hint;

use crate::Role;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Evidence(#[from] provefix_evidence::Error),
    #[error(transparent)]
    Http(#[from] provefix_http::Error),
    #[error("models are asked for, but no endpoint is configured")]
    NoEndpoint,
    #[error("no model is named for the role `{0}`")]
    NoModel(Role),
    #[error("the endpoint's key is to come from `{0}`, which is not set")]
    NoKey(String),
    #[error("a budget cannot be kept without the prices of `{0}`")]
    NoPrices(String),
    #[error("the model endpoint answered {status}: {message}")]
    Refused { status: u16, message: String },
    #[error("the endpoint's answer has no `{0}`")]
    Malformed(&'static str),
    #[error("cannot use {}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Evidence(error) => return error.hint(),
            Self::Http(error) => return error.hint(),
            Self::NoEndpoint => "give --model-server or --model-url, or set one under [models] in your configuration",
            Self::NoModel(_) => "give --model, or set `model` under [models]",
            Self::NoKey(_) => "export the key in that variable, or name another with `key_variable` under [models]",
            Self::NoPrices(_) => "set `input_price` and `output_price` under [models], in dollars per million tokens",
            Self::Refused { status: 401 | 403, .. } => "check the key, which `key_variable` under [models] names",
            Self::Refused { status: 402, .. } => "check the account's balance",
            Self::Refused { status: 429 | 500.., .. } => "run the same command later: no reply is paid for twice",
            Self::Refused { .. } | Self::Malformed(_) => {
                "check `server`, the model's name and the address, which usually ends in /v1"
            }
            Self::Io { .. } => "check that the path exists and that you may use it",
        };
        Some(hint.to_owned())
    }
}
