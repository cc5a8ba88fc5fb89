//! What `fix` and `verify` print: one report, or a table of several.

use std::path::PathBuf;

use console::{Alignment, pad_str};
use provefix_engine::{Alerts, Batch, Finished, PullRequest};
use provefix_evidence::{Finding, Verdict};
use serde_json::{Value, json};

use crate::alerts::{left_out, with_summary};
use crate::terminal::{Terminal, as_json, coloured_verdict, diff, plain};

impl Terminal {
    pub fn batch(self, batch: &Batch, alerts: &Alerts) {
        self.proposed(batch, alerts, None);
    }

    pub fn proposed(self, batch: &Batch, alerts: &Alerts, pull_request: Option<&PullRequest>) {
        self.findings(batch, alerts, pull_request);
        if let Some(own) = pull_request.filter(|_| !self.json) {
            let what = if own.created { "opened a draft" } else { "already proposed" };
            self.print(Value::default, || vec![format!("{what}: {}", plain(&own.html_url))]);
        }
    }

    fn findings(self, batch: &Batch, alerts: &Alerts, pull_request: Option<&PullRequest>) {
        let (leading, sorted) = (batch.leading(), batch.sorted());
        if sorted.len() == 1 && !self.json {
            let is_proposed = matches!(leading.report.verdict, Verdict::Verified | Verdict::Plausible);
            let fix = leading.candidate.as_ref().filter(|_| is_proposed).map(|candidate| &candidate.fix);
            return self.report(leading, fix);
        }
        let value = || {
            let mut value = as_json(leading);
            let rows = batch.results.iter().zip(&sorted).map(|((finding, finished), own)| {
                let mut row = row("finding", json!(finding), finished);
                row["status"] = json!(own.status);
                row
            });
            value["results"] = rows.collect();
            value["pull_request"] = json!(pull_request);
            value["untried"] = json!(batch.untried);
            value["combined"] =
                json!(batch.combined.as_ref().map(|own| row("finding", json!(own.report.finding), own)));
            with_summary(value, &sorted, alerts)
        };
        self.print(value, || fixes(batch, alerts));
    }

    /// `leading` is the result that stands for all.
    pub fn candidates(self, patches: &[PathBuf], results: &[Finished], leading: &Finished) {
        if results.len() == 1 {
            return self.report(leading, None);
        }
        let rows = || patches.iter().map(|path| path.display().to_string()).zip(results);
        let value = || {
            let mut value = as_json(leading);
            value["results"] = rows().map(|(path, own)| row("patch", path.into(), own)).collect();
            value
        };
        self.print(value, || table(rows().collect()));
    }
}

fn row(key: &str, subject: Value, Finished { report, run_dir, .. }: &Finished) -> Value {
    json!({
        key: subject, "verdict": report.verdict, "reason": report.reason, "headline": report.headline,
        "digest": report.digest, "run_dir": run_dir.to_string_lossy(),
    })
}

fn table(rows: Vec<(String, &Finished)>) -> Vec<String> {
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
    let mut lines = Vec::new();
    for (name, Finished { report, run_dir, .. }) in rows {
        let verdict = coloured_verdict(report.verdict).to_string();
        let verdict = pad_str(&verdict, 14, Alignment::Left, None);
        lines.push(format!("{verdict}  {:width$}  {}", plain(&name), run_dir.join("report.md").display()));
        lines.extend((report.verdict != Verdict::Verified).then(|| format!("{:16}{}", "", plain(&report.headline))));
    }
    lines
}

pub fn name(finding: &Finding) -> String {
    let kind = finding.advisory.clone().or_else(|| finding.cwe.map(|cwe| cwe.to_string())).or(finding.rule.clone());
    let parts: Vec<String> = kind.into_iter().chain(finding.location.as_ref().map(ToString::to_string)).collect();
    parts.join(" ")
}

fn fixes(batch: &Batch, alerts: &Alerts) -> Vec<String> {
    let mut lines = Vec::from_iter((!batch.fix.is_empty()).then(|| diff(&batch.fix)));
    let rows = batch.results.iter().map(|(finding, finished)| (name(finding), finished));
    lines.extend(table(
        rows.chain(batch.combined.iter().map(|own| ("the fixes as one patch".to_owned(), own))).collect(),
    ));
    lines.extend(batch.untried.iter().map(|finding| format!("{:14}  {}", "not tried", plain(&name(finding)))));
    let count = |verdict| batch.results.iter().filter(|(_, finished)| finished.report.verdict == verdict).count();
    let fixed = if batch.holds_together() { count(Verdict::Verified) } else { 0 };
    let unshown = count(Verdict::NotReproduced);
    let open = batch.results.len() + batch.untried.len() - fixed - unshown;
    lines.push(format!("\n{fixed} fixed, {open} left open, {unshown} not reproduced{}", left_out(alerts)));
    lines
}
