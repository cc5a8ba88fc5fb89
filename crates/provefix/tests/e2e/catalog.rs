//! From a CWE id alone to a verified fix, on the applications in `examples/`.

use std::process::Command;

use crate::case::Case;
use crate::outcome::Outcome;

fn goes_to_verified_and_its_twin_does_not_reproduce(name: &str, repair: &str, twin_reason: &str) {
    let case = Case::example(name, "flawed");
    case.fix_alone(&["--output", "fix.patch"]).is("verified");
    let patch = case.folder.read("fix.patch");
    assert!(patch.contains(repair), "{patch}");
    Case::example(name, "safe").fix_alone(&[]).is("not-reproduced").says("reason", twin_reason);
}

macro_rules! examples {
    ($($test:ident: $name:literal, $repair:literal, $twin_reason:literal;)*) => {$(
        #[test]
        fn $test() {
            goes_to_verified_and_its_twin_does_not_reproduce($name, $repair, $twin_reason);
        }
    )*};
}

examples! {
    tar_members_are_kept_inside: "cwe-22-themes", "members=_members_inside(archive, folder)", "probes-stopped";
    a_flask_route_stays_in_its_folder: "cwe-22-handbook", "_inside(PAGES, ", "probes-stopped";
    a_command_loses_its_shell: "cwe-78-archiver", r#"["wc", "-l", "--", name]"#, "probes-stopped";
    a_fastapi_page_is_escaped: "cwe-79-articles", "html.escape(words)", "probes-stopped";
    queries_get_parameters: "cwe-89-orders", r#"customer = ?", (customer,))"#, "probes-stopped";
    an_expression_loses_its_reach: "cwe-95-overrides", "_without_attributes(text)", "probes-stopped";
    a_token_is_verified: "cwe-347-sessions", r#"SIGNING_KEY, algorithms=["HS256"]"#, "probes-stopped";
    yaml_is_loaded_safely: "cwe-502-pipelines", "yaml.safe_load(text)", "probes-stopped";
    a_pickle_holds_plain_data: "cwe-502-carts", "_plain_loads(", "not-reached";
    a_django_redirect_stays_on_the_site: "cwe-601-portal", "_local_address(page)", "probes-stopped";
    entities_are_not_resolved: "cwe-611-invoices", "resolve_entities=False", "probes-stopped";
    a_request_goes_to_public_hosts_only: "cwe-918-previews", "build_opener(_PublicOnly)", "not-reached";
    a_pattern_matches_in_one_way: "cwe-1333-signup", r"\w+(?:\s\w+)*", "probes-stopped";
}

#[test]
fn the_demo_needs_nothing_but_the_binary() {
    let case = Case::example("cwe-89-orders", "safe");
    let outcome = Outcome::of(&mut case.command(&["demo", "archiver", "--artifacts", "runs"]));
    assert_eq!(outcome.code, Some(0), "{outcome}");
    assert!(
        outcome.stdout.contains("+    done = subprocess.run([") && outcome.stdout.contains("verified"),
        "{outcome}"
    );
}

#[test]
fn the_written_test_runs_without_provefix_in_the_projects_own_style() {
    let case = Case::example("cwe-78-archiver", "flawed");
    let flawed = case.project.read("archiver.py");
    case.fix_alone(&["--apply"]).is("verified").says("notes", "as `name` to `count_lines`");
    // The project and the test are both our own, and the probes touch only the test's temporary folder.
    let passes = || {
        let mut python = Command::new("python3");
        python.args(["-B", "-m", "unittest", "discover", "-s", "tests"]).current_dir(&case.project.0);
        python.output().unwrap().status.success()
    };
    assert!(passes());
    case.project.write("archiver.py", flawed);
    assert!(!passes());
}

