//! What the commands print. It reads the same without colour.

use std::error::Error;
use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use console::{StyledObject, style};
use provefix_engine::{Diagnosis, Finished};
use provefix_evidence::{ChangeSet, Checked, GateResult, Hint, Report, Status, Verdict};
use serde_json::{Value, json};

const LINES_OF_AN_EXCERPT: usize = 8;
const LONGEST_NOTE: usize = 320;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub json: bool,
}

/// Text from a project or a patch may hold escape sequences, which must not reach a terminal.
pub fn plain(text: &str) -> String {
    let is_safe = |letter: char| !letter.is_control() || letter == '\n' || letter == '\t';
    text.replace("\r\n", "\n")
        .chars()
        .map(|letter| if is_safe(letter) { letter } else { char::REPLACEMENT_CHARACTER })
        .collect()
}

impl Terminal {
    pub fn print(self, value: impl FnOnce() -> Value, lines: impl FnOnce() -> Vec<String>) {
        let text = if self.json { format!("{:#}", value()) } else { lines().join("\n") };
        // A reader that has gone away, such as `head`, is no error of ours.
        let _ = writeln!(stdout(), "{text}");
    }

    pub fn aside(self, text: &str) {
        let _ = writeln!(stderr(), "note: {text}");
    }

    pub fn report(self, finished: &Finished, fix: Option<&ChangeSet>) {
        self.print(|| as_json(finished), || fix.map(diff).into_iter().chain(at_a_glance(finished)).collect());
    }

    pub fn check(self, checked: &Checked, again: Option<&Finished>, holds: Option<bool>) {
        let report = checked.stored.as_ref().map(|stored| &stored.report);
        let value = || {
            json!({
                "intact": checked.problems.is_empty(),
                "problems": checked.problems,
                "verdict": report.map(|report| report.verdict),
                "digest": report.map(|report| report.digest),
                "signer": checked.signer.as_ref().map(|key| json!({ "key": key.id(), "pinned": checked.is_pinned })),
                "holds": holds,
                "rerun": again.map(as_json),
            })
        };
        self.print(value, || {
            let mut lines: Vec<String> = checked
                .problems
                .iter()
                .map(|problem| format!("{}: {}", style("altered").red().bold(), plain(problem)))
                .collect();
            lines.extend(report.map(|report| {
                format!("{}: {}, digest {}", style("intact").green().bold(), report.verdict, report.digest)
            }));
            lines.extend(report.map(|_| match &checked.signer {
                Some(key) if checked.is_pinned => format!("signed by your key {}", key.id().short()),
                Some(key) => {
                    format!("signed by the folder's own key {}; only --key shows whose it is", key.id().short())
                }
                None => "not signed".to_owned(),
            }));
            if let Some((report, again)) = report.zip(again) {
                lines.extend([String::new()].into_iter().chain(at_a_glance(again)));
                lines.push(match holds {
                    Some(true) => format!("\n{}: the rerun has the same digest", style("holds").green().bold()),
                    _ => format!("\n{}: {}", style("does not hold").red().bold(), differences(report, &again.report)),
                });
            }
            lines
        });
    }

    pub fn doctor(self, diagnosis: &Diagnosis) {
        let Diagnosis { cache, runs, config, sandbox } = diagnosis;
        let value = || {
            json!({
                "ready": sandbox.as_ref().is_ok_and(|isolation| isolation.held()),
                "isolation": sandbox.as_ref().ok(),
                "error": sandbox.as_ref().err().map(causes),
                "hint": sandbox.as_ref().err().and_then(Hint::hint),
                "cache": cache.to_string_lossy(), "runs": runs.to_string_lossy(), "config": config.to_string_lossy(),
            })
        };
        self.print(value, || {
            let mut lines = Vec::from(
                [("cache", cache), ("runs", runs), ("config", config)]
                    .map(|(name, path)| format!("{name:8} {}", path.display())),
            );
            match sandbox {
                Ok(isolation) => {
                    lines.push(format!("sandbox  {}", isolation.executor));
                    let mark = |held: bool| if held { style("ok    ").green() } else { style("FAILED").red() };
                    lines.extend(isolation.checks.iter().map(|(check, held)| format!("  {} {check}", mark(*held))));
                }
                Err(error) => lines.push(format!("sandbox  not available\n{}", explanation(error))),
            }
            lines
        });
    }

