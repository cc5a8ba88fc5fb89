//! The run folder, the digest and `check`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::examples::*;

const DOCUMENTS: [&str; 8] = [
    "finding.final.json",
    "verification-report.json",
    "config.json",
    "context.json",
    "evidence.input.json",
    "finding.input.json",
    "patch-proposal.json",
    "patch-stats.json",
];

#[test]
fn a_private_run_folder_holds_the_report_the_patch_the_test_and_the_logs() {
    let case = injection().patch(fix_injection);
    let outcome = case.verify();
    let run = outcome.is("verified").run_folder();
    assert_eq!(fs::metadata(&run.0).unwrap().permissions().mode() & 0o077, 0);

    let [finding, report, ..] = DOCUMENTS.map(|name| serde_json::from_str::<Value>(&run.read(name)).unwrap());
    assert_eq!((&report["format_version"], &report["digest"]), (&1.into(), &outcome.json["digest"]));
    assert_eq!((&finding["cwe"], &finding["state"]), (&"CWE-89".into(), &"verified".into()));
    assert_eq!(run.read("tests/tests/test_flaw.py"), case.folder.read("test_flaw.py"));
    assert!(run.read("candidate.patch").contains("WHERE name = ?"));
    assert!(run.read("ledger.jsonl").lines().count() as u64 > outcome.json["trials"].as_u64().unwrap());

    let claims = report["gates"].as_array().unwrap().iter().flat_map(|gate| gate["claims"].as_array().unwrap());
    let sources = claims.flat_map(|claim| claim["sources"].as_array().unwrap());
    let logs: Vec<_> = sources.filter_map(|source| source["object"].as_str()).collect();
    assert!(!logs.is_empty() && logs.iter().all(|hash| run.0.join("objects").join(hash).is_file()), "{logs:?}");

    let markdown = run.read("report.md").to_lowercase();
    for part in ["verified", "where name = ?", "reproducer", "mutation", "not checked"] {
        assert!(markdown.contains(part), "{part:?} is not in\n{markdown}");
    }
}

#[test]
fn the_digest_repeats_in_another_folder_and_changes_with_the_test() {
    let digest = |comment: &str| {
        injection().more_tests(comment).patch(fix_injection).verify().is("verified").json["digest"].clone()
    };
    let first = digest("");
    assert_eq!(digest(""), first);
    assert_ne!(digest("# A comment.\n"), first);
}

#[test]
fn check_sees_an_altered_byte_in_any_file() {
    let case = traversal().patch(|project| refuse_when(project, "False"));
    let run = case.verify().is("rejected").run_folder();
    for (path, bytes) in run.files().into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        let mut altered = bytes.clone();
        altered[bytes.len() / 2] ^= 1;
        let copy = run.copy_to(case.folder.0.join("copy"));
        copy.write(&path, altered);
        let outcome = case.check(&copy, &[]);
        assert_eq!((outcome.code, outcome.json["intact"].as_bool()), (Some(1), Some(false)), "{path:?}\n{outcome}");
        if path != *"SHA256SUMS" {
            outcome.says("problems", path.to_str().unwrap());
        }
    }
    let outcome = case.check(&run, &[]);
    assert_eq!((outcome.code, outcome.json["intact"].as_bool()), (Some(0), Some(true)), "{outcome}");
}

#[test]
fn a_rerun_executes_again_and_holds_though_the_project_has_moved_on() {
    let case = injection().oracle(fix_injection);
    let first = case.fix_with(&["--apply"]);
    let outcome = case.check(&first.is("verified").run_folder(), &["--rerun", "--artifacts", "reruns"]);
    assert_eq!((outcome.code, outcome.json["holds"].as_bool()), (Some(0), Some(true)), "{outcome}");
    let rerun = &outcome.json["rerun"];
    assert_eq!(rerun["digest"], first.json["digest"]);
    assert_ne!(rerun["run_dir"], first.json["run_dir"]);
    assert!(rerun["trials"].as_u64().unwrap() > 4);
}
