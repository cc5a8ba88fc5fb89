//! Reads what the compiler prints, and a test's program with `-test.v`, which is the stream behind `go test -json`.

use crate::compiled::{CompileError, Files, Inventory, Report, Said, Test};
use crate::paths::{folder, pattern};
use crate::results::failure;
use crate::{Failure, FailureKind, Frame};

pattern!(TEST, r"(?m)^func ((?:Test|Fuzz|Example)(?:[^a-z(]\w*)?)\(");
pattern!(PLACE, r"^(?:\./)?(\S+\.go):(\d+)");
pattern!(EVENT, r"(?:=== (?:RUN|CONT|NAME) +|--- (PASS|FAIL|SKIP): )(\S+)(?: \(([0-9.]+)s\))?$");
pattern!(LOGGED, r"^\s+(\S+\.go):(\d+): (.*)");
pattern!(FATAL, r"(?m)^\s*(?:\S+\.go:\d+: )?(panic|fatal error|WARNING): (DATA RACE|.*)");
pattern!(
    NOT_REFUSED,
    r"(?i)\b(expect|want)\w*:? (an? |non-nil )?err|\bno error|\bgot:? <?nil|= <nil>|\bsucceeded|\baccepted|\bnot (be )?re(fus|ject)|should (have )?fail"
);

pub fn inventory(output: &str, files: &Files<'_>, root: &str) -> Inventory {
    let mut found = Inventory::default();
    for line in output.lines() {
        if let Some(program) = line.strip_prefix("[built] ") {
            let package = folder(program.strip_prefix(&format!("{root}/programs/")).unwrap_or(program));
            for file in files.paths().filter(|path| path.ends_with("_test.go") && folder(path) == package) {
                for name in
                    TEST.captures_iter(&files.text(file)).map(|own| own[1].to_owned()).filter(|own| own != "TestMain")
                {
                    let (file, folder, program) = (file.to_owned(), package.to_owned(), program.to_owned());
                    found.tests.push(Test { file, function: name.clone(), name, folder, program, target: Vec::new() });
                }
            }
        } else if !line.starts_with("[failed] # ") {
            let text = line.trim_start_matches("[failed] ");
            let place = PLACE.captures(text).and_then(|own| Some((own[1].to_owned(), own[2].parse().ok()?)));
            found.errors.push(CompileError { places: Vec::from_iter(place), text: text.to_owned() });
        }
    }
    found
}

/// A panic, a fatal error or a data race, with the project's frames of the first stack that follows it.
fn fatal_in(output: &str, root: &str) -> Option<Failure> {
    let found = FATAL.captures_iter(output).find(|own| &own[1] != "WARNING" || &own[2] == "DATA RACE")?;
    let mut failure = match (&found[1], found[2].trim_start_matches("runtime error: ")) {
        (_, message) if message.contains("are asleep") => failure(FailureKind::Hang, "Hang", message),
        ("panic", message) => failure(FailureKind::Broken, "panic", message),
        ("WARNING", _) => failure(FailureKind::Crash, "data race", ""),
        (_, message) => failure(FailureKind::Crash, message, ""),
    };
    let inside = format!("{root}/project/");
    let frames =
        output[found.get(0)?.end()..].lines().filter_map(|line| PLACE.captures(line.trim().strip_prefix(&inside)?));
    let frames = frames.filter(|own| !own[1].starts_with("provefixtap/")).take(20);
    failure.error.frames = frames
        .map(|own| Frame { path: own[1].to_owned(), line: own[2].parse().unwrap_or(1), in_test: false })
        .collect();
    failure.error.frames.reverse();
    failure.error.is_fatal = &found[1] == "panic";
    Some(failure)
}

fn is_within(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn reports(test: &Test, output: &str, root: &str) -> Vec<Report> {
    let (mut reports, mut logged, mut running) = (Vec::<Report>::new(), Vec::new(), String::new());
    for line in output.lines() {
        if let Some(own) = LOGGED.captures(line) {
            let frame = Frame { path: test.folder.clone() + &own[1], line: own[2].parse().unwrap_or(1), in_test: true };
            logged.push((running.clone(), frame, own[3].to_owned()));
        } else if let Some(event) = EVENT.captures(line) {
            let said = match event.get(1).map(|word| word.as_str()) {
                Some("PASS") => Said::Passed,
                Some("SKIP") => Said::Skipped,
                Some(_) => Said::Failed(failure(FailureKind::Assertion, "Failed", "")),
                None => {
                    running = event[2].to_owned();
                    Said::Nothing
                }
            };
            let seconds = event.get(3).and_then(|own| own.as_str().parse().ok()).unwrap_or_default();
            let report = Report { name: event[2].to_owned(), said, seconds };
            match reports.iter_mut().rfind(|known| known.name == report.name) {
                Some(known) if !matches!(known.said, Said::Failed(_)) => *known = report,
                Some(_) => {}
                None => reports.push(report),
            }
        }
    }
    let fatal = fatal_in(output, root);
    for report in &mut reports {
        let last = logged.iter().rfind(|(name, ..)| is_within(name, &report.name));
        let is_racy = last.is_some_and(|(.., message)| message.starts_with("race detected"));
        match (&mut report.said, fatal.as_ref().filter(|_| is_within(&running, &report.name) || is_racy), last) {
            (said @ (Said::Failed(_) | Said::Nothing), Some(fatal), _) => *said = Said::Failed(fatal.clone()),
            (Said::Failed(own), None, Some((_, frame, message))) => {
                own.kind = if NOT_REFUSED.is_match(message) { FailureKind::NotRefused } else { own.kind };
                (own.error.frames, own.error.message) = (vec![frame.clone()], message.clone());
            }
            _ => {}
        }
    }
    if reports.is_empty() && output.contains("no tests to run") {
        reports.push(Report { name: test.name.clone(), said: Said::Skipped, seconds: 0.0 });
    }
    reports.sort_by_key(|report| std::cmp::Reverse(report.name.matches('/').count()));
    reports
}
