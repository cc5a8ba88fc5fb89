//! `ingest-sanitizer`, `ingest-sarif`, `context` and `export-sarif`, and their files as findings of a job.

use std::path::Path;

use serde_json::{Value, json};

use crate::case::Case;
use crate::examples::{BOOK, fix_injection, injection};
use crate::folder::Folder;
use crate::outcome::Outcome;

/// The project also holds the C program that the recorded logs are about.
fn case() -> Case {
    let recorded = Folder(Path::new(env!("CARGO_MANIFEST_DIR")).join("../provefix-intake/tests/logs"));
    let case = injection().base(|project| project.write("src/flaws.c", recorded.read("src/flaws.c")));
    case.folder.write("stale.log", recorded.read("clang-stale.log"));
    case.folder.write("two.log", recorded.read("gcc-sum.log"));
    case.folder.write("bare.log", recorded.read("bare-heap_write.log"));
    case
}

fn run(case: &Case, line: &str) -> Outcome {
    Outcome::of(&mut case.command(&line.split(' ').chain(["--json"]).collect::<Vec<_>>()))
}

#[track_caller]
fn succeeds(case: &Case, line: &str) -> Value {
    let outcome = run(case, line);
    assert_eq!(outcome.code, Some(0), "{outcome}");
    outcome.json
}

fn document(case: &Case, path: &str) -> Value {
    serde_json::from_str(&case.folder.read(path)).unwrap()
}

fn sarif(places: &[(&str, u32)]) -> String {
    let results = places.iter().map(|(path, line)| {
        let place = json!({ "artifactLocation": { "uri": format!("file:///ci/{path}") }, "region": { "startLine": line } });
        json!({ "ruleId": "sql", "message": { "text": "A query is built." }, "locations": [{ "physicalLocation": place }] })
    });
    let driver = json!({ "name": "scanner", "rules": [{ "id": "sql", "properties": { "tags": ["CWE-89"] } }] });
    let run = json!({ "tool": { "driver": driver }, "results": results.collect::<Vec<_>>() });
    json!({ "version": "2.1.0", "runs": [run] }).to_string()
}

