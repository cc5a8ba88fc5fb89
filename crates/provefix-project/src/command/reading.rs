//! From how each process ended, and what it printed, to the results of tests.

use provefix_evidence::Finding;
use provefix_intake::sanitizer;
use provefix_sandbox::{End, Outcome};

use super::CommandProject;
use super::junit::{self, Case, State};
use super::steps::{Label, SANITIZER_EXIT, labelled};
use crate::results::{SIGNALLED, SIGXCPU, describe, failure};
use crate::{Ending, Failure, FailureKind, Frame, Observed, Plan, Raised, Role, TestResult, TestRun};

impl CommandProject {
    pub(super) fn read_tests(&self, plan: &Plan, outcome: &Outcome) -> TestRun {
        let mut run = TestRun { is_judged_outside: true, ..TestRun::default() };
        let result = |id: &str, file: &str, seconds: f64, ending: Ending| TestResult {
            id: id.to_owned(),
            file: file.to_owned(),
            family: id.to_owned(),
            function: id.to_owned(),
            ending,
            seconds,
            cpu_seconds: seconds,
            observed: plan.watch.as_ref().map(|_| Observed { spawned: true, ..Observed::default() }),
            ..TestResult::default()
        };
        let (mut cases, mut suite_ran) = (Vec::new(), false);
        for (label, output, step) in labelled(outcome) {
            let (id, file, failure) = match label {
                Label::Input(path) => (path, path, self.input_failure(output, step.end)),
                Label::Script(path) => (path, path, self.script_failure(output, step.end)),
                Label::Suite(command) => {
                    (command, "", self.crash(output, step.end, false).or_else(|| exit_failure(output, step.end)))
                }
                Label::Screen(_) | Label::Fuzz => continue,
            };
            let ending = failure.map_or(Ending::Passed, Ending::Failed);
            run.results.push(result(id, file, step.elapsed.as_secs_f64(), ending));
            suite_ran |= file.is_empty();
            cases.extend(output.lines().filter(|_| file.is_empty()).filter_map(automake_case));
        }
        if let Some(path) = self.recipe.junit.as_ref().filter(|_| suite_ran) {
            match outcome.files.get(path).and_then(|report| junit::read(report)) {
                // A runner that finds no test succeeds too.
                Some(reported) if reported.is_empty() => run.results.retain(|test| !test.file.is_empty()),
                Some(reported) => cases = reported,
                None => run.inconsistency = Some("the JUnit report is missing or cannot be read".to_owned()),
            }
        }
        for Case { id, seconds, state } in cases {
            let ending = match state {
                State::Passed => Ending::Passed,
                State::Skipped => Ending::Skipped,
                State::Failed(message) => Ending::Failed(failure(FailureKind::Assertion, "Failed", message)),
            };
            run.results.push(result(&id, "", seconds, ending));
        }
        // Several commands can make up one test, which passes when each of them does.
        let mut results: Vec<TestResult> = Vec::new();
        for test in run.results.drain(..).filter(|test| plan.select.as_ref().is_none_or(|ids| ids.contains(&test.id))) {
            match results.iter_mut().find(|known| known.id == test.id) {
                Some(known) if known.failure().is_none() && !test.passed() => *known = test,
                Some(known) => known.cpu_seconds = known.cpu_seconds.max(test.cpu_seconds),
                None => results.push(test),
            }
        }
        if let Some(step) = outcome.steps.last().filter(|_| !outcome.succeeded() && labelled(outcome).next().is_none())
        {
            run.uncollected.insert("the build".to_owned(), step.output.clone());
            run.inconsistency = Some(format!("the build failed ({})", describe(step.end)));
        }
        if plan.modules {
            run.modules = self.builds.sources.iter().map(|path| (path.clone(), path.clone())).collect();
        }
        TestRun { collected: results.iter().map(|test| test.id.clone()).collect(), results, ..run }
    }