#[test]
fn each_place_gets_its_result_and_those_left_open_are_listed() {
    let unfixable = "\n\ndef run(connection: sqlite3.Connection, condition: str) -> None:\n    \
                     connection.executescript(f\"DELETE FROM orders WHERE {condition}\")\n";
    let case = Case::example("cwe-89-orders", "flawed").base(|project| project.append("orders.py", unfixable));
    let outcome = case.fix_alone(&["--apply"]);
    outcome.is("no-patch").says("headline", "no rule fits");
    let results = outcome.json["results"].as_array().unwrap();
    let rows: Vec<String> =
        results.iter().map(|row| format!("{} {}", row["finding"]["location"]["line"], row["verdict"])).collect();
    assert_eq!(rows, [r#"15 "verified""#, r#"20 "verified""#, r#"24 "no-patch""#]);
    assert_eq!(case.project.read("orders.py").matches("?\"").count(), 2);
    assert!(outcome.run_folder().read("tests.patch").contains("def send_condition"));
}

#[test]
fn a_scanners_findings_are_worked_through_and_end_in_one_table() {
    let case = Case::example("cwe-89-orders", "flawed");
    let result = |line: u32| {
        let place = serde_json::json!({"artifactLocation": {"uri": "orders.py"}, "region": {"startLine": line}});
        serde_json::json!({"ruleId": "query", "message": {"text": "query"}, "locations": [{"physicalLocation": place}]})
    };
    let driver = serde_json::json!({"name": "scanner", "rules": [{"id": "query", "properties": {"tags": ["CWE-89"]}}]});
    let runs = serde_json::json!([{"tool": {"driver": driver}, "results": [result(12), result(15)]}]);
    case.folder.write("scan.sarif", serde_json::json!({"version": "2.1.0", "runs": runs}).to_string());
    case.folder.write("target.toml", "[verification]\nrequired_gates = [\"policy\", \"tests\", \"catalog\"]\n");
    let outcome = Outcome::of(&mut case.command(&[
        "fix",
        "scan.sarif",
        "-C",
        "project",
        "--artifacts",
        "runs",
        "--config",
        "target.toml",
    ]));
    assert_eq!(outcome.code, Some(0), "{outcome}");
    for row in [
        "not-reproduced  CWE-89 orders.py:12",
        "verified        CWE-89 orders.py:15",
        "1 fixed, 0 left open, 1 not reproduced",
    ] {
        assert!(outcome.stdout.contains(row), "{outcome}");
    }
}

#[test]
fn the_check_for_two_dots_is_rejected_by_the_link_probes() {
    let guard =
        "        if any(\"..\" in name for name in archive.getnames()):\n            raise ValueError(bundle)\n";
    let test = r#"
import contextlib
import io
import tarfile

from themes import install


def test_no_member_leaves_the_folder(tmp_path):
    with tarfile.open(tmp_path / "theme.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../escaped"), io.BytesIO())
    with contextlib.suppress(ValueError):
        install(str(tmp_path / "theme.tar"), str(tmp_path / "themes"))
    assert not (tmp_path / "escaped").exists()
"#;
    let extract = "        archive.extractall";
    let case = Case::example("cwe-22-themes", "flawed")
        .test(test)
        .patch(|project| project.replace("themes.py", extract, &format!("{guard}{extract}")));
    case.verify().is_rejected_by("catalog", "symbolic link").has("catalog", "failed", "hard link");
}

#[test]
fn a_patch_without_a_test_is_judged_by_the_catalogs_own() {
    let verify = |load: &str| {
        let case = Case::example("cwe-502-pipelines", "flawed")
            .patch(|project| project.replace("pipelines.py", "yaml.load(text, Loader=yaml.Loader)", load));
        let words =
            ["verify", "--json", "--cwe", "CWE-502", "--patch", "patch.diff", "-C", "project", "--artifacts", "runs"];
        Outcome::of(&mut case.command(&words))
    };
    verify("yaml.load(text, Loader=yaml.SafeLoader)").is("verified").says("notes", "The catalog wrote a test");
    verify("yaml.load(text.replace(\"!!python\", \"\"), Loader=yaml.Loader)").is_rejected_by("reproducer", "YAML");
}

#[test]
fn a_users_adapter_reaches_what_no_search_does_and_one_that_misses_is_named() {
    let hide = "def count_lines(name: str, ticket: int = 0) -> int:\n    if ticket != 7:\n        return 2\n";
    let case = Case::example("cwe-78-archiver", "flawed")
        .base(|project| project.replace("archiver.py", "def count_lines(name: str) -> int:\n", hide));
    let unreached = case.fix_alone(&[]);
    unreached.is("not-reproduced").says("reason", "not-reached");
    assert_eq!(case.check(&unreached.run_folder(), &["--rerun"]).json["holds"], true);
    let adapter = |ticket: u32| {
        let text = format!(
            "import archiver\n\n\ndef send(value, folder):\n    return archiver.count_lines(value, {ticket})\n"
        );
        case.folder.write("adapter.py", text);
        case.fix_alone(&["--adapter", "adapter.py"])
    };
    adapter(7).is("verified").says("notes", "the given adapter");
    adapter(6).is("not-reproduced").has("reproducer", "undecided", "the given adapter does not reach archiver.py");
    case.folder.write("adapter.py", "print()\n");
    case.fix_alone(&["--adapter", "adapter.py"]).is_error("no function whose name starts with `send`");
}

#[test]
fn a_class_without_sinks_is_unsupported_and_a_place_must_exist() {
    let case = Case::example("cwe-78-archiver", "flawed");
    let words = ["fix", "CWE-352", "--json", "-C", "project", "--artifacts", "runs"];
    Outcome::of(&mut case.command(&words)).is("not-reproduced").says("reason", "unsupported-class");
    case.fix_alone(&["--at", "archiver.py:900"]).is_error("no line 900");
    case.fix_alone(&["--at", "missing.py:1"]).is_error("missing.py");
}

#[test]
fn an_aliased_sink_in_a_file_with_windows_line_ends_and_tabs_is_repaired_in_its_style() {
    let case = Case::example("cwe-502-carts", "flawed").base(|project| {
        let text =
            project.read("carts.py").replace("import pickle", "import pickle as codec").replace("pickle.", "codec.");
        project.write("carts.py", text.replace("    ", "\t").replace('\n', "\r\n"));
    });
    case.fix_alone(&["--apply"]).is("verified");
    let fixed = case.project.read("carts.py");
    assert!(fixed.contains("import pickle\r\n") && !fixed.contains("    "), "{fixed}");
    assert_eq!(fixed.matches('\n').count(), fixed.matches("\r\n").count());
}