    pub fn error(self, error: &impl Hint) -> ExitCode {
        let _ = writeln!(stderr(), "{}", explanation(error));
        if self.json {
            self.print(|| json!({ "error": causes(error), "hint": error.hint() }), Vec::new);
        }
        ExitCode::from(2)
    }
}

pub fn as_json(finished: &Finished) -> Value {
    let mut value = json!(finished.report);
    value["run_dir"] = finished.run_dir.to_string_lossy().into();
    value
}

fn causes(error: &impl Error) -> String {
    provefix_evidence::causes(error).join("\n  caused by: ")
}

fn explanation(error: &impl Hint) -> String {
    let hint =
        error.hint().map(|hint| format!("\n{}: {hint}", style("hint").for_stderr().cyan().bold())).unwrap_or_default();
    format!("{}: {}{hint}", style("error").for_stderr().red().bold(), plain(&causes(error)))
}

fn coloured(gate: &GateResult) -> StyledObject<String> {
    let text = style(format!("{:14}", gate.status.to_string()));
    match gate.status {
        Status::Passed => text.green(),
        Status::Failed => text.red(),
        Status::Undecided if !gate.claims.is_empty() => text.yellow(),
        _ => text.dim(),
    }
}

pub fn coloured_verdict(verdict: Verdict) -> StyledObject<String> {
    let text = style(verdict.to_string()).bold();
    match verdict {
        Verdict::Verified => text.green(),
        Verdict::Rejected => text.red(),
        _ => text.yellow(),
    }
}

pub fn diff(fix: &ChangeSet) -> String {
    plain(&String::from_utf8_lossy(&fix.to_patch()))
}

fn at_a_glance(finished: &Finished) -> Vec<String> {
    let (report, mut lines) = (&finished.report, Vec::new());
    for gate in &report.gates {
        lines.push(format!("{:11} {} {}", gate.name.to_string(), coloured(gate), plain(&gate.summary)));
        if let Some(claim) = gate.claims.first().filter(|_| matches!(gate.status, Status::Failed | Status::Undecided)) {
            let excerpt: Vec<&str> = claim.excerpt.iter().flat_map(|excerpt| excerpt.lines()).collect();
            let excerpt =
                excerpt[excerpt.len().saturating_sub(LINES_OF_AN_EXCERPT)..].iter().map(|line| format!("| {line}"));
            let place = claim.location.iter().map(|location| format!("--> {location}"));
            let settle = gate.settle.iter().map(|settle| format!("= {settle}"));
            lines.extend(place.chain(excerpt).chain(settle).map(|line| format!("{:12}{}", "", plain(&line))));
        }
    }
    lines.extend(
        report
            .notes
            .iter()
            .map(|note| format!("note: {}", console::truncate_str(&plain(note), LONGEST_NOTE, "… (see the report)"))),
    );
    lines.push(format!("\n{}: {}", coloured_verdict(report.verdict), plain(&report.headline)));
    lines.push(format!("{} trials in {:.1} s, digest {}", report.trials, report.seconds, report.digest.short()));
    lines.push(format!("report: {}", finished.run_dir.join("report.md").display()));
    lines
}

fn differences(stored: &Report, again: &Report) -> String {
    let changed = stored.gates.iter().zip(&again.gates).filter(|(old, new)| old.status != new.status);
    let mut found: Vec<String> =
        changed.map(|(old, new)| format!("{} was {} and is {}", old.name, old.status, new.status)).collect();
    let new_tools = again.inputs.toolchain.iter().filter(|tool| !stored.inputs.toolchain.contains(tool));
    found.extend(new_tools.map(|tool| format!("the toolchain now has {}", plain(tool))));
    if found.is_empty() { "the inputs differ".to_owned() } else { found.join("; ") }
}
