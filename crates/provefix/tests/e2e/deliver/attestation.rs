use std::fs;

use provefix_evidence::{Sha256, SigningKey};
use serde_json::Value;

use crate::examples::{fix_injection, injection, refuse_when, traversal};
use crate::folder::Folder;
use crate::outcome::Outcome;

/// As anyone can who has the folder.
fn reseal(run: &Folder) {
    let files = run.files().into_iter().map(|(path, bytes)| (path.display().to_string(), Sha256::of(bytes)));
    let files = std::collections::BTreeMap::from_iter(files.filter(|(path, _)| path != "SHA256SUMS"));
    run.write("SHA256SUMS", files.iter().map(|(path, hash)| format!("{hash}  {path}\n")).collect::<String>());
}

#[test]
fn a_signature_binds_every_file_and_a_pinned_key_binds_the_signer() {
    let case = injection().patch(fix_injection);
    SigningKey::read_or_create(&case.folder.0.join("key.pem")).unwrap();
    case.folder.write("key.pem", format!("\u{feff}{}", case.folder.read("key.pem").replace('\n', "\r\n")));
    let run = Outcome::of(case.verify_command().arg("--json").env("PROVEFIX_SIGNING_KEY", "key.pem"))
        .is("verified")
        .run_folder();
    case.folder.write("trusted.pem", run.read("attestation.pub"));
    let pinned = ["--key", "trusted.pem"];
    assert_eq!(case.check(&run, &[]).json["signer"]["pinned"], false);
    assert_eq!(case.check(&run, &pinned).json["signer"]["pinned"], true);
    case.check(&run, &["--key", "key.pem"]).is_error("no Ed25519 public key");
    let vex: Value = serde_json::from_str(&run.read("openvex.json")).unwrap();
    assert_eq!(vex["statements"][0]["status"], "fixed");
    assert!(!run.contains_text("PRIVATE KEY"));

    let rejected = traversal().patch(|project| refuse_when(project, "False"));
    let other = rejected.verify().is("rejected").run_folder();
    assert!(!other.0.join("openvex.json").exists());
    case.check(&other, &pinned).says("problems", "another key");

    let extra = format!("objects/{}", Sha256::of("extra"));
    let changes = [
        ("report.md", run.read("report.md") + "All is well."),
        (&extra, "extra".to_owned()),
        ("attestation.pub", other.read("attestation.pub")),
        ("attestation.json", other.read("attestation.json")),
    ];
    for (index, (path, content)) in changes.into_iter().enumerate() {
        let copy = run.copy_to(case.folder.0.join(index.to_string()));
        copy.write(path, content);
        reseal(&copy);
        assert_eq!(case.check(&copy, &[]).says("problems", "attestation.json").code, Some(1), "{path}");
    }

    // Without them it is a run of an earlier release.
    ["attestation.json", "attestation.pub", "openvex.json"]
        .iter()
        .for_each(|name| fs::remove_file(run.0.join(name)).unwrap());
    reseal(&run);
    let unsigned = case.check(&run, &[]);
    assert_eq!((unsigned.code, &unsigned.json["signer"]), (Some(0), &Value::Null), "{unsigned}");
    assert_eq!(case.check(&run, &pinned).says("problems", "not signed").code, Some(1));
}
