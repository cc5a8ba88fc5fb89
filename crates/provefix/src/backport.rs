//! The forms of `fix` for old code: an upstream commit onto branches, and a fix for a pinned dependency.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use clap::Args;
use provefix_engine::{Backports, Error, Ported, Request, file_name};
use provefix_evidence::{Finding, Verdict};
use provefix_project::git::ONTO;
use serde_json::json;

use crate::commands::exit_code;
use crate::progress::with_progress;
use crate::rows::Row;
use crate::terminal::{Terminal, as_json};

#[derive(Args)]
#[command(next_help_heading = "Old code")]
pub struct OldCode {
    /// Upstream's commit, to be merged onto each branch; --output then names a folder, and --apply makes new branches
    #[arg(long, value_name = "SHA", requires = "onto", conflicts_with_all = ["at", "models_only", "upstream"])]
    pub from_commit: Option<String>,
    /// The branches, tags or commits to take it to
    #[arg(long, value_name = "REF", num_args = 1.., requires = "from_commit")]
    pub onto: Vec<String>,
    /// Patch the installed version of the advisory's package in place of an upgrade, and run this project's suite on it
    #[arg(long, conflicts_with_all = ["from_commit", "apply", "at"])]
    pub keep_version: bool,
}

pub fn onto_branches(
    request: &Request,
    findings: Vec<Finding>,
    backports: &Backports<'_>,
    output: Option<&Path>,
    terminal: Terminal,
) -> Result<ExitCode, Error> {
    let results = with_progress(|observer| provefix_engine::backport(request, findings, backports, observer))?;
    for (name, result) in backports.onto.iter().zip(&results) {
        if let (Some(folder), Ok(ported @ Ported::Judged { patch: Some(patch), .. })) = (output, result)
            && ported.is_settled()
        {
            let path = folder.join(file_name(name) + ".patch");
            fs::create_dir_all(folder).and_then(|()| fs::copy(patch, &path)).map_err(Error::io(&path))?;
        }
    }
    let settled = results.iter().all(|result| result.as_ref().is_ok_and(Ported::is_settled));
    terminal.rows(backports.onto, results.into_iter().map(|result| result.map(row)).collect(), ("settled", settled))
}

fn row(ported: Ported) -> Row {
    match ported {
        Ported::NotAffected(headline) => {
            Row { status: "not-affected".to_owned(), headline, lines: Vec::new(), fields: json!({}) }
        }
        Ported::Conflict { work_tree, files } => Row {
            status: "conflict".to_owned(),
            headline: format!("the commit does not merge in {}", files.join(", ")),
            lines: vec![
                format!("finish it in {}", work_tree.display()),
                format!("then, there: git commit --all --no-edit --cleanup=strip && provefix verify --base {ONTO}"),
            ],
            fields: json!({ "work_tree": work_tree.to_string_lossy(), "conflicts": files }),
        },
        Ported::Judged { finished, patch, branch } => {
            let (report, mut fields) = (&finished.report, as_json(&finished));
            let patch = patch.map(|path| path.display().to_string());
            (fields["patch"], fields["branch"]) = (json!(patch), json!(branch));
            let path = finished.run_dir.join("report.md");
            let mut lines = vec![format!("report: {} ({:.1} s)", path.display(), report.seconds)];
            lines.extend(patch.map(|path| format!("commit: {path}")));
            lines.extend(branch.map(|name| format!("branch: {name}")));
            Row { status: report.verdict.to_string(), headline: report.headline.clone(), lines, fields }
        }
    }
}

pub fn onto_pinned(
    request: &Request,
    findings: Vec<Finding>,
    output: Option<&Path>,
    terminal: Terminal,
) -> Result<ExitCode, Error> {
    let finished = with_progress(|observer| provefix_engine::fix_pinned(request, findings, observer))?;
    let is_verified = finished.report.verdict == Verdict::Verified;
    let fix = finished.candidate.as_ref().filter(|_| is_verified).map(|candidate| &candidate.fix);
    match (output, fix) {
        (Some(path), Some(fix)) => fs::write(path, fix.to_patch()).map_err(Error::io(path))?,
        (Some(_), None) => terminal.aside(crate::commands::NOTHING_WRITTEN),
        _ => {}
    }
    terminal.report(&finished, fix);
    Ok(exit_code(is_verified))
}
