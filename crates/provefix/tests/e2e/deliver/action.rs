//! `action/run`, with the variables and files that a runner gives it.

use std::collections::BTreeMap;
use std::process::Command;

use provefix_github::double::Settings;
use serde_json::json;

use super::Hosted;
use crate::case::Case;
use crate::examples::{BOOK, fix_traversal, injection, refuse_parent_folders, traversal};
use crate::folder::{Folder, testdata};
use crate::outcome::Outcome;

fn step(case: &Case, name: &str) -> Command {
    let (mut step, provefix) = (Command::new(testdata("../action/run").0), case.command(&[]));
    for (name, value) in provefix.get_envs() {
        let _ = if let Some(value) = value { step.env(name, value) } else { step.env_remove(name) };
    }
    for (name, file) in [("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")] {
        case.folder.write(file, "");
        step.env(name, case.folder.0.join(file));
    }
    step.env("PROVEFIX", provefix.get_program()).env("RUNNER_TEMP", &case.folder.0).env_remove("RUNNER_ENVIRONMENT");
    step.arg(name).current_dir(&case.project.0);
    step
}

fn output(case: &Case, name: &str) -> String {
    case.folder.read("output").lines().find_map(|line| line.strip_prefix(&format!("{name}="))).unwrap().to_owned()
}

fn pull_request(change: fn(&Folder)) -> Case {
    let case = traversal().base(Folder::commit);
    case.project.git(&["switch", "--create", "change"]);
    case.project.write("tests/test_flaw.py", case.folder.read("test_flaw.py"));
    case.base(change).base(Folder::commit)
}

const VERIFY: [(&str, &str); 3] =
    [("INPUT_BASE", "main"), ("INPUT_CWE", "CWE-22"), ("INPUT_ARGUMENTS", " --offline\r\n\n")];

#[test]
fn a_wrong_pull_request_fails_the_step_and_the_summary_says_why() {
    let case = pull_request(refuse_parent_folders);
    let outcome = Outcome::of(step(&case, "job").envs(VERIFY));
    assert_eq!((outcome.code, output(&case, "verdict").as_str()), (Some(1), "rejected"), "{outcome}");
    assert!(
        case.folder.read("summary").starts_with("## Verdict: rejected")
            && case.folder.read("summary").contains("**failed**")
    );
    assert!(case.folder.read(&output(&case, "sarif")).contains("2.1.0"));

    let outcome = Outcome::of(step(&case, "job").envs(VERIFY).env("INPUT_BASE", "$(touch marker)\n::warning::forged"));
    let lines: Vec<&str> = outcome.stdout.lines().collect();
    let pause = lines[0].strip_prefix("::stop-commands::").unwrap();
    assert_eq!(
        (outcome.code, lines[lines.len() - 1], outcome.stderr.as_str()),
        (Some(2), &*format!("::{pause}::"), "")
    );
    assert!(outcome.stdout.contains("forged") && !case.project.0.join("marker").exists());
    assert_eq!(Outcome::of(&mut step(&case, "job")).code, Some(2));
}

#[test]
fn a_sarif_file_ends_in_a_patch_a_summary_sarif_and_a_pull_request() {
    let hosted = Hosted::new(injection(), Settings::default());
    let case = &hosted.case;
    case.project.git(&["remote", "add", "origin", &hosted.address]);
    let line = 1 + case.project.read(BOOK).lines().position(|line| line.contains("WHERE name =")).unwrap();
    let place = json!({ "physicalLocation": { "artifactLocation": { "uri": BOOK }, "region": { "startLine": line } } });
    let tool = json!({ "driver": { "name": "scanner", "rules": [{ "id": "sql", "properties": { "tags": ["external/cwe/cwe-89"] } }] } });
    let results =
        json!([{ "ruleId": "sql", "message": { "text": "A query is built from text" }, "locations": [place] }]);
    case.folder
        .write("scan.sarif", json!({ "version": "2.1.0", "runs": [{ "tool": tool, "results": results }] }).to_string());
    let inputs = [("INPUT_FINDINGS", "../scan.sarif"), ("INPUT_PULL_REQUEST", "true")];
    let outcome = Outcome::of(step(case, "job").envs(inputs).envs(hosted.environment()));
    assert_eq!((outcome.code, output(case, "verdict").as_str()), (Some(0), "verified"), "{outcome}");
    assert_eq!(hosted.github.pulls()[0]["html_url"], output(case, "pull-request"));
    assert!(case.folder.read(&output(case, "sarif")).contains("\"fixed\""));
    assert!(case.folder.read("summary").starts_with("## Verdict: verified"));
    case.project.git(&["apply", &output(case, "patch")]);
}

#[test]
#[ignore = "installs into an empty cache; scripts/test-deliver runs it"]
fn a_second_job_uses_the_saved_checkpoints_and_installs_nothing() {
    let case = pull_request(fix_traversal);
    let run = |name: &str| {
        let outcome = Outcome::of(step(&case, name).envs(VERIFY).env_remove("PROVEFIX_HOME"));
        assert_eq!(outcome.code, Some(0), "{name}: {outcome}");
    };
    let home = case.folder.0.join("provefix/home");
    let layers = || -> BTreeMap<_, _> {
        let entries = home.join("cache/sandbox-1/layers").read_dir().unwrap().map(Result::unwrap);
        entries.map(|layer| (layer.file_name(), layer.metadata().unwrap().modified().unwrap())).collect()
    };
    run("keys");
    assert_eq!(output(&case, "binary").len(), 32);
    ["prepare", "job", "save"].into_iter().for_each(run);
    let saved = layers();
    std::fs::rename(&home, case.folder.0.join("gone")).unwrap();
    ["prepare", "job"].into_iter().for_each(run);
    assert!(!saved.is_empty() && layers() == saved);
}
