//! The five verdicts, as people and programs get them.

use crate::examples::*;
use crate::outcome::Outcome;

#[test]
fn json_has_the_fields_of_the_contract_and_progress_goes_to_standard_error() {
    let case = injection().patch(fix_injection);
    let outcome = case.verify();
    outcome.is("verified");
    let gates = outcome.json["gates"].as_array().unwrap();
    let names: Vec<_> = gates.iter().map(|gate| gate["name"].as_str().unwrap()).collect();
    assert!(names.starts_with(&["policy", "build", "reproducer", "tests"]), "{names:?}");
    assert_eq!(outcome.gate("oracle")["status"], "not-applicable");
    assert!(outcome.json["trials"].as_u64().unwrap() > 4);
    let digest = outcome.json["digest"].as_str().unwrap();
    assert!(digest.len() == 64 && digest.chars().all(|digit| digit.is_ascii_hexdigit()), "{digest}");
    assert!(outcome.run_folder().0.join("report.md").is_file());
    assert!(outcome.stderr.contains("checking reproducer"), "{}", outcome.stderr);
}

#[test]
fn the_terminal_shows_each_gate_the_counter_example_and_the_verdict() {
    let case = traversal().patch(|project| refuse_when(project, r#""/" in name"#));
    let outcome = Outcome::of(&mut case.verify_command());
    assert_eq!(outcome.code, Some(1), "{outcome}");
    let lines: Vec<_> = outcome.stdout.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    for start in ["policy passed", "build passed", "reproducer passed", "tests failed", "rejected: ", "report: "] {
        assert!(lines.iter().any(|line| line.starts_with(start)), "no line starts with {start:?}\n{outcome}");
    }
    let shows_the_failure = |line: &String| line.starts_with('|') && line.contains("PermissionError");
    assert!(lines.iter().any(shows_the_failure), "{outcome}");
    assert!(!outcome.stdout.contains('\u{1b}'), "a pipe gets no colour");
}

#[test]
fn a_gap_that_upstream_shares_is_plausible_and_is_the_headline() {
    let outcome = traversal().patch(refuse_parent_folders).oracle(refuse_parent_folders).verify();
    outcome.is("plausible").says("headline", "upstream's fix has the same gap").has("catalog", "undecided", "\"/");
    assert!(outcome.gate("catalog")["settle"].is_string(), "{outcome}");
}

#[test]
fn a_flaw_that_the_base_does_not_have_is_not_reproduced() {
    let case = traversal().base(fix_traversal).patch(refuse_parent_folders);
    case.verify().is("not-reproduced").says("reason", "probes-stopped");
}

#[test]
fn a_patch_without_any_test_is_not_reproduced() {
    let case = traversal().patch(fix_traversal);
    let arguments = ["verify", "--json", "-C", "project", "--patch", "patch.diff", "--artifacts", "runs"];
    Outcome::of(&mut case.command(&arguments)).is("not-reproduced").has(
        "reproducer",
        "undecided",
        "no regression test",
    );
}

#[test]
fn fix_without_a_fixed_release_or_a_rule_has_no_patch() {
    crash().fix_with(&[]).is("no-patch").says("headline", "no fixed release").says("headline", "no sinks for CWE-125");
}

#[test]
fn a_rules_fix_is_proven_by_the_users_test_and_the_catalogs() {
    let case = traversal();
    let outcome = case.fix_with(&[]);
    let tests = outcome.is("verified").run_folder().read("tests.patch");
    assert!(tests.contains("test_flaw.py") && tests.contains("test_read_path_traversal.py"), "{tests}");
}

#[test]
fn doctor_says_that_this_machine_is_ready() {
    let outcome = Outcome::of(&mut traversal().command(&["doctor", "--json"]));
    assert_eq!((outcome.code, outcome.json["ready"].as_bool()), (Some(0), Some(true)), "{outcome}");
}

#[test]
fn several_patches_each_get_their_verdict_and_the_same_change_is_judged_once() {
    let case = traversal().patch(refuse_parent_folders);
    case.folder.write("wrong.diff", case.folder.read("patch.diff"));
    let case = case.patch(fix_traversal);
    let outcome = case.verify_with(&["--patch", "wrong.diff", "--patch", "./patch.diff"]);
    let results = outcome.is("rejected").json["results"].as_array().unwrap();
    let verdicts: Vec<_> = results.iter().map(|row| row["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["verified", "rejected", "verified"]);
    assert_eq!(results[0]["run_dir"], results[2]["run_dir"]);
    case.folder.write("broken.diff", "--- a/none\n+++ b/none\n@@ -1 +1 @@\n-a\n+b\n");
    case.verify_with(&["--patch", "broken.diff"]).is_error("cannot judge broken.diff");
}
