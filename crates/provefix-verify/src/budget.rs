//! What a spent time budget does to a judgement.

use provefix_evidence::{Gate, GateResult, Status, Verdict};

use crate::{Error, Judgement};

impl Error {
    pub fn is_out_of_time(&self) -> bool {
        use provefix_sandbox::Error::OutOfTime;
        matches!(self, Self::Sandbox(OutOfTime) | Self::Project(provefix_project::Error::Sandbox(OutOfTime)))
    }
}

/// It is required even if it was waived, since it might have found counter-evidence.
pub fn unfinished(name: Gate) -> GateResult {
    GateResult {
        name,
        status: Status::Undecided,
        required: true,
        summary: "the time budget was spent before it was done".to_owned(),
        claims: Vec::new(),
        settle: Some("Raise `--time-budget`, or narrow the suite with `--only-reaching` or `--select`.".to_owned()),
        seconds: 0.0,
    }
}

impl Judgement {
    /// The end of a run whose time was spent outside the gates.
    pub fn out_of_time(has_candidate: bool) -> Self {
        Self {
            verdict: if has_candidate { Verdict::Plausible } else { Verdict::NoPatch },
            reason: None,
            headline: "The time budget was spent before a patch was judged.".to_owned(),
            gates: vec![unfinished(Gate::Reproducer)],
            not_checked: vec!["Everything: the time budget was spent.".to_owned()],
            context: Vec::new(),
        }
    }
}
