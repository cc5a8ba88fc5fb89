//! Reads the runner's report.

use std::collections::BTreeMap;
use std::sync::Arc;

use provefix_evidence::Location;
use provefix_sandbox::End;
use serde::Deserialize;

use crate::results::{SIGXCPU, describe};
use crate::{Ending, Failure, FailureKind, Observed, Raised, TestResult, TestRun};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Collected { ids: Vec<String>, uncollected: BTreeMap<String, String> },
    Started { id: String },
    Result(Box<Reported>),
    Finished { modules: BTreeMap<String, String> },
    NeedsColdStart {},
}

#[derive(Deserialize)]
struct Reported {
    id: String,
    phases: Vec<(String, String)>,
    failure: Option<Raised>,
    hung: bool,
    seconds: f64,
    cpu_seconds: f64,
    /// Functions are numbered in the order in which results name them.
    #[serde(default)]
    named: Vec<(String, u32)>,
    functions: Vec<usize>,
    entries: Vec<usize>,
    observed: Option<Observed>,
}

pub fn read(report: &[u8], end: End) -> TestRun {
    let (mut run, mut known) = (TestRun::default(), Vec::new());
    let (mut running, mut finished, mut garbled) = (None, false, false);
    for event in serde_json::Deserializer::from_slice(report).into_iter() {
        garbled |= finished || event.is_err();
        match event {
            Ok(Event::Collected { ids, uncollected }) => (run.collected, run.uncollected) = (ids, uncollected),
            Ok(Event::Started { id }) => running = Some(id),
            Ok(Event::Result(reported)) => {
                garbled |= running.take().as_ref() != Some(&reported.id);
                run.results.push(reported.into_result(&mut known));
            }
            Ok(Event::Finished { modules }) => (run.modules, finished) = (modules, true),
            Ok(Event::NeedsColdStart {}) => run.needs_cold_start = true,
            Err(_) => break,
        }
    }
    let any_failed = run.results.iter().any(|result| result.failure().is_some());
    let agrees = match end {
        End::Exited(0) => !any_failed,
        End::Exited(1) => any_failed || !run.uncollected.is_empty(),
        End::Exited(5) => run.collected.is_empty(),
        _ => false,
    };
    run.inconsistency = match (garbled, finished, agrees) {
        (true, _, _) => Some("the runner's report is garbled".to_owned()),
        (_, false, _) => Some(format!("the runner stopped before its end ({})", describe(end))),
        (_, _, false) => Some(format!("the runner's report disagrees with how it ended ({})", describe(end))),
        _ => None,
    };
    run.results.extend(running.map(|id| cut_short(id, end)));
    run
}

fn named(id: String, ending: Ending) -> TestResult {
    let before = |separator| id.split(separator).next().unwrap_or_default().to_owned();
    let family = before("[");
    let function = family.rsplit("::").next().unwrap_or_default().to_owned();
    TestResult { file: before("::"), family, function, id, ending, ..TestResult::default() }
}

fn cut_short(id: String, end: End) -> TestResult {
    let (kind, name) = match end {
        End::TimedOut | End::Signalled(SIGXCPU) => (FailureKind::Hang, "Hang"),
        End::Exited(_) => (FailureKind::Broken, "Exit"),
        _ => (FailureKind::Crash, "Crash"),
    };
    let error = Raised { types: vec![name.to_owned()], message: describe(end), ..Raised::default() };
    named(id, Ending::Failed(Failure { kind, error }))
}

impl Reported {
    fn into_result(self, known: &mut Vec<Arc<Location>>) -> TestResult {
        let had = |phase: &str, outcome: &str| self.phases.iter().any(|seen| seen.0 == phase && seen.1 == outcome);
        let failed_in_call = had("call", "failed");
        let ending = if self.hung || failed_in_call || had("setup", "failed") || had("teardown", "failed") {
            let error = self.failure.unwrap_or_default();
            let kind = match (self.hung, failed_in_call) {
                (true, _) => FailureKind::Hang,
                (_, true) => classify(&error),
                _ => FailureKind::Broken,
            };
            Ending::Failed(Failure { kind, error })
        } else if had("call", "passed") {
            Ending::Passed
        } else {
            Ending::Skipped
        };
        known.extend(self.named.into_iter().map(|(path, line)| Arc::new(Location { path, line })));
        let locations = |numbers: Vec<usize>| numbers.iter().filter_map(|number| known.get(*number).cloned()).collect();
        TestResult {
            seconds: self.seconds,
            cpu_seconds: self.cpu_seconds,
            functions: locations(self.functions),
            entries: locations(self.entries),
            observed: self.observed,
            ..named(self.id, ending)
        }
    }
}

