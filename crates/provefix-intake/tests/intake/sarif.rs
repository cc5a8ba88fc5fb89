use provefix_evidence::{Finding, Severity};
use provefix_intake::sarif::{Entry, write};
use provefix_intake::{Findings, LeftOut, Repository, new_findings, read_findings};
use serde_json::{Value, json};

pub const FORMS: &str = include_str!("../scans/forms.sarif");

pub fn repository() -> Repository {
    Repository::of_files(["src/a b.py", "src/views.py", "views.py", "app/views.py", "lib/deep/only.py", "passwd"])
}

pub fn read(sarif: &Value) -> Findings {
    read_findings(sarif.to_string().as_bytes(), &repository()).unwrap()
}

pub fn result(artifact: Value, line: i64) -> Value {
    let location = json!({ "physicalLocation": { "artifactLocation": artifact, "region": { "startLine": line } } });
    json!({ "ruleId": "rule", "message": { "text": format!("See line {line}.") }, "locations": [location] })
}

pub fn scan(results: &[Value], bases: Value) -> Value {
    let run = json!({ "tool": { "driver": { "name": "scanner" } }, "originalUriBaseIds": bases, "results": results });
    json!({ "version": "2.1.0", "runs": [run] })
}

fn paths(uris: &[&str], bases: Value) -> Vec<Option<String>> {
    let results = uris.iter().zip(1..).map(|(uri, line)| result(json!({ "uri": uri, "uriBaseId": "BASE" }), line));
    let findings = read(&scan(&results.collect::<Vec<_>>(), bases)).findings;
    findings.into_iter().map(|finding| Some(finding.location?.path)).collect()
}

#[test]
fn rules_places_and_weaknesses_are_found_wherever_a_tool_puts_them() {
    let Findings { findings, left_out } = read_findings(FORMS.as_bytes(), &repository()).unwrap();
    let facts = findings.iter().map(|finding| {
        let place = finding.location.as_ref().map(ToString::to_string).unwrap_or_default();
        (finding.rule.as_deref().unwrap(), finding.cwe.map_or(0, |cwe| cwe.0), finding.severity.unwrap(), place)
    });
    let expected = [
        ("sql", 89, Severity::High, "src/a b.py:4"),
        ("path", 22, Severity::Low, "src/views.py:7"),
        ("shell/popen", 78, Severity::High, "src/views.py:1"),
        ("CVE-2099-0001-left-pad", 1395, Severity::Medium, ""),
        ("pickle", 502, Severity::Critical, "views.py:1"),
        ("todo", 0, Severity::Medium, ""),
    ];
    assert_eq!(facts.collect::<Vec<_>>(), expected.map(|(rule, cwe, level, place)| (rule, cwe, level, place.into())));
    assert_eq!(left_out, LeftOut { passed: 2, suppressed: 1, malformed: 2, ..LeftOut::default() });
    assert_eq!(findings[0].summary.as_deref(), Some("The query {q} holds a request."));
    assert_eq!(findings[0].stack.iter().map(|frame| frame.line.unwrap()).collect::<Vec<_>>(), [4, 9]);
    assert_eq!(findings[3].advisory.as_deref(), Some("CVE-2099-0001"));
    assert_eq!(findings[5].tool.as_deref(), Some("second"));
}

#[test]
fn every_spelling_of_a_path_leads_to_the_same_file() {
    let spellings = [
        ("src/a%20b.py", json!({})),
        ("./src//a b.py", json!(null)),
        ("src\\a b.py", json!({ "BASE": {} })),
        ("src%5Ca%20b.py", json!({ "BASE": { "uri": "file:///" } })),
        ("a b.py", json!({ "BASE": { "uri": "src" } })),
        ("a b.py", json!({ "BASE": { "uri": "file:///ci/app/src" } })),
        ("a b.py", json!({ "BASE": { "uri": "src/", "uriBaseId": "TOP" }, "TOP": { "uri": "file:///ci/app/" } })),
        ("src/a b.py", json!({ "BASE": { "uri": "loop/", "uriBaseId": "BASE" } })),
        ("../src/a b.py", json!({ "BASE": { "uri": "file:///ci/app/build/" } })),
        ("file:///home/ci/app/src/a%20b.py", json!({ "BASE": { "uri": "other/" } })),
        ("file://localhost/usr/src/app/src/a%20b.py", json!({})),
        ("D:\\agent\\1\\s\\src\\a b.py", json!({})),
        ("a b.py", json!({})),
    ];
    for (uri, bases) in spellings {
        assert_eq!(paths(&[uri], bases), [Some("src/a b.py".to_owned())], "{uri}");
    }
}

