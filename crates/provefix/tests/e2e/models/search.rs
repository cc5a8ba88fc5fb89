use super::*;

fn without_test() -> Case {
    Case::copy_of(&testdata("filebox"), "CWE-22")
}

fn new_test(source: &str) -> Option<String> {
    Some(block("tests/test_written.py", "", source))
}

#[test]
fn a_first_round_patch_is_verified_and_replays_in_another_folder_without_an_endpoint() {
    let endpoint = scripted(|asked, text| match asked {
        Asked::Test => new_test(&traversal_test()),
        Asked::Patch if !text.contains("tests/conftest.py, from line 1") => Some("READ tests/conftest.py".to_owned()),
        Asked::Patch => refusing(LEAVES_ROOT),
        _ => None,
    });
    let case = without_test();
    let recording = Folder(case.folder.0.join("recording"));
    let first = fix(&case, &endpoint, &["--record", "recording"]);
    first.is("verified").has("audit", "passed", "90 of 100").says("notes", "`scripted` wrote the patch");
    assert_eq!(attempts(&first), ["model verified"]);
    assert!(requests(&endpoint, Asked::Test).iter().all(|own| !own.text().contains("PermissionError")));
    assert!(!recording.contains_text(KEY) && !first.run_folder().contains_text(KEY));

    // A plan, three tests, and three patches of two turns at 84 millionths each, and an audit at 390.
    assert_eq!(first.json["usage"]["microdollars"], 10 * 84 + 390);
    let ledger = lines_of(&first.run_folder(), "ledger.jsonl");
    let audit = &ledger.iter().find(|entry| entry["event"]["role"] == "audit").unwrap()["event"];
    assert!(audit["id"] == "scripted-Audit" && audit["input_tokens"] == 1000 && audit["model"] == "scripted");

    let words =
        ["fix", "CWE-22", "--json", "--models-only", "--model-server", "nebius", "--model-url", &endpoint.url()];
    let again = Outcome::of(without_test().job(&words).arg("--replay").arg(&recording.0).env_remove("NEBIUS_API_KEY"));
    assert_eq!(again.is("verified").json["digest"], first.json["digest"]);
    assert_eq!(endpoint.seen().len(), 11);
}

#[test]
fn a_test_that_proves_nothing_gives_way_to_the_catalog() {
    let endpoint = scripted(|asked, text| match asked {
        Asked::Test if text.contains("plainest") => new_test("def test_never():\n    assert 1 == 2\n"),
        Asked::Test => new_test("from filebox import safe_read\n"),
        Asked::Patch => refusing(LEAVES_ROOT),
        _ => None,
    });
    let case = without_test();
    let outcome = fix(&case, &endpoint, &[]);
    outcome.is("verified").says("notes", "checked with the catalog's");
    assert!(!outcome.run_folder().read("tests.patch").contains("test_written"));
}

#[test]
fn the_test_of_one_branch_vetoes_the_patch_of_another() {
    let endpoint = scripted(|asked, text| match asked {
        Asked::Test if text.contains("plainest") => new_test(&traversal_test()),
        Asked::Test => {
            let source = traversal_test().replace("\"../secret.txt\"", "str(tmp_path / 'secret.txt')");
            Some(block("tests/test_second.py", "", &source.replace("outside_the_root", "by_full_path")))
        }
        Asked::Patch if text.contains("First way") => refusing(ONLY_PARENTS),
        Asked::Patch => refusing(LEAVES_ROOT),
        _ => None,
    });
    // A class that the catalog does not have, so that only the pool stands in the way.
    let outcome = run(&without_test(), &endpoint, &["fix", "CWE-20"]);
    outcome.is("verified").says("attempts", "test_a_file_by_full_path_is_not_read");
    assert_eq!(attempts(&outcome), ["model rejected", "model verified"]);
}

#[test]
fn a_model_writes_the_adapter_that_was_not_found() {
    let case = Case::empty("CWE-22").base(|project| {
        let source = "import os\n\n\ndef show(request):\n    root, name = request.unseal()\n    path = os.path.join(root, name)\n    \
                      with open(path) as file:\n        return file.read()\n";
        project.write("pages.py", source);
    });
    let endpoint = scripted(|asked, _| {
        let adapter = "import types\n\nimport pages\n\n\ndef send(value, folder):\n    \
                       return pages.show(types.SimpleNamespace(unseal=lambda: (str(folder), value)))\n";
        (asked == Asked::Adapter).then(|| block("adapter.py", "", adapter))
    });
    let outcome = fix(&case, &endpoint, &[]);
    outcome.is("no-patch").has("reproducer", "failed", "on the base");
    assert!(outcome.run_folder().read("tests.patch").contains("unseal=lambda"), "{outcome}");
}

