use std::path::PathBuf;

use provefix_evidence::Isolation;
use provefix_sandbox::{Executor, Native, Store};

use crate::Error;
use crate::home::Home;

pub struct Diagnosis {
    pub cache: PathBuf,
    pub runs: PathBuf,
    pub config: PathBuf,
    /// What a probe saw from inside the sandbox, or why none could start.
    pub sandbox: Result<Isolation, Error>,
}

pub fn doctor() -> Result<Diagnosis, Error> {
    let Home { cache, runs, config } = Home::find()?;
    let sandbox = Native::new(&Store::open(&cache)?, 1).probe().map_err(Error::from);
    Ok(Diagnosis { cache, runs, config, sandbox })
}