fn classify(error: &Raised) -> FailureKind {
    let is = |names: &[&str]| error.types.iter().any(|name| names.contains(&name.as_str()));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| error.message.contains(phrase));
    let in_project = error.frames.last().is_some_and(|frame| !frame.in_test);
    let expects_call = says(&["where False = <", "where 0 = <"]) && says(&[">.called", ">.call_count"]);
    let wrong_call = is(&["TypeError"]) && says(&["unexpected keyword argument", "positional argument"]);
    if is(&["TimeoutExpired"]) || (is(&["Failed"]) && error.message.starts_with("Timeout")) {
        FailureKind::Hang
    } else if is(&["AssertionError", "Failed"]) && !in_project {
        if says(&["DID NOT WARN", " not triggered", "no logs of level", "' to have been called", "' to be called"])
            || expects_call
        {
            FailureKind::Incidental
        } else if says(&["DID NOT RAISE", " not raised"]) {
            FailureKind::NotRefused
        } else if says(&["hasattr("]) {
            FailureKind::Broken
        } else {
            FailureKind::Assertion
        }
    } else if is(&["CalledProcessError"]) && error.origin().is_none() {
        FailureKind::Assertion
    } else if error.origin().is_some() && !is(&["ImportError"]) && (in_project || !wrong_call) {
        FailureKind::Exception
    } else {
        FailureKind::Broken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSING: &str = r#"{"collected":{"ids":["t.py::a[1]"],"uncollected":{}}}
{"started":{"id":"t.py::a[1]"}}
{"result":{"id":"t.py::a[1]","phases":[["call","passed"]],"failure":null,"hung":false,"seconds":0,"cpu_seconds":0,"functions":[],"entries":[],"observed":null}}
{"finished":{"modules":{}}}
"#;

    #[test]
    fn a_whole_report_with_exit_code_zero_is_consistent() {
        let run = read(PASSING.as_bytes(), End::Exited(0));
        assert_eq!(run.inconsistency, None);
        assert_eq!(run.passed().map(|result| result.family.as_str()).collect::<Vec<_>>(), ["t.py::a"]);
    }

    #[test]
    fn a_green_report_with_a_failing_exit_code_is_inconsistent() {
        assert!(read(PASSING.as_bytes(), End::Exited(1)).inconsistency.is_some());
    }

    #[test]
    fn a_report_cut_anywhere_is_inconsistent() {
        for length in 0..PASSING.trim_end().len() {
            assert!(read(&PASSING.as_bytes()[..length], End::Exited(0)).inconsistency.is_some(), "{length}");
        }
    }

    #[test]
    fn events_in_any_order_pass_a_test_only_if_it_started_and_the_report_then_ended() {
        let events: Vec<&str> = PASSING.lines().chain(["{", "null", r#"{"started":{"id":"t.py::b"}}"#]).collect();
        let (mut random, mut green) = (fastrand::Rng::with_seed(7), 0);
        for _ in 0..20_000 {
            let drawn: Vec<usize> = (0..random.usize(1..6)).map(|_| random.usize(..events.len())).collect();
            let report = drawn.iter().map(|index| events[*index]).collect::<Vec<_>>().join("\n");
            let run = read(report.as_bytes(), End::Exited(0));
            if run.inconsistency.is_none() && run.passed().count() > 0 {
                green += 1;
                let steps: Vec<usize> = drawn.into_iter().filter(|index| *index != 0).collect();
                assert_eq!(steps.windows(2).filter(|pair| *pair == [1, 2]).count(), run.passed().count(), "{report}");
                assert!(report.ends_with(events[3]) && !steps.contains(&4) && !steps.contains(&5), "{report}");
            }
        }
        assert!(green > 0);
    }

    #[test]
    fn the_test_that_was_running_when_the_runner_died_has_crashed() {
        let run = read(br#"{"started":{"id":"t.py::a"}}"#, End::Signalled(11));
        assert_eq!(run.results[0].failure().map(|failure| failure.kind), Some(FailureKind::Crash));
    }
}
