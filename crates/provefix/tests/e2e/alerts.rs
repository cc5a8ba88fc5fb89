//! 140 alerts from three scanners.

use serde_json::{Value, json};

use crate::case::Case;
use crate::folder::testdata;
use crate::outcome::Outcome;

fn scan(tool: &str, alerts: impl IntoIterator<Item = (u32, &'static str, u32, &'static str)>) -> String {
    let result = |(cwe, path, line, level): (u32, &str, u32, &str)| {
        let place = json!({"artifactLocation": {"uri": path}, "region": {"startLine": line}});
        json!({
            "ruleId": format!("rule-{cwe}"), "level": level, "message": {"text": format!("{tool} does not like this")},
            "locations": [{"physicalLocation": place}], "properties": {"tags": [format!("CWE-{cwe}")]},
        })
    };
    let results: Vec<Value> = alerts.into_iter().map(result).collect();
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": tool}}, "results": results}]}).to_string()
}

fn scanned() -> Case {
    let case = Case::example("cwe-89-orders", "flawed").base(|project| {
        drop(testdata("../examples/cwe-95-overrides/flawed/tests").copy_to(project.0.join("tests")));
        project.write("overrides.py", testdata("../examples/cwe-95-overrides/flawed").read("overrides.py"));
        project.write("careful.py", testdata("../examples/cwe-89-orders/safe").read("orders.py"));
        project.write("noise.py", "assert True\n".repeat(90));
        project.write("pyproject.toml", "");
    });
    let evaluated =
        case.project.read("overrides.py").lines().position(|line| line.contains("eval(")).unwrap() as u32 + 1;
    let noise = |lines: std::ops::RangeInclusive<u32>| lines.map(|line| (703, "noise.py", line, "note"));
    let first = [(89, "orders.py", 15, "note"), (89, "noise.py", 1, "warning"), (89, "careful.py", 15, "warning")];
    case.folder.write("a.sarif", scan("first", noise(1..=45).chain(first)));
    case.folder.write("b.sarif", scan("second", noise(1..=45).chain([(564, "orders.py", 15, "error")])));
    case.folder.write("c.sarif", scan("third", noise(46..=90).chain([(95, "overrides.py", evaluated, "error")])));
    case
}

fn fix(case: &Case, arguments: &[&str]) -> Outcome {
    let words = ["fix", "a.sarif", "b.sarif", "c.sarif", "--json", "--offline", "-C", "project", "--artifacts", "runs"];
    Outcome::of(case.command(&words).args(arguments))
}

#[test]
fn alerts_are_merged_sorted_and_written_back() {
    let case = scanned();
    let outcome = fix(&case, &["--reproduce-only", "--sarif", "sorted.sarif"]);
    let counts = json!({"shown": 2, "stopped": 1, "not-reached": 1, "unsupported": 90});
    assert_eq!((outcome.code, &outcome.json["counts"]), (Some(1), &counts), "{outcome}");
    assert_eq!(outcome.json["left_out"]["duplicates"], 46);

    let written: Value = serde_json::from_str(&case.folder.read("sorted.sarif")).unwrap();
    let results = written["runs"][0]["results"].as_array().unwrap();
    let shown = results.iter().find(|result| result["properties"]["triage"]["status"] == "shown").unwrap();
    assert_eq!((results.len(), &shown["level"]), (94, &json!("error")));
    assert_eq!(shown["properties"]["provefix"]["also_reported_by"], json!(["second rule-564"]));

    let quiet = fix(&case, &["--reproduce-only", "--only-path", "noise.py", "--only-cwe", "CWE-564"]);
    assert_eq!((quiet.code, &quiet.json["counts"]), (Some(0), &json!({"not-reached": 1})), "{quiet}");
    fix(&case, &["--only-cwe", "79"]).is_error("none of the 94 findings");
}

#[test]
fn an_alert_in_code_that_never_returns_does_not_hold_up_the_rest() {
    let server =
        "import os\nimport time\n\n\ndef serve(name):\n    time.sleep(3600)\n    os.system(f\"echo {name}\")\n";
    let case = Case::example("cwe-89-orders", "flawed").base(|project| project.write("server.py", server));
    case.folder.write("a.sarif", scan("first", [(78, "server.py", 7, "error")]));
    let words = ["fix", "a.sarif", "--json", "-C", "project", "--reproduce-only", "--time-budget", "55s"];
    let outcome = Outcome::of(&mut case.command(&words));
    assert_eq!(outcome.json["counts"], json!({"not-reached": 1}), "{outcome}");
}

#[test]
fn the_fixes_of_two_classes_are_verified_again_as_one_patch() {
    let case = scanned();
    let outcome = fix(&case, &["--min-severity", "high", "--exclude-path", "careful.py", "--output", "all.patch"]);
    outcome.is("verified").says("combined", "verified");
    assert_eq!(outcome.json["counts"], json!({"fixed": 2}), "{outcome}");
    let patch = case.folder.read("all.patch");
    assert!(patch.contains("orders.py") && patch.contains("overrides.py"), "{patch}");
    assert_eq!(outcome.run_folder().read("candidate.patch"), patch);
}
