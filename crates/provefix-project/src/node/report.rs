//! Reads the runner's report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use provefix_evidence::Location;
use provefix_sandbox::End;
use serde::Deserialize;

use crate::paths::pattern;
use crate::results::describe;
use crate::{Ending, Failure, FailureKind, Functions, Observed, Raised, TestResult, TestRun};

pattern!(TIMED_OUT, r"(?i)^(thrown: .)?(timeout of \d|exceeded timeout|test timed out)");
pattern!(
    NOT_REFUSED,
    r"(?m)Missing expected (exception|rejection)|did not throw|\] to throw( an error| \w+| '\w+')?$|instead of reject|to be rejected"
);
pattern!(INCIDENTAL, r#"expect\([^)]*\)\.toHaveBeen\w*Called|" to be called|\w to have been called"#);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Collected { tests: Vec<Turn> },
    Uncollected { file: String, error: String },
    Started { test: Turn },
    Result(Box<Reported>),
    Disagrees { how: String },
    Finished {},
}

/// One run of a test. Its slot is its place in the plan's selection.
#[derive(Deserialize, PartialEq)]
struct Turn {
    id: String,
    slot: usize,
    file: String,
    family: String,
    function: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum State {
    Passed,
    Skipped,
    Failed,
    Broken,
    Hung,
    Crashed,
}

#[derive(Deserialize)]
struct Reported {
    test: Turn,
    ending: State,
    error: Option<Raised>,
    #[serde(default)]
    seconds: f64,
    cpu_seconds: f64,
    /// Each as its line, a space and its path.
    #[serde(default)]
    functions: Vec<String>,
    #[serde(default)]
    entries: Vec<String>,
    observed: Option<Observed>,
}

/// Runners keep the order of their files. `by_slot` gives each result the place that its test has in the selection.
pub fn read(report: &[u8], end: End, by_slot: bool) -> TestRun {
    let (mut run, mut known, mut results) = (TestRun::default(), BTreeMap::new(), Vec::new());
    let (mut running, mut finished, mut garbled, mut ids) = (None, false, false, BTreeSet::new());
    for event in serde_json::Deserializer::from_slice(report).into_iter() {
        garbled |= finished || event.is_err();
        match event {
            Ok(Event::Collected { tests }) => {
                run.collected.extend(tests.into_iter().map(|test| test.id).filter(|id| ids.insert(id.clone())))
            }
            Ok(Event::Uncollected { file, error }) => drop(run.uncollected.insert(file, error)),
            Ok(Event::Started { test }) => running = Some(test),
            Ok(Event::Result(reported)) => {
                garbled |= running.take().as_ref() != Some(&reported.test) && reported.ending == State::Passed;
                results.push((reported.test.slot, reported.into_result(&mut known)));
            }
            Ok(Event::Disagrees { how }) => {
                run.inconsistency = Some(format!("no test failed, and the runner ended with {how}"))
            }
            Ok(Event::Finished {}) => finished = true,
            Err(_) => break,
        }
    }
    let any_failed = results.iter().any(|(_, result)| result.failure().is_some());
    if garbled {
        run.inconsistency = Some("the runner's report is garbled".to_owned());
    } else if !finished || end != End::Exited(any_failed.into()) {
        run.inconsistency = Some(format!("the runner's report does not agree with how it ended ({})", describe(end)));
    }
    if let Some(test) = running.filter(|_| !finished) {
        let ending = if end == End::TimedOut {
            State::Hung
        } else if matches!(end, End::Exited(_)) {
            State::Broken
        } else {
            State::Crashed
        };
        let error = Raised { types: vec!["Stopped".to_owned()], message: describe(end), ..Raised::default() };
        results.push((test.slot, test.into_result(&ending, error)));
    }
    if by_slot {
        // Where a run stopped early, a slot in between has no result, and an empty one keeps its place.
        let mut slots: BTreeMap<usize, TestResult> =
            results.into_iter().filter(|(slot, _)| *slot < u16::MAX.into()).collect();
        let count = slots.last_key_value().map_or(0, |(slot, _)| slot + 1);
        run.results = (0..count).map(|slot| slots.remove(&slot).unwrap_or_default()).collect();
    } else {
        run.results = results.into_iter().map(|(_, result)| result).collect();
    }
    run
}

impl Turn {
    fn into_result(self, state: &State, error: Raised) -> TestResult {
        let ending = match state {
            State::Passed => Ending::Passed,
            State::Skipped => Ending::Skipped,
            State::Failed => Ending::Failed(Failure { kind: classify(&error), error }),
            State::Broken => Ending::Failed(Failure { kind: FailureKind::Broken, error }),
            State::Hung => Ending::Failed(Failure { kind: FailureKind::Hang, error }),
            State::Crashed => Ending::Failed(Failure { kind: FailureKind::Crash, error }),
        };
        TestResult {
            id: self.id,
            file: self.file,
            family: self.family,
            function: self.function,
            ending,
            ..TestResult::default()
        }
    }
}

impl Reported {
    fn into_result(self, known: &mut BTreeMap<String, Arc<Location>>) -> TestResult {
        let mut locations = |places: Vec<String>| -> Functions {
            let location = |place: String| {
                let (line, path) = place.split_once(' ')?;
                let location = Location { path: path.to_owned(), line: line.parse().ok()? };
                Some(Arc::clone(known.entry(place).or_insert_with(|| Arc::new(location))))
            };
            places.into_iter().filter_map(location).collect()
        };
        TestResult {
            seconds: self.seconds,
            cpu_seconds: self.cpu_seconds,
            functions: locations(self.functions),
            entries: locations(self.entries),
            observed: self.observed,
            ..self.test.into_result(&self.ending, self.error.unwrap_or_default())
        }
    }
}

fn classify(error: &Raised) -> FailureKind {
    let is = |names: &[&str]| error.types.iter().any(|name| names.contains(&name.as_str()));
    let in_project = error.frames.last().is_some_and(|frame| !frame.in_test);
    // A test may throw an error of its own in place of an assertion.
    let is_tests_own = error.types == ["Error"] && error.origin().is_none() && error.test_line().is_some();
    let lacks_module =
        is(&["MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND"]) || error.message.starts_with("Cannot find module");
    // An assertion that something does not throw is red for a missing name too.
    let lacks_name = error.origin().is_none()
        && ["is not a function", "is not defined"].iter().any(|own| error.message.contains(own));
    if TIMED_OUT.is_match(&error.message) {
        FailureKind::Hang
    } else if lacks_module || lacks_name {
        FailureKind::Broken
    } else if (is(&["AssertionError", "JestAssertionError"]) && !in_project) || is_tests_own {
        match &*error.message {
            message if NOT_REFUSED.is_match(message) => FailureKind::NotRefused,
            message if INCIDENTAL.is_match(message) => FailureKind::Incidental,
            _ => FailureKind::Assertion,
        }
    } else if error.origin().is_some() {
        FailureKind::Exception
    } else {
        FailureKind::Broken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passing(slot: usize) -> String {
        let test = format!(r#"{{"id":"t.js::a","slot":{slot},"file":"t.js","family":"t.js::a","function":"a"}}"#);
        format!(
            r#"{{"started":{{"test":{test}}}}} {{"result":{{"test":{test},"ending":"passed","cpu_seconds":0}}}} {{"finished":{{}}}}"#
        )
    }

    #[test]
    fn only_a_whole_report_that_agrees_with_the_exit_code_is_consistent() {
        let report = passing(0);
        assert_eq!(read(report.as_bytes(), End::Exited(0), false).inconsistency, None);
        assert!(read(report.as_bytes(), End::Exited(1), false).inconsistency.is_some());
        assert!(
            (0..report.len())
                .all(|length| read(&report.as_bytes()[..length], End::Exited(0), false).inconsistency.is_some())
        );
    }

    #[test]
    fn a_result_takes_the_place_of_its_slot() {
        let run = read(passing(2).as_bytes(), End::Exited(0), true);
        assert_eq!(run.results.iter().map(TestResult::passed).collect::<Vec<_>>(), [false, false, true]);
    }
}