#[test]
fn when_every_branch_fails_the_escalation_gets_their_traces() {
    let endpoint = scripted(|asked, text| match asked {
        Asked::Patch => refusing("not name"),
        Asked::Escalation if text.contains("+    if not name:") && text.contains("`reproducer` gate is failed") => {
            refusing(LEAVES_ROOT)
        }
        _ => None,
    });
    let case = traversal();
    case.folder.write("finding.json", r#"{"cwe": "CWE-22", "severity": "critical"}"#);
    let outcome = run(&case, &endpoint, &["fix", "finding.json", "--models-only"]);
    assert_eq!(attempts(outcome.is("verified")), ["model rejected", "escalation verified"]);
    assert_eq!(requests(&endpoint, Asked::Patch).len(), 5);
    assert_eq!(requests(&endpoint, Asked::Escalation)[0].json()["model"], "nvidia/Nemotron-3-Ultra-550b-a55b");
}

#[test]
fn useless_replies_end_in_no_patch_with_the_reasons() {
    let endpoint = scripted(|asked, _| (asked == Asked::Escalation).then(|| block("../outside.py", "", "pass\n")));
    let case = traversal();
    let outcome = fix(&case, &endpoint, &["--budget-saver", "--output", "fix.patch"]);
    outcome.is("no-patch").says("headline", "No patch proposed").says("headline", "no SEARCH/REPLACE block");
    outcome.says("headline", "could leave the tree");
    assert_eq!(requests(&endpoint, Asked::Escalation)[0].json()["model"], "nvidia/nemotron-3-super-120b-a12b");
    assert!(!case.folder.0.join("fix.patch").exists());
}

#[test]
fn only_the_adaptation_sees_the_fixed_release_or_what_came_from_it() {
    let case = traversal().oracle(|project| {
        refuse_when(project, &format!("{LEAVES_ROOT} and 'known to upstream alone'"));
        project.append(STORE_TESTS, &format!("\n\n{}", traversal_test().replace("test_a_file", "test_upstream_file")));
    });
    let endpoint = scripted(|asked, _| match asked {
        Asked::Adaptation => refusing("name == 'known to upstream alone'"),
        Asked::Patch => refusing(ONLY_PARENTS),
        _ => None,
    });
    fix(&case, &endpoint, &[]).is("no-patch").says("attempts", "adaptation");
    for request in endpoint.seen() {
        let knows = ["upstream alone", "test_upstream", "oracle", "fixed release"]
            .iter()
            .any(|own| request.text().contains(own));
        assert_eq!(knows, asked(&request) == Asked::Adaptation, "{}", request.text());
    }
    assert!(!requests(&endpoint, Asked::Repair).is_empty());
}

#[test]
fn an_upstream_commit_that_does_not_apply_is_adapted() {
    let case = traversal();
    case.folder.write(
        "commit.patch",
        "--- a/moved.py\n+++ b/moved.py\n@@ -1 +1,2 @@\n full = join(a, b)\n+ensure_inside(a, full)\n",
    );
    let endpoint = scripted(|asked, text| {
        refusing(LEAVES_ROOT).filter(|_| asked == Asked::Adaptation && text.contains("ensure_inside"))
    });
    assert_eq!(
        attempts(fix(&case, &endpoint, &["--upstream", "commit.patch"]).is("verified")),
        ["adaptation verified"]
    );
}

#[test]
fn a_large_project_is_ranked_and_can_be_searched() {
    let case = traversal().base(|project| {
        let filler: String =
            (0..400).map(|number| format!("def helper_{number}():\n    return {number}\n\n\n")).collect();
        (50..60).for_each(|number| project.write(format!("src/filebox/a{number}.py"), &filler));
        project.append("src/filebox/a59.py", "NEEDLE = 1\n");
    });
    let endpoint = scripted(|_, text| (!text.contains("a59.py:1601: NEEDLE")).then(|| "FIND NEEDLE".to_owned()));
    fix(&case, &endpoint, &[]).is("no-patch");
    let patches = requests(&endpoint, Asked::Patch);
    assert!(patches.iter().all(|own| own.text().contains("def read(root, name)") && own.body.len() < 40_000));
    assert!(patches.iter().any(|own| own.text().contains("a59.py:1601: NEEDLE")));
}
