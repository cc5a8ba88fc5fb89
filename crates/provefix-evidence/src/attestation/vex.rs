//! OpenVEX 0.2.0.

use std::time::SystemTime;

use serde_json::{Value, json};

use crate::{Report, Verdict};

/// Only a verified fix has one, since a flaw that did not show may still be there.
pub fn document(report: &Report) -> Option<Value> {
    let (finding, inputs) = (&report.finding, &report.inputs);
    let unpublished = || {
        let flaw = finding.cwe.map_or_else(|| format!("finding {}", report.digest.short()), String::from);
        finding.location.as_ref().map_or(flaw.clone(), |location| format!("{flaw} at {location}"))
    };
    let aliases = std::collections::BTreeSet::from_iter(&finding.aliases);
    (report.verdict == Verdict::Verified).then(|| {
        json!({
            "@context": "https://openvex.dev/ns/v0.2.0",
            "@id": format!("urn:provefix:vex:{}:{}", report.digest, report.seed),
            "author": "provefix",
            "timestamp": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            "version": 1,
            "tooling": format!("provefix {}", report.provefix_version),
            "statements": [{
                "vulnerability": { "name": finding.advisory.clone().unwrap_or_else(unpublished), "aliases": aliases },
                // No package's name: no released version has this patch.
                "products": [{ "@id": format!("urn:provefix:tree:{}:patch:{}", inputs.base_tree, inputs.patch) }],
                "status": "fixed",
                "status_notes": format!("Verified by provefix, with digest {}.", report.digest),
            }],
        })
    })
}
