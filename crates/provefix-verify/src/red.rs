//! The red half of the reproducer gate alone: does a test show the flaw on the base?

use provefix_evidence::{Candidate, ChangeSet, Claim, NotReproduced};
use provefix_project::{Plan, Stop, TestResult};

use crate::gates::reproducer::{SHORTEST_HANG, is_other_crash, run_red, shows_flaw, why_not_red};
use crate::subject::Subject;
use crate::wording::{self, code, ending};
use crate::{Error, Session};

const MOST_CLAIMS: usize = 8;

pub enum Showing {
    /// At least one claim, each about a red test.
    Flaw(Vec<Claim>),
    /// Only the comparison with a patch can tell.
    Open(Claim),
    Not(NotReproduced, Claim),
}

impl Showing {
    pub fn claims(&self) -> &[Claim] {
        match self {
            Self::Flaw(claims) => claims,
            Self::Open(claim) | Self::Not(_, claim) => std::slice::from_ref(claim),
        }
    }
}

impl Session<'_> {
    pub fn try_on_base(&self, tests: &ChangeSet) -> Result<Showing, Error> {
        let candidate = Candidate::of_tests(tests.clone());
        let subject = Subject::new(self, &candidate)?;
        if subject.regression.files.is_empty() {
            let text = "none of the given files is one that the project's runner collects tests from";
            return Ok(Showing::Open(Claim::new(text, [subject.tests_patch])));
        }
        self.base.keep_build(self.executor, &subject.regression.edits)?;
        let plan = Plan { stop: Stop::AtHang, reusable: true, ..subject.regression.plan(self) };
        let (red, logs) = run_red(&subject, &plan)?;
        let is_red =
            |test: &&TestResult| test.failure().is_some_and(|own| shows_flaw(own) && !is_other_crash(self, own));
        let claim = |test: &TestResult| {
            let text = match self.script_in(&test.file) {
                Some(script) => format!("the script shows the flaw: {}", code(&script.symptom.to_string())),
                None => format!("{} {}", code(&test.id), ending(Some(test))),
            };
            Claim::new(format!("on the base, {text}"), logs.clone()).showing(wording::failure(&red, &test.id))
        };
        let claims: Vec<Claim> = red.run.results.iter().filter(is_red).take(MOST_CLAIMS).map(claim).collect();
        if !claims.is_empty() {
            return Ok(Showing::Flaw(claims));
        }
        let is_slow = |test: &&TestResult| test.cpu_seconds >= SHORTEST_HANG && self.script_in(&test.file).is_none();
        if let Some(slow) = red.run.passed().find(is_slow) {
            let (test, seconds) = (code(&slow.id), slow.cpu_seconds);
            let text =
                format!("on the base, {test} takes {seconds:.1} s, which is a hang if a patch makes it far quicker");
            return Ok(Showing::Open(Claim::new(text, logs)));
        }
        let (reason, claim) = why_not_red(&subject, &red)?;
        Ok(Showing::Not(reason, claim))
    }
}
