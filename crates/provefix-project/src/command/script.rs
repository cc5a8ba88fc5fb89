//! A report's script as one more command, judged from outside.

use provefix_sandbox::{End, Step};
use regex::Regex;

use super::CommandProject;
use super::steps::Label;
use crate::results::describe;
use crate::results::failure;
use crate::script::BREAKAGE;
use crate::{Failure, FailureKind, Script, Symptom};

const LEFT: &str = "[the script left its file]";
const WATCH_FILE: &str = r#"if [ -e "$0" ]; then echo "$0 is there before the script runs"; exit 126; fi
mark=$1; shift; "$@"; code=$?; [ ! -e "$0" ] || echo "$mark"; exit $code"#;
/// How `timeout` ends when the time is up.
const EXPIRED: End = End::Exited(124);

impl CommandProject {
    pub(super) fn script_step(&self, script: &Script, cpu_seconds: Option<f64>) -> Step {
        let mut command = match &script.symptom {
            Symptom::File(path) => ["sh", "-c", WATCH_FILE, path, LEFT].map(String::from).into(),
            Symptom::Timeout(seconds) => vec!["timeout".to_owned(), seconds.to_string()],
            _ => Vec::new(),
        };
        command.extend(script.interpreter.iter().chain([&script.path]).cloned());
        self.test_step(Label::Script(&script.path), command, cpu_seconds)
    }

    pub(super) fn script_failure(&self, output: &str, end: End) -> Option<Failure> {
        let symptom = &self.config.script.as_ref()?.symptom;
        let broke = |how: String| Some(failure(FailureKind::Broken, "ScriptBroke", how));
        if let Some(breakage) = BREAKAGE.find(output) {
            return broke(breakage.as_str().to_owned());
        } else if matches!(end, End::Exited(126 | 127)) {
            return broke(format!("{}: {}", describe(end), output.lines().last().unwrap_or_default()));
        }
        let is_expired = end == EXPIRED && matches!(symptom, Symptom::Timeout(_));
        let crash = self.crash(output, if is_expired { End::TimedOut } else { end }, true);
        let shows = match symptom {
            Symptom::Exit(code) => end == End::Exited((*code).into()),
            Symptom::Output(pattern) => Regex::new(&format!("(?m){pattern}")).is_ok_and(|own| own.is_match(output)),
            Symptom::File(_) => output.contains(LEFT),
            Symptom::Crash | Symptom::Timeout(_) => false,
        };
        match crash {
            _ if shows => {
                Some(failure(FailureKind::Assertion, "Failed", format!("the script shows the flaw: {symptom}")))
            }
            Some(crash) if !symptom.allows(crash.kind) => broke(crash.error.to_string()),
            other => other,
        }
    }
}