    /// A program that takes an input may refuse it with an exit code. One that takes none has nothing to refuse.
    pub(super) fn input_failure(&self, output: &str, end: End) -> Option<Failure> {
        let named = self.failure.as_ref().and_then(|pattern| pattern.find(output));
        let crash = self.crash(output, end, true).map(|crash| match crash.kind {
            FailureKind::Crash if self.failure.is_some() && named.is_none() && !is_exhaustion(&crash) => {
                Failure { kind: FailureKind::Incidental, ..crash }
            }
            _ => crash,
        });
        let matched = || {
            let start = output[..named?.start()].rfind('\n').map_or(0, |newline| newline + 1);
            Some(failure(FailureKind::Assertion, "Failure", output[start..].lines().next()?.to_owned()))
        };
        let exited = || {
            let own = exit_failure(output, end)?;
            match (own.kind, self.config.gates.reproduce_alone(), &self.failure) {
                (FailureKind::Broken, ..) | (_, true, None) => Some(own),
                (_, true, Some(_)) => Some(Failure { kind: FailureKind::Incidental, ..own }),
                _ => None,
            }
        };
        crash.or_else(matched).or_else(exited)
    }

    /// A suite may expect a report of one of its own tests, so there `any_report` is false and the exit code decides.
    pub(super) fn crash(&self, output: &str, end: End, any_report: bool) -> Option<Failure> {
        let reports =
            if any_report || end != End::Exited(0) { sanitizer::reports(output.as_bytes()) } else { Vec::new() };
        let bare = |kind: &str, cwe: Option<u32>| Finding {
            crash: Some(kind.to_owned()),
            cwe: cwe.map(provefix_evidence::Cwe),
            summary: Some(describe(end)),
            ..Finding::default()
        };
        let finding = match (reports.first(), end) {
            (Some(report), _) => report.finding(&self.repository),
            (_, End::TimedOut | End::Signalled(SIGXCPU)) => bare("timeout", Some(400)),
            (_, End::Exited(code)) if code == SIGNALLED + SIGXCPU => bare("timeout", Some(400)),
            (_, End::OutOfMemory | End::OutOfDisk | End::TooMuchOutput) => bare("out-of-memory", Some(770)),
            (_, End::Signalled(_) | End::Exited(SANITIZER_EXIT | 129..=159)) => bare("deadly-signal", None),
            (_, End::Exited(_)) => return None,
        };
        let name = finding.crash.clone().unwrap_or_default();
        let frames = finding.stack.iter().rev().filter_map(|frame| {
            let place = frame.location().filter(|place| self.tree.contains(&place.path))?;
            Some(Frame { in_test: self.layout.role(&place.path) == Role::Test, path: place.path, line: place.line })
        });
        let kind = if name == "timeout" { FailureKind::Hang } else { FailureKind::Crash };
        let summary = finding.summary.clone().unwrap_or_default();
        let message = summary.split_once(&name).map_or(&*summary, |(_, rest)| rest).trim().to_owned();
        let error = Raised {
            types: vec![name],
            message,
            frames: frames.collect(),
            crash: Some(finding.into()),
            ..Raised::default()
        };
        Some(Failure { kind, error })
    }
}

fn is_exhaustion(failure: &Failure) -> bool {
    failure.error.name() == "out-of-memory"
}

pub(super) fn exit_failure(output: &str, end: End) -> Option<Failure> {
    let kind = match end {
        End::Exited(0) => return None,
        End::Exited(126 | 127) => FailureKind::Broken,
        _ => FailureKind::Assertion,
    };
    let lines: Vec<&str> = output.lines().collect();
    Some(failure(kind, "Failed", format!("{}\n{}", describe(end), lines[lines.len().saturating_sub(3)..].join("\n"))))
}

/// A line of `make check`, such as `PASS: test_parser`.
fn automake_case(line: &str) -> Option<Case> {
    let (word, name) = line.split_once(": ").filter(|(_, name)| !name.contains(' '))?;
    let state = match word {
        "PASS" | "XFAIL" => State::Passed,
        "SKIP" => State::Skipped,
        "FAIL" | "XPASS" => State::Failed(String::new()),
        _ => return None,
    };
    Some(Case { id: name.to_owned(), seconds: 0.0, state })
}
