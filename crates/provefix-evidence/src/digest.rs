use crate::{Finding, GateResult, Inputs, Sha256};

/// One hash over what was judged and how it came out. A repeated run has the same one.
///
/// It hashes a list of names and values. An absent value adds nothing, so a new optional field keeps old digests.
pub fn digest(inputs: &Inputs, finding: &Finding, gates: &[GateResult]) -> Sha256 {
    let mut fields = vec![
        ("provefix-digest", Some("1".to_owned())),
        ("base-tree", Some(inputs.base_tree.to_string())),
        ("oracle-tree", inputs.oracle_tree.map(String::from)),
        ("patch", Some(inputs.patch.to_string())),
        ("tests", Some(inputs.tests.to_string())),
        ("configuration", Some(inputs.configuration.to_string())),
    ];
    fields.extend(inputs.toolchain.iter().map(|tool| ("toolchain", Some(tool.clone()))));
    fields.extend([
        ("cwe", finding.cwe.map(String::from)),
        ("location", finding.location.as_ref().map(|location| format!("{}:{}", location.path, location.line))),
        ("advisory", finding.advisory.clone()),
        ("summary", finding.summary.clone()),
        ("fingerprint", finding.fingerprint.clone()),
        ("reproducer", finding.reproducer.map(String::from)),
    ]);
    fields.extend(finding.affected.iter().map(|affected| ("affected", serde_json::to_string(affected).ok())));
    fields.extend(gates.iter().map(|gate| {
        let need = if gate.required { "required" } else { "optional" };
        ("gate", Some(format!("{} {} {need}", gate.name, gate.status)))
    }));
    Sha256::of_parts(fields.iter().filter_map(|(name, value)| Some([*name, value.as_deref()?])).flatten())
}