fn passages(context: &Value) -> Vec<String> {
    let name = |it: &Value| format!("{} {}", it["role"].as_str().unwrap(), it["function"].as_str().unwrap_or("-"));
    context["excerpts"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn a_log_becomes_a_finding_with_its_evidence_and_its_context() {
    let case = case();
    case.folder.write("input", "stale");
    succeeds(&case, "ingest-sanitizer --log stale.log --reproducer input --target-name flaws --output out");
    let (finding, evidence) = (document(&case, "out/finding.json"), document(&case, "out/evidence.json"));
    assert_eq!((&finding["cwe"], &finding["location"]["line"]), (&json!("CWE-416"), &json!(14)));
    assert_eq!((&evidence["target_name"], &evidence["finding"]), (&json!("flaws"), &finding["fingerprint"]));
    assert_eq!(evidence["reproducer"]["sha256"], finding["reproducer"]);

    let bundled = || provefix_intake::bundled_reproducer(&case.folder.0.join("out/evidence.json"));
    assert_eq!(std::fs::read(bundled().unwrap().unwrap()).unwrap(), b"stale");
    case.folder.write("out/reproducer.bin", "other");
    assert!(bundled().unwrap_err().to_string().contains("checksum differs"));

    case.project.write("src/user.c", "void stale(int n);\n/* stale(0) */\nint user(void)\n{\n    stale(1);\n}\n");
    succeeds(
        &case,
        "context --finding out/finding.json --evidence out/evidence.json --target-root project --output c.json",
    );
    let context = document(&case, "c.json");
    assert_eq!(passages(&context), ["finding stale", "stack LLVMFuzzerTestOneInput", "stack main", "caller user"]);
    assert_eq!(context["excerpts"][3]["text"], "int user(void)\n{\n    stale(1);\n}");
}

#[test]
fn the_context_of_a_scanners_finding_has_its_function_and_those_that_call_it() {
    let case = case();
    case.project.write("db.py", "class Db:\n    def lookup(self, name):\n        return name\n\nLIMIT = 1\n");
    case.project.write("web.py", "def page(db):\n    return db.lookup('x')\n\ndef lookup():\n    return 'lookup('\n");
    for (line, expected) in [(3, &["finding Db.lookup", "caller page"][..]), (5, &["finding -"])] {
        case.folder.write("scan.sarif", sarif(&[("db.py", line)]));
        assert_eq!(passages(&succeeds(&case, "context --finding scan.sarif -C project --output c.json")), expected);
    }
}

#[test]
fn several_findings_get_a_folder_each_and_a_later_ingest_replaces_them() {
    let case = case();
    let written = || Folder(case.folder.0.join("out")).files().into_keys().map(|path| path.components().count());
    case.folder.write("out/notes.txt", "mine");
    assert_eq!(succeeds(&case, "ingest-sanitizer --log two.log --output out")["count"], 2);
    assert!(written().eq([2, 2, 2, 2, 1]));
    for (places, files) in [(&[("a.py", 1)][..], 3), (&[], 1)] {
        case.folder.write("scan.sarif", sarif(places));
        succeeds(&case, "ingest-sarif --sarif scan.sarif --output out");
        assert_eq!(written().collect::<Vec<_>>(), vec![1; files]);
    }
}

#[test]
fn a_file_that_cannot_serve_is_refused_with_the_reason() {
    let case = case();
    case.folder.write("cut.sarif", &sarif(&[("a.py", 1)])[..90]);
    case.folder.write("clean.sarif", sarif(&[]));
    case.folder.write("old.sarif", r#"{"version": "1.0.0", "runs": []}"#);
    case.folder.write("other.json", r#"{"name": "app"}"#);
    case.folder.write("empty.json", "\n");
    case.folder.write("comma.json", r#"{"id": "TEST-1-1", "affected": [],}"#);
    case.folder.write("outside.json", r#"{"location": {"path": "../../secret.txt", "line": 1}}"#);
    std::fs::File::create(case.folder.0.join("huge.log")).unwrap().set_len(2 << 30).unwrap();
    for (line, cause) in [
        ("ingest-sarif --sarif cut.sarif --output out", "EOF while parsing"),
        ("ingest-sarif --sarif old.sarif --output out", "it is SARIF 1.0.0"),
        ("ingest-sarif --sarif clean.sarif -C nowhere --output out", "nowhere is not a folder"),
        ("ingest-sanitizer --log clean.sarif --output out", "no report of a sanitizer"),
        ("ingest-sanitizer --log huge.log --output out", "larger than 1024 MiB"),
        ("ingest-sanitizer --log two.log --reproducer lost --output out", "cannot read lost"),
        ("context --finding bare.log --output out", "names no place"),
        ("context --finding outside.json --output out", "could leave the tree"),
        ("export-sarif --run project --output out", "not a run folder"),
        ("verify --finding two.log --patch patch.diff", "it holds 2 findings"),
        ("verify --finding other.json --patch patch.diff", "neither a finding, nor an advisory"),
        ("verify --finding empty.json --patch patch.diff", "it is empty"),
        ("verify --finding comma.json --patch patch.diff", "not valid JSON"),
        ("fix clean.sarif", "it holds no finding"),
    ] {
        run(&case, line).is_error(cause);
        assert!(!case.folder.0.join("out").exists(), "{line}");
    }
}

/// Applies the replacements of a SARIF `artifactChange`, whose regions are whole lines.
fn replaced(text: &str, change: &Value) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    for replacement in change["replacements"].as_array().unwrap().iter().rev() {
        let [start, end] = ["startLine", "endLine"].map(|key| replacement["deletedRegion"][key].as_u64().unwrap());
        lines.splice(start as usize - 1..end as usize - 1, replacement["insertedContent"]["text"].as_str());
    }
    lines.concat()
}

#[test]
fn only_a_verified_patch_from_an_intact_run_is_exported_as_a_fix() {
    let case = injection().patch(fix_injection);
    let verify = |case: &Case, finding| {
        Outcome::of(&mut case.job(&["verify", "--json", "--patch", "patch.diff", "--finding", finding]))
    };
    let name = |run: &Folder| format!("runs/{}", run.0.file_name().unwrap().display());
    case.folder.write("finding.json", json!({ "cwe": "CWE-89", "location": { "path": BOOK, "line": 1 } }).to_string());
    let verified = verify(&case, "finding.json").is("verified").run_folder();
    let export = format!("export-sarif --finding finding.json --run {} --output out.sarif", name(&verified));
    assert_eq!(succeeds(&case, &export), json!({ "results": 1, "fixes": 1, "notes": [] }));
    let change = &document(&case, "out.sarif")["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], BOOK);
    assert_eq!(replaced(&case.project.read(BOOK), change), case.folder.read(&format!("patched/{BOOK}")));

    verified.append("candidate.patch", "+import os\n");
    run(&case, &export).is_error("is not intact");

    let case = case.patch(|project| project.append(BOOK, "SAFE = True\n"));
    case.folder.write("scan.sarif", sarif(&[(BOOK, 2)]));
    let rejected = verify(&case, "scan.sarif");
    assert_eq!(rejected.is("rejected").json["finding"]["location"], json!({ "path": BOOK, "line": 2 }));
    let exported = succeeds(&case, &format!("export-sarif --run {} --output out.sarif", name(&rejected.run_folder())));
    assert_eq!((&exported["results"], &exported["fixes"]), (&json!(1), &json!(0)));
}
