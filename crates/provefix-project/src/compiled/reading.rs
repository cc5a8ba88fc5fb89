//! A test passes when its process says so and ends well. Anything else is no pass.

use std::collections::BTreeSet;

use provefix_sandbox::{End, Outcome, StepOutcome};

use super::trial::{Heading, Label, id};
use super::{CompiledProject, Report, Said, notes};
use crate::results::{SIGNALLED, describe, failure};
use crate::{Ending, Failure, FailureKind, Plan, Role, TestResult, TestRun};

/// The exit codes of `run.sh` for a test that it did not start, and for one that used up its time.
const NOT_RUN: i32 = 125;
const KILLED: i32 = 137;

/// How a process ended that did not end by its own choice.
fn violent_end(end: End, output: &str) -> Option<Failure> {
    let name = match end {
        End::TimedOut | End::Exited(KILLED) => return Some(failure(FailureKind::Hang, "Hang", "out of time")),
        End::Exited(code) if code <= SIGNALLED => return None,
        _ if output.contains("has overflowed its stack") => "stack overflow".to_owned(),
        _ if output.contains("memory allocation of") => describe(End::OutOfMemory),
        End::Exited(code) => describe(End::Signalled(code - SIGNALLED)),
        other => describe(other),
    };
    let last = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    Some(failure(FailureKind::Crash, &name, last))
}

impl CompiledProject {
    pub(super) fn read_tests(&self, plan: &Plan, outcome: &Outcome) -> TestRun {
        let heading = outcome.steps.first().and_then(|step| serde_json::from_str::<Heading>(&step.output).ok());
        let mut run = TestRun { is_judged_outside: true, ..TestRun::default() };
        let Some(heading) = heading else {
            return TestRun { inconsistency: Some("no test was started".to_owned()), ..run };
        };
        let selected: Option<BTreeSet<&String>> = plan.select.as_ref().map(BTreeSet::from_iter);
        for step in &outcome.steps[1..] {
            let (label, output) = step.output.split_once('\n').unwrap_or_default();
            let label = serde_json::from_str::<Label>(label).ok();
            if label.is_none() || step.end == End::TimedOut {
                run.inconsistency = Some(format!("the tests stopped before their end ({})", describe(step.end)));
            }
            let Some(label) = label else { continue };
            let (test, own) = (&label.test, id(&label.test.file, &label.test.name));
            if step.end == End::Exited(NOT_RUN) && output.is_empty() {
                run.collected.push(own);
                continue;
            }
            let noted = String::from_utf8_lossy(outcome.files.get(&label.notes).map_or(&[], Vec::as_slice));
            let functions = notes::functions(&noted);
            run.is_judged_outside &= !label.is_canary;
            for (name, ending, seconds) in self.endings(&label, step, output) {
                let id = id(&test.file, &name);
                let is_selected = label.is_canary || selected.as_ref().is_none_or(|ids| ids.contains(&id));
                if !is_selected || (plan.watch.is_some() && id != own) {
                    continue;
                }
                let is_whole = !heading.is_blind && violent_end(step.end, output).is_none();
                run.collected.push(id.clone());
                run.results.push(TestResult {
                    family: self::id(&test.file, test.name.split('/').next().unwrap_or_default()),
                    function: plan.canary.clone().filter(|_| label.is_canary).unwrap_or_else(|| test.function.clone()),
                    file: test.file.clone(),
                    observed: plan.watch.as_ref().map(|watch| notes::observed(&noted, watch, is_whole)),
                    functions: functions.clone(),
                    cpu_seconds: seconds,
                    id,
                    ending,
                    seconds,
                    ..TestResult::default()
                });
            }
        }
        TestRun { uncollected: heading.errors, ..run }
    }

    /// Of the test's parts, and last of the test itself.
    fn endings(&self, label: &Label, step: &StepOutcome, output: &str) -> Vec<(String, Ending, f64)> {
        let (name, violent) = (&label.test.name, violent_end(step.end, output));
        let mut reports = self.setup.toolchain.reports(&label.test, output, &self.setup.root);
        reports.retain(|report| {
            report.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        });
        if reports.iter().all(|report| report.name != *name) {
            reports.push(Report { name: name.clone(), said: Said::Nothing, seconds: 0.0 });
        }
        let has_failure = reports.iter().any(|report| matches!(report.said, Said::Failed(_)));
        let ending = |Report { name, said, seconds }: Report| {
            let is_believable =
                step.end == End::Exited(0) || (name != label.test.name && (has_failure || violent.is_some()));
            let ending = match (said, &violent) {
                (Said::Passed, _) if is_believable => Ending::Passed,
                (Said::Skipped, _) => Ending::Skipped,
                (Said::Failed(failure), _) => Ending::Failed(self.placed(failure, label)),
                (_, Some(violent)) => return (name, Ending::Failed(violent.clone()), step.elapsed.as_secs_f64()),
                (_, None) => Ending::Failed(failure(FailureKind::Broken, "Exit", describe(step.end))),
            };
            (name, ending, seconds)
        };
        reports.into_iter().map(ending).collect()
    }

    /// A panic on a line of a test is how the test fails. One anywhere else has come out of the project.
    fn placed(&self, mut failure: Failure, label: &Label) -> Failure {
        for frame in &mut failure.error.frames {
            let is_inline =
                frame.path == label.test.file && label.inline.iter().any(|lines| lines.contains(&frame.line));
            frame.in_test = is_inline || self.setup.toolchain.role(&frame.path) == Role::Test;
            frame.line = (i64::from(frame.line) - if is_inline { label.shift } else { 0 }).max(1) as u32;
        }
        let error = &mut failure.error;
        if error.is_fatal && error.origin().is_none() && !error.frames.is_empty() {
            error.is_fatal = false;
        } else if error.is_fatal {
            // The numbers in a message follow the input, and its words tell one panic from another.
            let words =
                error.message.lines().next().unwrap_or_default().split(|own: char| own.is_ascii_digit() || own == ':');
            error.types = vec![format!("panic ({})", words.take(1).collect::<String>().trim())];
            failure.kind = FailureKind::Exception;
        }
        failure
    }
}
