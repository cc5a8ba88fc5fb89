//! The flags for many alerts, and `fix --reproduce-only`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use provefix_engine::{Alerts, Error, Filter, Request, Sorted, Standing};
use provefix_evidence::{Cwe, Severity, relative_path};
use serde_json::{Value, json};

use crate::commands::exit_code;
use crate::progress::with_progress;
use crate::table::name;
use crate::terminal::{Terminal, plain};

#[derive(Args)]
#[command(next_help_heading = "Many alerts")]
pub struct AlertFlags {
    /// Only the findings of this weakness class; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only_cwe: Vec<Cwe>,
    /// Only the findings of this severity or above: low, medium, high or critical
    #[arg(long, value_name = "LEVEL")]
    min_severity: Option<Severity>,
    /// Only the findings in this file or folder; may be repeated
    #[arg(long, value_name = "PATH", value_parser = path)]
    only_path: Vec<String>,
    /// Not the findings in this file or folder; may be repeated
    #[arg(long, value_name = "PATH", value_parser = path)]
    exclude_path: Vec<String>,
    /// Sort the findings into shown, stopped, not reached and unsupported, and fix none; exits with 1 if one shows
    #[arg(long, conflicts_with_all = ["output", "apply", "at", "tests", "reproducer", "script", "from_commit", "keep_version"])]
    pub reproduce_only: bool,
    /// Write the findings to this file as SARIF, each with how it stands
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from_commit", "keep_version"])]
    sarif: Option<PathBuf>,
}

fn path(text: &str) -> Result<String, String> {
    relative_path(text.trim_end_matches('/')).map_err(|error| error.to_string())
}

impl AlertFlags {
    pub fn filter(&self) -> Filter {
        Filter {
            cwes: self.only_cwe.clone(),
            severity: self.min_severity,
            paths: self.only_path.clone(),
            excluded_paths: self.exclude_path.clone(),
        }
    }

    pub fn write_back(&self, sorted: &[Sorted]) -> Result<(), Error> {
        self.sarif.as_ref().map_or(Ok(()), |path| Sorted::write_sarif(sorted, path))
    }
}

fn counts(sorted: &[Sorted]) -> BTreeMap<Standing, usize> {
    let mut counts = BTreeMap::new();
    sorted.iter().for_each(|own| *counts.entry(own.status).or_default() += 1);
    counts
}

/// Adds what every batch's object has.
pub fn with_summary(mut value: Value, sorted: &[Sorted], alerts: &Alerts) -> Value {
    value["counts"] = json!(counts(sorted));
    value["left_out"] = json!(alerts.left_out);
    value["left_out"]["filtered"] = alerts.filtered.into();
    value
}

pub fn left_out(alerts: &Alerts) -> String {
    let filtered = (alerts.filtered > 0).then(|| format!(" ({} filtered out)", alerts.filtered));
    format!("{}{}", alerts.left_out, filtered.unwrap_or_default())
}

pub fn triage(request: &Request, alerts: &Alerts, flags: &AlertFlags, terminal: Terminal) -> Result<ExitCode, Error> {
    let sorted = with_progress(|observer| provefix_engine::triage(request, alerts.findings.clone(), observer))?;
    flags.write_back(&sorted)?;
    terminal.print(
        || with_summary(json!({ "results": sorted }), &sorted, alerts),
        || {
            // The gravest come last, where they stay in sight.
            let mut rows: Vec<&Sorted> = sorted.iter().collect();
            rows.sort_by_key(|own| std::cmp::Reverse(own.status));
            let row = |own: &Sorted| {
                plain(&format!("{:12} {}: {}", own.status.to_string(), name(&own.finding), own.headline))
            };
            let counts: String = counts(&sorted).iter().map(|(status, count)| format!(", {count} {status}")).collect();
            rows.into_iter()
                .map(row)
                .chain([format!("\n{} in all{counts}{}", sorted.len(), left_out(alerts))])
                .collect()
        },
    );
    let is_open = |own: &Sorted| matches!(own.status, Standing::Shown | Standing::Untried);
    Ok(exit_code(!sorted.iter().any(is_open) && alerts.left_out.failed_runs == 0))
}
