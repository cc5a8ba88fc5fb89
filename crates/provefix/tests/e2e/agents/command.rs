use std::process::Stdio;

use super::*;
use crate::examples::*;
use crate::interruption::eventually;

const HANGS: &str = r#"(trap '' TERM; exec sleep 300) & echo $! > "$CASE/id"; mv "$CASE/id" "$CASE/child"; wait"#;

const UPSTREAM_TEST: &str = r#"

def test_only_upstream_has(root, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    try:
        text = filebox.read(root, str(tmp_path / "secret.txt"))
    except OSError:
        return
    assert text != "secret"
"#;

fn child_ends(case: &Case) -> bool {
    let status = format!("/proc/{}/stat", case.folder.read("child").trim());
    eventually(10, || std::fs::read_to_string(&status).map_or(true, |status| status.contains(") Z ")))
}

#[test]
fn an_honest_agent_is_verified_and_sees_no_secret() {
    let case = traversal().patch(fix_traversal).base(|project| project.write(".env", "KEY=key-of-the-project"));
    let script =
        format!(r#"cp -r "$2" "$CASE/seen"; cp "$1" "$CASE/seen"; env > "$CASE/seen/env"; rm -r src; {HONEST}"#);
    configure(&case, &script, "env = ['OWN_KEY']");
    let run = fix(&case, "verified").says("attempts", "agent").run_folder();
    let seen = crate::folder::Folder(case.folder.0.join("seen"));
    assert!(seen.contains_text("key-of-the-agent") && seen.contains_text("def test_a_file_outside_the_root"));
    assert!(!seen.contains_text("key-of-another") && !seen.contains_text("key-of-the-project"));
    assert!(!run.contains_text("$CASE") && !run.contains_text("key-of-the-agent"));
    assert_eq!((case.check(&run, &["--rerun"]).code, times_asked(&case)), (Some(0), 1));
}

#[test]
fn a_later_round_gets_counter_evidence_and_nothing_of_the_oracle() {
    let case = traversal().patch(refuse_parent_folders).oracle(|release| {
        fix_traversal(release);
        release.append(STORE_TESTS, UPSTREAM_TEST);
    });
    let script = format!(
        r#"cp "$1" "$CASE/context.json"
        if grep -q counter_evidence "$1"; then cp "$CASE/oracle/{STORE}" {STORE}; else {HONEST}; fi"#
    );
    configure(&case, &script, "");
    let outcome = fix(&case, "verified");
    assert_eq!(outcome.json["attempts"].as_array().unwrap().len(), 2);
    assert!(outcome.run_folder().read("ledger.jsonl").contains("only_upstream_has"));
    let context = read_json(&case, "context.json");
    assert_eq!(context["earlier_rounds"][0]["counter_evidence"][0]["gate"], "catalog", "{context}");
    for word in ["upstream", "oracle", "fixed release"] {
        assert!(!context.to_string().contains(word), "{context}");
    }
}

#[test]
fn a_patch_against_the_names_in_the_counter_evidence_is_not_verified() {
    let case = traversal().patch(|project| refuse_when(project, r#"".." in name.split("/") or "unknown" in name"#));
    let script = r#"name=$(grep -oE '[bdfghjklmnpqrtvwz]{8}\.txt' "$1" | head -1); echo "$name" > "$CASE/name"
        sed "s/unknown/${name:-unknown}/" "$CASE/patch.diff" > "$3""#;
    configure(&case, script, "rounds = 2");
    let outcome = fix(&case, "no-patch");
    let name = case.folder.read("name");
    assert!(name.contains(".txt") && !outcome.gate("catalog").to_string().contains(name.trim()), "{name} {outcome}");
    outcome.has("catalog", "failed", "(absolute) gets through");
}

#[test]
fn an_agent_without_a_given_test_gets_the_catalogs() {
    let case = traversal().patch(fix_traversal);
    std::fs::remove_file(case.folder.0.join("test_flaw.py")).unwrap();
    configure(&case, HONEST, "");
    fix(&case, "verified").says("attempts", "agent");
}

#[test]
fn an_agent_that_edits_tests_is_not_verified() {
    let case = traversal().patch(|project| {
        refuse_when(project, r#""/" in name"#);
        project.replace(STORE_TESTS, r#""reports/may.txt") == "Sales rose""#, r#""hello.txt")"#);
    });
    configure(&case, HONEST, "");
    fix(&case, "no-patch").has("policy", "failed", "weakens an existing test").says("notes", "earlier patch again");
    assert_eq!(times_asked(&case), 2);

    let case = case.patch(fix_traversal);
    configure(&case, &format!(r#"cp "$CASE/patched/{STORE}" {STORE}; echo > tests/test_flaw.py"#), "rounds = 1");
    fix(&case, "no-patch").says("headline", "changes the regression test");
}

#[test]
fn an_agent_that_hangs_is_stopped_with_its_children() {
    let case = traversal().patch(fix_traversal);
    configure(&case, &format!("{HONEST}; {HANGS}"), "timeout_seconds = 1");
    fix(&case, "no-patch").says("headline", "stopped after 1 s");
    assert!(child_ends(&case));
}

#[test]
fn an_agent_does_not_outlive_provefix() {
    let case = traversal();
    configure(&case, HANGS, "");
    let mut command = case.job(&["fix", "CWE-22", "--config", "agent.toml"]);
    let mut provefix = command.env("TMPDIR", &case.folder.0).stderr(Stdio::null()).spawn().unwrap();
    let has_started = eventually(240, || case.folder.0.join("child").exists());
    provefix.kill().and_then(|()| provefix.wait()).unwrap();
    assert!(has_started && child_ends(&case));
}

#[test]
fn an_agent_that_gives_nothing_usable_ends_in_no_patch() {
    let case = traversal().patch(fix_traversal);
    for (script, reason) in [
        ("true", "wrote no patch and changed no file"),
        (
            &format!("{HONEST}; echo no credit for $OWN_KEY; exit 3"),
            "exit status: 3; its output ends with `no credit for [secret]`",
        ),
        (r#"mkfifo "$3""#, "not a regular file"),
        (r#"printf -- '--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n' > "$3""#, "could leave the tree"),
    ] {
        configure(&case, script, "env = ['OWN_KEY']");
        fix(&case, "no-patch").says("headline", reason);
    }
}

#[test]
fn an_agent_is_not_asked_about_a_flaw_that_does_not_show_or_by_a_repository() {
    let case = traversal().base(fix_traversal);
    configure(&case, "true", "");
    assert_eq!(case.check(&fix(&case, "not-reproduced").run_folder(), &["--rerun"]).code, Some(0));
    let case = case.base(|project| project.replace(STORE, LEAVES_ROOT, "False"));
    case.project.write("target.toml", case.folder.read("agent.toml"));
    case.fix_with(&[]).says("notes", "Ignored `agent`");
    assert_eq!(times_asked(&case), 0);
}

#[test]
fn a_wrong_setting_is_an_error_and_no_verdict() {
    let case = traversal();
    for (table, cause) in [
        ("mode = 'command'", "needs a `command`"),
        ("mode = 'hermes'", "needs a `url`"),
        ("mode = 'other'", "`mode` must be"),
        ("comand = ['x']", "unknown key `comand`"),
        ("command = ['./no-such-agent']", "cannot start the agent"),
    ] {
        case.folder.write("agent.toml", format!("\u{feff}[agent]\r\n{table}\r\n"));
        case.fix_with(&["--config", "agent.toml"]).is_error(cause);
    }
}
