//! Where a project comes from, and where its fix goes: `-C URL` and `--pr`.

use std::path::{Path, PathBuf};

use clap::Args;
use provefix_engine::{Error, Imported};
use provefix_http::Client;

#[derive(Args)]
#[command(next_help_heading = "Pull request")]
pub struct Proposal {
    /// Open a draft pull request with the verified fix and its test; needs GITHUB_TOKEN
    #[arg(long, conflicts_with_all = ["from_commit", "keep_version", "reproduce_only", "estimate"])]
    pub pr: bool,
    /// The branch that is to take it [default: the one checked out or imported, else the repository's own]
    #[arg(long, value_name = "BRANCH", requires = "pr")]
    pub pr_base: Option<String>,
    /// Push to a public repository even though the flaw has no public advisory
    #[arg(long, requires = "pr")]
    pub disclose: bool,
}

/// Puts the imported folder in the place of an address or an archive. A folder stays as it is.
pub fn import(
    directory: &mut Option<PathBuf>,
    config: Option<&Path>,
    http: &Client,
    with_history: bool,
) -> Result<Option<Imported>, Error> {
    let Some(source) = directory.as_mut().filter(|own| provefix_engine::is_import(own)) else { return Ok(None) };
    let imported = provefix_engine::import(source, config, http, with_history)?;
    source.clone_from(&imported.directory);
    Ok(Some(imported))
}
