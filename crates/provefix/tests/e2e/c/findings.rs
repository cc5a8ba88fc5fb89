//! From a sanitizer's log or an analyser's alert to a verdict, a backport and a rerun.

use serde_json::json;

use super::*;
use crate::outcome::Outcome;

const INGESTED: [&str; 4] = ["--finding", "intake/finding.json", "--evidence", "intake/evidence.json"];

/// Ingests a report of this kind in this function, and leaves the input only in the evidence.
fn ingested(kind: &str, function: &str) -> Case {
    let case = plain_greeting().patch(fix_greeting);
    let log = format!(
        "==1==ERROR: AddressSanitizer: {kind} on address 0x7ffd00000030 at pc 0x1 bp 0x2 sp 0x3\n\
         WRITE of size 48 at 0x7ffd00000030 thread T0\n    #0 0x4f in {function} /ci/work/src/greeting.c:10:5\n\n\
         SUMMARY: AddressSanitizer: {kind}\n"
    );
    case.folder.write("asan.log", log);
    let arguments = ["ingest-sanitizer", "--log", "asan.log", "--reproducer", "crash", "--output", "intake"];
    assert_eq!(Outcome::of(&mut case.command(&arguments)).code, Some(0));
    std::fs::remove_file(case.folder.0.join("crash")).unwrap();
    case
}

fn verify_finding(case: &Case, arguments: &[&str]) -> Outcome {
    Outcome::of(case.job(&["verify", "--json", "--patch", "patch.diff"]).args(arguments))
}

#[test]
fn the_evidence_brings_its_reproducer_the_configuration_its_project_and_the_run_repeats() {
    let case = ingested("stack-buffer-overflow", "read_greeting");
    case.project.append("target.toml", "[project]\nroot = '.'\nlanguage = 'c'\n");
    let mut command = case.command(&["verify", "--json", "--config", "project/target.toml", "--patch", "patch.diff"]);
    let outcome = Outcome::of(command.args(INGESTED).args(["--artifacts", "runs"]));
    assert_eq!(
        outcome.is("verified").run_folder().read("evidence.input.json"),
        case.folder.read("intake/evidence.json")
    );
    let again = case.check(&outcome.run_folder(), &["--rerun"]);
    assert_eq!(again.code, Some(0), "{again}");
}

#[test]
fn a_reproducer_with_another_checksum_is_refused() {
    let case = ingested("stack-buffer-overflow", "read_greeting");
    let intake = Folder(case.folder.0.join("intake"));
    let copy = intake.files().into_keys().find(|path| path.extension().is_none_or(|own| own != "json")).unwrap();
    intake.write(copy, "H\x02hi");
    verify_finding(&case, &INGESTED).is_error("checksum");
    verify_finding(&case.input("H\x02ho"), &INGESTED).is_error("checksum");
}

#[test]
fn a_crash_of_another_kind_or_in_another_function_does_not_reproduce_the_finding() {
    for (kind, function) in [("heap-use-after-free", "read_greeting"), ("stack-buffer-overflow", "digest")] {
        verify_finding(&ingested(kind, function), &INGESTED).is("not-reproduced").says("reason", "not-reached");
    }
}

#[test]
fn remediate_cuts_the_fix_out_of_the_fixed_release() {
    let case = ingested("stack-buffer-overflow", "read_greeting").oracle(|release| {
        fix_greeting(release);
        release.write(".gitignore", "src/\n");
        release.replace(GREETING, "data[0] != 'H'", "(data[0] != 'H' && data[0] != 'h')");
        release.append("src/digest.c", "\nint version(void) { return 2; }\n");
    });
    let outcome = Outcome::of(case.job(&["remediate", "--json", "--output", "fix.patch"]).args(INGESTED));
    outcome.is("verified").says("notes", "src/digest.c");
    case.project.git(&["apply", "../fix.patch"]);
    assert!(case.project.files() == Folder(case.folder.0.join("patched")).files(), "{}", case.folder.read("fix.patch"));
}

#[test]
fn remediate_asks_the_configured_agent_and_leaves_its_build_out_of_the_patch() {
    let case = ingested("stack-buffer-overflow", "read_greeting");
    let script =
        r#"cp "$1" "$CASE/context.json"; cp "$CASE/patched/src/greeting.c" src; cc -c -I. -Iinclude src/digest.c"#;
    crate::agents::configure(&case, script, "[verification]\nfuzz_seconds = 1");
    let arguments = ["remediate", "--json", "--config", "agent.toml", "--output", "fix.patch"];
    Outcome::of(case.job(&arguments).args(INGESTED)).is("verified");
    assert_eq!(case.folder.read("fix.patch").matches("diff --git").count(), 1);
    let context: serde_json::Value = serde_json::from_str(&case.folder.read("context.json")).unwrap();
    assert_eq!(context["excerpts"][0]["function"], "read_greeting");
    assert!(context["evidence"]["report"].as_str().unwrap().contains("WRITE of size 48"));
    assert!(context["reproduction"].to_string().contains("stack-buffer-overflow"), "{context}");
}

#[test]
fn a_backport_takes_the_hunk_that_only_a_neighbour_of_the_reproducer_needs() {
    let fix = |project: &Folder| {
        before_the_copy("if (length >= 40) return -1;")(project);
        project.replace(
            GREETING,
            "data[1];\n",
            "data[1];\n    if (data[1] > LONGEST_NAME && data[1] < 40) return -1;\n",
        );
    };
    let case = plain_greeting().patch(fix).oracle(|release| {
        fix(release);
        release.replace(GREETING, "(int)digest(name, length)", "(int)(digest(name, length) & 0xffffff)");
    });
    case.fix_with(&["--output", "fix.patch"]).is("verified");
    case.project.git(&["apply", "../fix.patch"]);
    assert!(case.project.files() == Folder(case.folder.0.join("patched")).files(), "{}", case.folder.read("fix.patch"));
}

#[test]
fn the_analyser_that_made_the_finding_runs_again_and_a_new_alert_rejects() {
    for (tool, rule) in [("Cppcheck", "uninitvar"), ("clang", "core.uninitialized.UndefReturn")] {
        let case = plain_greeting().patch(before_the_copy("if (length > sizeof name) { int error; return error; }"));
        let place = json!({"artifactLocation": {"uri": GREETING}, "region": {"startLine": 10}});
        let result =
            json!({"ruleId": "overflow", "message": {"text": "overflow"}, "locations": [{"physicalLocation": place}]});
        let scan = json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": tool}}, "results": [result]}]});
        case.folder.write("scan.sarif", scan.to_string());
        verify_finding(&case, &["--finding", "scan.sarif"]).is_rejected_by("rescan", rule);
    }
}
