//! The token of an agent's server: from the environment, or from a private file that its client finds too.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use provefix_evidence::Sha256;
use provefix_http::Secret;

use crate::Error;

pub const VARIABLE: &str = "PROVEFIX_AGENT_TOKEN";

pub fn read(file: &Path) -> Option<Secret> {
    let text = fs::read_to_string(file).ok()?;
    Some(Secret::new(text.trim_start_matches('\u{feff}'))).filter(|token| !token.expose().is_empty())
}

pub fn read_or_create(file: &Path) -> Result<Secret, Error> {
    let create = || -> io::Result<Secret> {
        let mut random = [0; 32];
        fs::File::open("/dev/urandom")?.read_exact(&mut random)?;
        let token = Sha256::of(random).to_string();
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        OpenOptions::new().write(true).create_new(true).mode(0o600).open(file)?.write_all(token.as_bytes())?;
        Ok(Secret::new(token))
    };
    read(file).map_or_else(|| create().map_err(Error::io(file)), Ok)
}