#[test]
fn the_folder_that_the_scan_ran_in_decides_between_namesakes() {
    let in_root = Some("views.py".to_owned());
    assert_eq!(paths(&["/ci/app/views.py", "/ci/app/lib/deep/only.py"], json!({}))[0], in_root);
    assert_eq!(paths(&["/home/runner/work/app/app/views.py"], json!({}))[0], in_root);
    assert_eq!(paths(&["/home/runner/work/app/app/app/views.py"], json!({}))[0].as_deref(), Some("app/views.py"));
}

#[test]
fn no_path_leads_out_of_the_repository() {
    let outside =
        ["/etc/passwd", "../../etc/passwd", "%2e%2e/x.py", "/opt/x.py", "https://example.com/views.py", ".git/x"];
    for uri in outside {
        assert_eq!(paths(&[uri, "views.py"], json!({}))[0], None, "{uri}");
    }

    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("project");
    std::fs::create_dir(&root).unwrap();
    std::fs::write(folder.path().join("secret.py"), "").unwrap();
    std::os::unix::fs::symlink("../secret.py", root.join("link.py")).unwrap();
    let sarif = scan(&[result(json!({ "uri": "link.py" }), 1)], json!({})).to_string();
    assert_eq!(read_findings(sarif.as_bytes(), &Repository::open(&root)).unwrap().findings[0].location, None);
}

#[test]
fn a_repeated_result_is_one_finding_and_its_twin_on_another_line_is_another() {
    let at = |uri: &str, line| result(json!({ "uri": uri }), line);
    let found = read(&scan(&[at("src/a b.py", 9), at("src/a%20b.py", 9), at("src/a b.py", 3)], json!({})));
    let [later, earlier] = [0, 1].map(|index| found.findings[index].fingerprint.clone().unwrap());
    assert_eq!((found.findings.len(), found.left_out.duplicates, later), (2, 1, format!("{earlier}-2")));
}

#[test]
fn an_alert_that_only_moved_is_not_new() {
    let findings = |places: &[(&str, i64)]| {
        let results: Vec<_> = places.iter().map(|(uri, line)| result(json!({ "uri": uri }), *line)).collect();
        read(&scan(&results, json!({}))).findings
    };
    let before = findings(&[("views.py", 3), ("views.py", 8)]);
    let count = |places| new_findings(&before, &findings(places)).len();
    assert_eq!(count(&[("views.py", 15), ("views.py", 10)]), 0);
    assert_eq!(count(&[("views.py", 15)]), 0);
    assert_eq!(count(&[("views.py", 3), ("views.py", 5), ("views.py", 10)]), 1);
    assert_eq!(count(&[("src/views.py", 3)]), 1);
}

#[test]
fn a_scan_that_failed_is_not_clean() {
    let runs = json!([{ "results": [] }, { "results": null }, { "results": [], "invocations": [{ "executionSuccessful": false }] }]);
    assert_eq!(read(&json!({ "runs": runs })).left_out.failed_runs, 2);
}

#[test]
fn what_is_exported_reads_back_the_same() {
    let logs = crate::sanitizer::RECORDED.map(|(name, ..)| name).into_iter().chain(["bare-heap_write"]);
    for input in logs.map(crate::sanitizer::log).chain([FORMS.to_owned()]) {
        let findings = read_findings(input.as_bytes(), &repository()).unwrap().findings;
        let entry = |finding: &Finding| Entry { finding: finding.clone(), ..Entry::default() };
        let sarif = write(&findings.iter().map(entry).collect::<Vec<_>>());
        assert!(!sarif.to_string().contains(":null"), "{sarif}");
        assert_eq!(read(&sarif).findings, findings);
    }
}

#[test]
fn a_finding_that_was_ingested_elsewhere_is_placed_when_it_is_read() {
    let log = crate::sanitizer::log("clang-stale").replace("/src/flaws.c", "/flaws.c");
    let sarif = scan(&[result(json!({ "uri": "file:///ci/flaws.c" }), 14)], json!({})).to_string();
    for input in [log, sarif] {
        let read = |bytes: &[u8], repository| read_findings(bytes, repository).unwrap().only_one().unwrap();
        let (nowhere, here) = (Repository::default(), Repository::of_files(["flaws.c"]));
        let placed = read(&serde_json::to_vec(&read(input.as_bytes(), &nowhere)).unwrap(), &here);
        assert_eq!(placed.location.as_ref().unwrap().to_string(), "flaws.c:14");
        assert_eq!(placed, read(input.as_bytes(), &here));
    }
}

#[test]
fn a_severity_is_read_in_any_case_and_an_unknown_one_is_named() {
    let read = |word| read_findings(json!({ "cwe": "79", "severity": word }).to_string().as_bytes(), &repository());
    assert_eq!(read("HIGH").unwrap().findings[0].severity, Some(Severity::High));
    assert!(format!("{:?}", read("grave").unwrap_err()).contains("`grave` is not a severity"));
}
