//! Where a project comes from, and where its fix goes: `-C URL`, `--pr` and `export-summary`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use provefix_engine::{Error, Imported};
use provefix_evidence::{Recipient, summary};
use provefix_http::Client;
use serde_json::json;

use crate::terminal::Terminal;

/// GitHub drops a larger one.
const LARGEST_SUMMARY: usize = 1 << 20;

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

#[derive(Args)]
pub struct Summary {
    /// A run folder; may be repeated. One under embargo is left out
    #[arg(long = "run", value_name = "RUN_DIR", num_args = 1.., required = true)]
    runs: Vec<PathBuf>,
    /// The Markdown file to write
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

pub fn export_summary(Summary { runs, output }: &Summary, terminal: Terminal) -> Result<ExitCode, Error> {
    let mut reports =
        runs.iter().map(|run| Ok(provefix_intake::intact_run(run)?.report)).collect::<Result<Vec<_>, Error>>()?;
    reports.retain(|report| report.finding.may_go_to(Recipient::PullRequest).is_ok());
    let without_notes: Vec<_> = reports.iter().map(|report| (report, &[][..])).collect();
    std::fs::write(output, summary(&without_notes, LARGEST_SUMMARY - 1) + "\n").map_err(Error::io(output))?;
    let line = format!("{} of {} runs in {}", reports.len(), runs.len(), output.display());
    terminal.print(|| json!({ "runs": reports.len(), "embargoed": runs.len() - reports.len() }), || vec![line]);
    Ok(ExitCode::SUCCESS)
}
