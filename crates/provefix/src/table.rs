//! What `fix` prints: one report, or a table of several.

use console::{Alignment, pad_str};
use provefix_engine::{Batch, Finished};
use provefix_evidence::{Finding, Verdict};
use serde_json::{Value, json};

use crate::terminal::{Terminal, as_json, coloured_verdict, diff, plain};

impl Terminal {
    pub fn batch(self, batch: &Batch) {
        let leading = batch.leading();
        if batch.results.len() > 1 {
            return self.print(|| as_one_object(batch), || table(batch));
        }
        let is_proposed = matches!(leading.report.verdict, Verdict::Verified | Verdict::Plausible);
        self.report(leading, leading.candidate.as_ref().filter(|_| is_proposed).map(|candidate| &candidate.fix));
    }
}

fn as_one_object(batch: &Batch) -> Value {
    let row = |(finding, finished): &(Finding, Finished)| {
        let report = &finished.report;
        json!({
            "finding": finding, "verdict": report.verdict, "reason": report.reason, "headline": report.headline,
            "digest": report.digest, "run_dir": finished.run_dir.to_string_lossy(),
        })
    };
    let mut value = as_json(batch.leading());
    value["results"] = batch.results.iter().map(row).collect();
    value["untried"] = json!(batch.untried);
    value
}

fn name(finding: &Finding) -> String {
    let kind = finding.advisory.clone().or_else(|| finding.cwe.map(|cwe| cwe.to_string())).or(finding.rule.clone());
    let parts: Vec<String> = kind.into_iter().chain(finding.location.as_ref().map(ToString::to_string)).collect();
    plain(&parts.join(" "))
}

fn table(batch: &Batch) -> Vec<String> {
    let width = batch.results.iter().map(|(finding, _)| name(finding).chars().count()).max().unwrap_or_default();
    let mut lines = Vec::from_iter((!batch.fix.is_empty()).then(|| diff(&batch.fix)));
    for (finding, Finished { report, run_dir, .. }) in &batch.results {
        let verdict = coloured_verdict(report.verdict).to_string();
        let verdict = pad_str(&verdict, 14, Alignment::Left, None);
        lines.push(format!("{verdict}  {:width$}  {}", name(finding), run_dir.join("report.md").display()));
        lines.extend((report.verdict != Verdict::Verified).then(|| format!("{:16}{}", "", plain(&report.headline))));
    }
    lines.extend(batch.untried.iter().map(|finding| format!("{:14}  {}", "not tried", name(finding))));
    let count = |verdict| batch.results.iter().filter(|(_, finished)| finished.report.verdict == verdict).count();
    let (fixed, unshown) = (count(Verdict::Verified), count(Verdict::NotReproduced));
    let open = batch.results.len() + batch.untried.len() - fixed - unshown;
    lines.push(format!("\n{fixed} fixed, {open} left open, {unshown} not reproduced"));
    lines
}
