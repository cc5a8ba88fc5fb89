//! Reads what cargo and a test's program print.

use serde_json::Value;

use crate::compiled::{CompileError, Files, Inventory, Report, Said, Test};
use crate::paths::{folder, pattern};
use crate::results::failure;
use crate::{Failure, FailureKind, Frame};

pattern!(SUMMARY, r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;.* finished in ([0-9.]+)s$");
pattern!(PANIC, r"(?m)panicked at ([^\n]+?):(\d+):\d+:\n((?:.+\n){0,4})");
pattern!(NOT_REFUSED, r"(?s)^assertion failed: .*\.is_(err|none)\(\)\s*$|(unwrap|expect)_err|right: (Err\(|None\b)");

/// Each place that a message names, and the macro calls that it lies in.
fn places(message: &Value) -> Vec<(String, u32)> {
    let mut spans: Vec<&Value> = message["spans"].as_array().into_iter().flatten().collect();
    spans.sort_by_key(|span| span["is_primary"] != true);
    let outwards = |span| std::iter::successors(Some(span), |span: &&Value| span["expansion"].get("span"));
    let place = |span: &Value| Some((span["file_name"].as_str()?.to_owned(), span["line_start"].as_u64()? as u32));
    spans.into_iter().flat_map(outwards).filter_map(place).filter(|(path, _)| !path.starts_with('/')).collect()
}

/// The file of the innermost module in a test's name that has one.
fn file_of(name: &str, crate_root: &str, files: &Files<'_>) -> String {
    let modules: Vec<&str> = name.split("::").collect();
    let paths = (1..modules.len()).rev().map(|depth| folder(crate_root).to_owned() + &modules[..depth].join("/"));
    let mut paths = paths.flat_map(|path| [format!("{path}.rs"), format!("{path}/mod.rs")]);
    // In `tests/`, a file beside the root is a crate of its own.
    let is_crate = |path: &String| folder(path).ends_with("tests/") && folder(path) == folder(crate_root);
    paths.find(|path| files.contains(path) && !is_crate(path)).unwrap_or_else(|| crate_root.to_owned())
}

pub fn inventory(output: &str, files: &Files<'_>, root: &str) -> Inventory {
    let (mut found, mut program) = (Inventory::default(), Test::default());
    let inside = |path: &Value| path.as_str().unwrap_or_default().replacen(&format!("{root}/project/"), "", 1);
    for line in output.lines() {
        if let Some(text) = line.strip_prefix("[failed] ") {
            found.errors.push(CompileError { places: Vec::new(), text: text.to_owned() });
        } else if let Some(name) = line.strip_suffix(": test") {
            let (file, function) = (file_of(name, &program.file, files), name.rsplit("::").next().unwrap_or(name));
            if found.tests.iter().all(|known| known.name != name || known.file != file) {
                found.tests.push(Test {
                    file,
                    name: name.to_owned(),
                    function: function.to_owned(),
                    ..program.clone()
                });
            }
        } else if let Ok(message) = serde_json::from_str::<Value>(line) {
            let (target, error) = (&message["target"], &message["message"]);
            if let Some(text) = error["rendered"].as_str() {
                found.errors.push(CompileError { places: places(error), text: text.to_owned() });
                continue;
            }
            program.file = inside(&target["src_path"]);
            program.folder = folder(&inside(&message["manifest_path"])).to_owned();
            program.program = message["executable"].as_str().unwrap_or_default().to_owned();
            program.target = match (target["kind"][0].as_str(), target["name"].as_str()) {
                (Some(kind @ ("test" | "bin" | "example" | "bench")), Some(name)) => vec![format!("--{kind}={name}")],
                _ => vec!["--lib".to_owned()],
            };
        }
    }
    // Cargo names programs in the order in which they were done.
    found.tests.sort_by(|left, right| (&left.file, &left.name).cmp(&(&right.file, &right.name)));
    found
}

fn panic_in(output: &str) -> Failure {
    let Some(panic) = PANIC.captures_iter(output).last().filter(|_| !output.contains("did not panic as expected"))
    else {
        let kind = if output.contains("did not panic") { FailureKind::NotRefused } else { FailureKind::Assertion };
        let said = output.lines().find(|line| line.contains("Error: ") || line.starts_with("note: test"));
        return failure(kind, "Failed", said.unwrap_or_default());
    };
    let lines = panic[3].lines().take_while(|line| !line.starts_with("note: ") && *line != "FAILED");
    let message = lines.collect::<Vec<_>>().join("\n");
    let kind = if NOT_REFUSED.is_match(&message) { FailureKind::NotRefused } else { FailureKind::Assertion };
    let mut failure = failure(kind, "panic", message);
    let frame = Frame { path: panic[1].to_owned(), line: panic[2].parse().unwrap_or(1), in_test: false };
    failure.error.frames.extend(Some(frame).filter(|frame| !frame.path.starts_with('/')));
    failure.error.is_fatal = true;
    failure
}

pub fn report(test: &Test, output: &str) -> Option<Report> {
    let summary = SUMMARY.captures_iter(output).last()?;
    let said = match (&summary[1], &summary[2], &summary[3]) {
        ("1", "0", "0") => Said::Passed,
        ("0", "0", _) => Said::Skipped,
        _ => Said::Failed(panic_in(output)),
    };
    Some(Report { name: test.name.clone(), said, seconds: summary[4].parse().unwrap_or_default() })
}
