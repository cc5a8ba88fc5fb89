use std::env;
use std::path::{self, PathBuf};

use provefix_evidence::SigningKey;

use crate::Error;

/// Where provefix keeps things: under `PROVEFIX_HOME`, or else in the XDG folders.
#[derive(Clone)]
pub struct Home {
    pub cache: PathBuf,
    pub runs: PathBuf,
    pub config: PathBuf,
}

impl Home {
    pub fn signing_key(&self) -> Result<SigningKey, Error> {
        Ok(match env::var_os("PROVEFIX_SIGNING_KEY").filter(|path| !path.is_empty()) {
            Some(path) => SigningKey::read(path.as_ref())?,
            None => SigningKey::read_or_create(&self.runs.with_file_name("signing-key.pem"))?,
        })
    }

    pub fn find() -> Result<Self, Error> {
        let variable = |name: &str| env::var_os(name).and_then(|value| path::absolute(value).ok());
        if let Some(home) = variable("PROVEFIX_HOME") {
            return Ok(Self { cache: home.join("cache"), runs: home.join("runs"), config: home.join("config.toml") });
        }
        let folder = |name: &str, default: &str| {
            let base = variable(name).or_else(|| Some(env::home_dir()?.join(default))).ok_or(Error::NoHome)?;
            Ok::<_, Error>(base.join("provefix"))
        };
        Ok(Self {
            cache: folder("XDG_CACHE_HOME", ".cache")?,
            runs: folder("XDG_STATE_HOME", ".local/state")?.join("runs"),
            config: folder("XDG_CONFIG_HOME", ".config")?.join("config.toml"),
        })
    }
}
