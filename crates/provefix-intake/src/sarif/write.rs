//! Findings as one run of SARIF 2.1.0.

use std::collections::BTreeMap;

use provefix_evidence::{Finding, Frame, Replacement, Severity};
use serde_json::{Value, json};

use super::uri;
use crate::identity::Fingerprint;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// A finding, and the patches that were verified for it.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub finding: Finding,
    /// How it stands after a batch, and why.
    pub status: Option<(String, String)>,
    /// Each with its description.
    pub fixes: Vec<(String, Vec<Replacement>)>,
}

pub fn write(entries: &[Entry]) -> Value {
    let mut rules = BTreeMap::new();
    for Entry { finding, .. } in entries {
        let known: &mut &Finding = rules.entry(rule_id(finding)).or_insert(finding);
        *known = if finding.severity > known.severity { finding } else { *known };
    }
    let rules: Vec<Value> = rules.iter().map(|(id, finding)| rule(id, finding)).collect();
    let driver = json!({ "name": "provefix", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let results: Vec<Value> = entries.iter().map(result).collect();
    json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "results": results }] })
}

/// One kind of crash can be several weaknesses, as a read or as a write, and each is a rule of its own.
fn rule_id(finding: &Finding) -> String {
    let weakness = finding.cwe.map(String::from);
    let crash = finding.crash.iter().chain(&weakness).cloned().reduce(|kind, cwe| format!("{kind}.{cwe}"));
    finding.rule.clone().or_else(|| finding.advisory.clone()).or(crash).unwrap_or_else(|| "finding".to_owned())
}

fn rule(id: &str, finding: &Finding) -> Value {
    let cwe = finding.cwe.map(|cwe| format!("external/cwe/cwe-{:03}", cwe.0));
    let tags: Vec<String> = std::iter::once("security".to_owned()).chain(cwe).collect();
    // The score only has to fall in the band that code scanning shows for the severity.
    let score = finding.severity.map(|severity| ["2.0", "5.5", "8.0", "9.5"][severity as usize]);
    let properties = present(json!({ "tags": tags, "security-severity": score }));
    json!({ "id": id, "shortDescription": { "text": id }, "properties": properties })
}

fn result(Entry { finding, status, fixes }: &Entry) -> Value {
    let level = match finding.severity {
        Some(Severity::Critical | Severity::High) => "error",
        Some(Severity::Medium) | None => "warning",
        Some(Severity::Low) => "note",
    };
    let place = finding.location.as_ref().map(|place| (&place.path, place.line));
    let changed = fixes.iter().find_map(|(_, replacements)| replacements.first());
    let place = place.or(changed.map(|replacement| (&replacement.path, replacement.first_line)));
    let frames: Vec<Value> = finding.stack.iter().map(frame).collect();
    let fixes: Vec<Value> = fixes.iter().map(|(description, replacements)| fix(description, replacements)).collect();
    let fingerprint = finding.fingerprint.clone().unwrap_or_else(|| Fingerprint::of(finding).to_string());
    let own = Finding { location: None, summary: None, stack: Vec::new(), ..finding.clone() };
    let summary = finding.summary.clone().unwrap_or_else(|| rule_id(finding));
    // Viewers show the message, and few show properties.
    let label = status.as_ref().map(|(status, _)| format!(" (provefix: {status})")).unwrap_or_default();
    let triage = status.as_ref().map(|(status, reason)| json!({ "status": status, "reason": reason }));
    present(json!({
        "ruleId": rule_id(finding),
        "level": level,
        "message": { "text": summary + &label },
        "locations": place.map(|(path, line)| [json!({ "physicalLocation": physical(path, Some(line)) })]),
        "stacks": (!frames.is_empty()).then(|| [json!({ "frames": frames })]),
        "fixes": (!fixes.is_empty()).then_some(fixes),
        "partialFingerprints": { "provefix/v1": fingerprint },
        "properties": present(json!({ "provefix": present(json!(own)), "triage": triage })),
    }))
}

fn frame(frame: &Frame) -> Value {
    let location = present(json!({
        "physicalLocation": frame.path.as_ref().map(|path| physical(path, frame.line)),
        "logicalLocations": frame.function.as_ref().map(|name| [json!({ "fullyQualifiedName": name })]),
    }));
    present(json!({ "location": location, "module": frame.module }))
}

fn physical(path: &str, line: Option<u32>) -> Value {
    let region = line.filter(|line| *line > 0).map(|line| json!({ "startLine": line }));
    present(json!({ "artifactLocation": artifact(path), "region": region }))
}

fn artifact(path: &str) -> Value {
    json!({ "uri": uri::encode(path.trim_start_matches('/')), "uriBaseId": "%SRCROOT%" })
}

fn fix(description: &str, replacements: &[Replacement]) -> Value {
    let changes = replacements.chunk_by(|left, right| left.path == right.path).map(|in_file| {
        let replacements: Vec<Value> = in_file.iter().map(replacement).collect();
        json!({ "artifactLocation": artifact(&in_file[0].path), "replacements": replacements })
    });
    json!({ "description": { "text": description }, "artifactChanges": changes.collect::<Vec<_>>() })
}

fn replacement(Replacement { first_line, removed, added, .. }: &Replacement) -> Value {
    // Without an end column a region stops at the end of its line, which is where such a file ends.
    let ends_with_line = removed.is_empty() || removed.ends_with('\n');
    let region = present(json!({
        "startLine": first_line,
        "startColumn": 1,
        "endLine": *first_line as usize + removed.matches('\n').count(),
        "endColumn": ends_with_line.then_some(1),
    }));
    // A byte-order mark stands before the first column, so it is never removed.
    let has_mark = *first_line == 1 && removed.starts_with('\u{feff}');
    let added = added.strip_prefix('\u{feff}').filter(|_| has_mark).unwrap_or(added);
    json!({ "deletedRegion": region, "insertedContent": { "text": added } })
}

/// SARIF has no nulls.
fn present(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| !field.is_null());
    }
    value
}
