//! Each test's step prints what it is before the test starts, so an outcome can be read by itself.

use provefix_sandbox::{Outcome, Step, StepOutcome};

use super::CommandProject;

/// Any other code could be the program's own way to refuse an input.
pub const SANITIZER_EXIT: i32 = 86;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Label<'a> {
    /// The reproducer command, on the input at this path.
    Input(&'a str),
    /// A report's script, at this path.
    Script(&'a str),
    /// One command of the suite.
    Suite(&'a str),
    /// The reproducer command, on the input with this number, or on all.
    Screen(&'a str),
    Fuzz,
}

impl<'a> Label<'a> {
    fn line(self) -> String {
        match self {
            Self::Input(path) => format!("[input] {path}"),
            Self::Script(path) => format!("[script] {path}"),
            Self::Suite(command) => format!("[suite] {command}"),
            Self::Screen(which) => format!("[screen] {which}"),
            Self::Fuzz => "[fuzz] ".to_owned(),
        }
    }

    fn of(step: &'a StepOutcome) -> Option<(Self, &'a str)> {
        let (line, output) = step.output.split_once('\n')?;
        let label = match line.split_once(' ')? {
            ("[input]", path) => Self::Input(path),
            ("[script]", path) => Self::Script(path),
            ("[suite]", command) => Self::Suite(command),
            ("[screen]", which) => Self::Screen(which),
            ("[fuzz]", _) => Self::Fuzz,
            _ => return None,
        };
        Some((label, output))
    }
}

/// The labelled steps, each with what its program printed.
pub fn labelled(outcome: &Outcome) -> impl Iterator<Item = (Label<'_>, &str, &StepOutcome)> {
    outcome.steps.iter().filter_map(|step| Label::of(step).map(|(label, output)| (label, output, step)))
}

impl CommandProject {
    /// By default a sanitizer may print its report, go on, and exit with 0.
    pub(super) fn bare_step(&self, command: Vec<String>) -> Step {
        let options = format!("halt_on_error=1:print_stacktrace=1:exitcode={SANITIZER_EXIT}");
        let mut environment = self.recipe.environment.clone();
        for name in ["UBSAN", "MSAN", "LSAN"] {
            environment.insert(format!("{name}_OPTIONS"), options.clone());
        }
        environment.insert("TSAN_OPTIONS".to_owned(), format!("{options}:atexit_sleep_ms=0"));
        environment.insert("ASAN_OPTIONS".to_owned(), options + ":handle_abort=1:handle_sigill=1:print_legend=0");
        let step = Step { command, directory: "project".to_owned(), ..Step::default() };
        let mut step = self.config.surroundings.with_variables(step, &self.root);
        step.environment.extend(environment);
        step
    }

    pub(super) fn test_step(&self, label: Label<'_>, command: Vec<String>, cpu_seconds: Option<f64>) -> Step {
        let limit = cpu_seconds.map(|seconds| format!("ulimit -S -t {};", seconds.ceil().max(1.0))).unwrap_or_default();
        let script = format!(r#"printf '%s\n' "$0"; {limit} exec "$@""#);
        let wrapper = ["sh".to_owned(), "-c".to_owned(), script, label.line()];
        Step { may_fail: true, ..self.bare_step(wrapper.into_iter().chain(command).collect()) }
    }
}

pub fn with_options(mut step: Step, more: &str) -> Step {
    for (_, options) in step.environment.iter_mut().filter(|(name, _)| name.ends_with("SAN_OPTIONS")) {
        *options = format!("{options}:{more}");
    }
    step
}
