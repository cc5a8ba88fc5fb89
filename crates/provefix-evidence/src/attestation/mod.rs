//! An in-toto statement about a run folder, in a signed DSSE envelope, and OpenVEX for a verified fix.

mod envelope;
mod key;
mod vex;

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub use self::key::{PublicKey, SigningKey};
use crate::run::layout::{ATTESTATION, PUBLIC_KEY, REPORT, VEX};
use crate::{Report, Result, Sha256};

type Files = BTreeMap<String, Sha256>;

/// What a run gains by being attested. `files` is all that it holds so far.
pub(crate) fn documents(report: &Report, mut files: Files, key: &SigningKey) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut documents = vec![(PUBLIC_KEY, key.public().to_pem().into_bytes())];
    documents.extend(vex::document(report).map(|document| (VEX, format!("{document:#}\n").into_bytes())));
    files.extend(documents.iter().map(|(name, bytes)| ((*name).to_owned(), Sha256::of(bytes))));
    let envelope = envelope::seal(&serde_json::to_vec(&statement(report, &files))?, key);
    documents.push((ATTESTATION, format!("{envelope}\n").into_bytes()));
    Ok(documents)
}

/// The key that signed the run as it stands, or the problem. A run of an earlier release has neither.
pub(crate) fn signer(
    report: &Report,
    mut files: Files,
    read: impl Fn(&str) -> Vec<u8>,
) -> std::result::Result<Option<PublicKey>, String> {
    if [ATTESTATION, PUBLIC_KEY, VEX].iter().all(|name| !files.contains_key(*name)) {
        return Ok(None);
    }
    let key = PublicKey::from_pem(&read(PUBLIC_KEY)).ok_or(format!("{PUBLIC_KEY} is missing, or no Ed25519 key"))?;
    let signed =
        envelope::open(&read(ATTESTATION), &key).ok_or(format!("{ATTESTATION} is not signed by {PUBLIC_KEY}"))?;
    files.remove(ATTESTATION);
    let expected = statement(report, &files);
    if let Some((field, _)) = expected.as_object().into_iter().flatten().find(|(field, own)| signed[field] != **own) {
        return Err(format!(
            "{ATTESTATION} does not agree with the folder in its `{field}`: a file changed after signing"
        ));
    }
    let stated = files.contains_key(VEX).then(|| serde_json::from_slice::<Value>(&read(VEX)).unwrap_or_default());
    if stated.map(|own| own["statements"].clone()) != vex::document(report).map(|own| own["statements"].clone()) {
        return Err(format!("{VEX} does not agree with {REPORT}"));
    }
    Ok(Some(key))
}

/// `check` works it out again, so any change to its form needs a new predicate type.
fn statement(report: &Report, files: &Files) -> Value {
    // Verifiers limit the number of subjects, and a run can have thousands of logs.
    let (nested, documents): (Vec<_>, Vec<_>) = files.iter().partition(|(name, _)| name.contains('/'));
    let subjects = documents.iter().map(|(name, hash)| json!({ "name": name, "digest": { "sha256": hash } }));
    let gates =
        report.gates.iter().map(|gate| json!({ "name": gate.name, "status": gate.status, "required": gate.required }));
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": Value::from_iter(subjects),
        "predicateType": "urn:provefix:verification:v1",
        "predicate": {
            "verdict": report.verdict,
            "digest": report.digest,
            "baseTree": report.inputs.base_tree,
            "patch": report.inputs.patch,
            "tests": report.inputs.tests,
            "cwe": report.finding.cwe,
            "advisory": report.finding.advisory,
            "gates": Value::from_iter(gates),
            "isolationHeld": report.isolation.held(),
            "provefixVersion": report.provefix_version,
            "nestedFiles": Sha256::of_parts(nested.iter().flat_map(|(name, hash)| [name.as_bytes(), hash.as_ref()])),
        },
    })
}
