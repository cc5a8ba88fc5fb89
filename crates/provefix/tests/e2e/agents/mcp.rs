use std::fs::File;
use std::process::Command;

use super::*;
use crate::examples::*;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/agents");

fn with_input(case: &Case, command: &mut Command, input: String) -> Outcome {
    case.folder.write("input", input);
    Outcome::of(command.current_dir(&case.folder.0).stdin(File::open(case.folder.0.join("input")).unwrap()))
}

#[test]
fn the_official_client_goes_from_context_to_a_verified_patch() {
    let case = traversal().patch(refuse_parent_folders);
    let partial = case.folder.read("patch.diff");
    let case = case.patch(fix_traversal);
    case.project.write("private/finding.json", r#"{"cwe": "CWE-22", "embargo": true}"#);
    let test = |content: &str| json!([{ "path": "tests/test_flaw.py", "content": content }]);
    let (tests, before) = (test(&case.folder.read("test_flaw.py")), case.project.files());
    let calls = json!([
        ["get_context", { "cwe": "CWE-22" }],
        ["try_reproducer", { "cwe": "CWE-22", "tests": test("import missing\n\ndef test_it(): pass\n") }],
        ["try_reproducer", { "cwe": "CWE-22", "tests": tests }],
        ["verify_patch", { "cwe": "CWE-22", "tests": tests, "patch": partial }],
        ["verify_patch", { "cwe": "CWE-22", "tests": tests, "patch": case.folder.read("patch.diff") }],
        ["verify_patch", { "patch": partial, "allow": ["test-edits"] }],
        ["try_reproducer", { "tests": [{ "path": "../test_it.py", "content": "" }] }],
        ["get_context", { "finding": "private/finding.json" }],
    ]);
    let server = case.command(&["mcp", "-C", "project", "--artifacts", "runs"]);
    let mut client = Command::new(crate::python::with_requirements("mcp-client", HERE));
    client.arg(format!("{HERE}/mcp_client.py")).arg(server.get_program()).args(server.get_args());
    client.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let outcome = with_input(&case, &mut client, calls.to_string());

    assert_eq!(outcome.json["tools"], json!(["get_context", "try_reproducer", "verify_patch"]), "{outcome}");
    let answer = |index: usize| &outcome.json["answers"][index]["structuredContent"];
    assert_eq!(answer(0)["suspects"][0]["path"], STORE, "{outcome}");
    assert_eq!((&answer(1)["reason"], &answer(2)["reproduced"]), (&json!("not-reached"), &json!(true)), "{outcome}");
    assert_eq!((&answer(3)["verdict"], &answer(4)["verdict"]), (&json!("rejected"), &json!("verified")), "{outcome}");
    assert_eq!(answer(3)["counter_evidence"][0]["gate"], "catalog", "{outcome}");
    for (index, cause) in [(5, "takes no `allow`"), (6, "could leave the tree"), (7, "under embargo")] {
        let result = &outcome.json["answers"][index];
        assert!(result["isError"] == true && result["content"].to_string().contains(cause), "{result}");
    }
    outcome.says("progress", "checking variants");
    assert!(case.project.files() == before);
}

#[test]
fn bad_lines_are_answered_and_edits_on_disk_are_judged_against_head() {
    let case = traversal();
    case.project.commit();
    fix_traversal(&case.project);
    let call = |id, name, arguments| json!({ "id": id, "method": "tools/call", "params": { "name": name, "arguments": arguments } });
    let lines = [
        "\u{feff}{\"id\": 1, \"method\": \"ping\"}\r\n\r\nnot json\n[]\n{\"method\": \"notifications/initialized\"}"
            .to_owned(),
        call(2, "unknown", json!({})).to_string(),
        call(3, "try_reproducer", json!({ "base": "HEAD" })).to_string(),
        call(4, "verify_patch", json!({ "cwe": "CWE-22" })).to_string(),
        call(5, "verify_patch", json!({ "tests": [{ "path": "tests/test_flaw.py", "content": "" }] })).to_string(),
    ];
    let outcome = with_input(&case, &mut case.job(&["mcp"]), lines.join("\n"));
    let replies: Vec<Value> = outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let codes = Vec::from_iter(replies.iter().map(|reply| reply["error"]["code"].as_i64()));
    assert_eq!(codes, [None, Some(-32700), Some(-32600), Some(-32602), None, None, None], "{outcome}");
    assert_eq!(replies[4]["result"]["structuredContent"]["reproduced"], true, "{outcome}");
    assert!(replies[6]["result"]["content"].to_string().contains("two different tests"), "{outcome}");
    assert_eq!(replies[5]["result"]["structuredContent"]["verdict"], "verified", "{outcome}");
}
