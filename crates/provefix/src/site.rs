//! `provefix site`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use crate::terminal::Terminal;

#[derive(Args)]
pub struct Site {
    /// A run folder, or a folder of them
    #[arg(value_name = "RUN_DIR", required = true)]
    runs: Vec<PathBuf>,
    /// A new or empty folder for the pages
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// What `provefix measure --json` printed, to be shown in the overview; may be repeated
    #[arg(long, value_name = "FILE")]
    results: Vec<PathBuf>,
}

pub fn run(Site { runs, output, results }: Site, terminal: Terminal) -> ExitCode {
    match provefix_pages::write_site(&runs, &results, &output) {
        Ok(runs) => {
            let index = output.join("index.html").display().to_string();
            terminal.print(|| json!({ "runs": runs, "index": index }), || vec![index.clone()]);
            ExitCode::SUCCESS
        }
        Err(error) => terminal.error(&error),
    }
}
