//! The flags that narrow a long suite and bound its time.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use provefix_engine::{Error, PatchSource, Request};
use provefix_evidence::Finding;
use provefix_project::Scope;
use serde_json::json;

use crate::progress::with_progress;
use crate::terminal::{Terminal, plain};

#[derive(Args)]
#[command(next_help_heading = "Long suites")]
pub struct ScopeFlags {
    /// Say what the suite would cost, and judge nothing
    #[arg(long)]
    pub estimate: bool,
    /// Of the suite, run only the tests that reach the change
    #[arg(long)]
    only_reaching: bool,
    /// Of the suite, run only this folder, file or test id; may be repeated
    #[arg(long, value_name = "TESTS")]
    select: Vec<String>,
    /// Stop after this time, such as 90s, 10m or 1h; what is unfinished then is not verified
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_budget: Option<Duration>,
}

impl ScopeFlags {
    pub fn scope(&self) -> Scope {
        Scope { select: self.select.clone(), only_reaching: self.only_reaching }
    }

    pub fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.time_budget?)
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let in_unit = |(unit, seconds): (char, f64)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds);
    let seconds = [('s', 1.0), ('m', 60.0), ('h', 3600.0)].into_iter().find_map(in_unit);
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|time| !time.is_zero());
    time.ok_or_else(|| "give a time with its unit, such as 90s, 10m or 1h".to_owned())
}

pub fn estimate(
    request: &Request,
    patches: Option<&PatchSource>,
    findings: &[Finding],
    terminal: Terminal,
) -> Result<ExitCode, Error> {
    let estimate = with_progress(|observer| provefix_engine::estimate(request, patches, findings, observer))?;
    terminal.print(|| json!({ "estimate": estimate }), || vec![plain(&estimate.to_string())]);
    Ok(ExitCode::SUCCESS)
}
