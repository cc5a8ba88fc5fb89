use serde::{Deserialize, Serialize};

use crate::{Gate, Report, Status, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Detected,
    Reproducible,
    Contextualized,
    Proposed,
    Plausible,
    Verified,
}

const STEPS: [State; 6] =
    [State::Detected, State::Reproducible, State::Contextualized, State::Proposed, State::Plausible, State::Verified];

/// How far a finding has come. It starts as detected and moves one step at a time, even when read from a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<State>", try_from = "Vec<State>")]
pub struct Progress {
    steps_taken: usize,
}

impl Progress {
    pub fn state(self) -> State {
        STEPS[self.steps_taken]
    }

    #[must_use]
    pub fn advance(self) -> Self {
        Self { steps_taken: (self.steps_taken + 1).min(STEPS.len() - 1) }
    }

    pub(crate) fn of(report: &Report, has_context: bool, has_patch: bool) -> Self {
        let reproducer = report.gates.iter().find(|gate| gate.name == Gate::Reproducer).map(|gate| gate.status);
        let conditions = [
            // The gate fails when the flaw shows on the patch as well as on the base.
            report.reason.is_none() && matches!(reproducer, Some(Status::Passed | Status::Failed)),
            has_context || has_patch,
            has_patch,
            reproducer == Some(Status::Passed) && matches!(report.verdict, Verdict::Plausible | Verdict::Verified),
            report.verdict == Verdict::Verified,
        ];
        conditions.into_iter().take_while(|met| *met).fold(Self::default(), |progress, _| progress.advance())
    }
}

impl From<Progress> for Vec<State> {
    fn from(progress: Progress) -> Self {
        STEPS[..=progress.steps_taken].to_vec()
    }
}

impl TryFrom<Vec<State>> for Progress {
    type Error = &'static str;

    fn try_from(history: Vec<State>) -> Result<Self, Self::Error> {
        let steps_taken = history.len().checked_sub(1).filter(|_| STEPS.starts_with(&history));
        steps_taken.map(|steps_taken| Self { steps_taken }).ok_or("the history skips a state")
    }
}
