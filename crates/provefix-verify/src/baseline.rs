//! The suite's results on the unchanged tree, kept for as long as its checkpoint.

use std::sync::{Arc, PoisonError};

use provefix_evidence::Source;
use provefix_project::{Plan, Start, TestRun};
use provefix_sandbox::Cancel;

use crate::bench::{Bench, Logged};
use crate::{Error, Session, parallel};

pub struct Baseline {
    pub plain: TestRun,
    pub log: Source,
    pub output: String,
    /// A second run, which records the functions that each test calls. It also shows which tests are steady.
    pub profiled: TestRun,
}

impl Baseline {
    pub fn started(&self) -> Result<&Self, Error> {
        let is_dead = self.plain.collected.is_empty() && self.plain.inconsistency.is_some();
        if is_dead { Err(Error::RunnerDoesNotStart { output: self.output.clone() }) } else { Ok(self) }
    }
}

impl Session<'_> {
    pub(crate) fn baseline(&self) -> Result<Arc<Baseline>, Error> {
        let mut slot = self.baseline.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(baseline) = &*slot {
            return Ok(Arc::clone(baseline));
        }
        let bench = Bench::new(self, self.base, "base", Start::default(), &Cancel::default());
        let (plain, profiled) = parallel::both(|| self.suite(&bench, false), || self.suite(&bench, true))?;
        let baseline = Baseline { plain: plain.run, log: plain.log, output: plain.output, profiled: profiled.run };
        Ok(Arc::clone(slot.insert(Arc::new(baseline))))
    }

    fn suite(&self, bench: &Bench<'_>, profile: bool) -> Result<Logged, Error> {
        bench.cold("the suite", &self.patient(Plan { profile, reusable: true, ..Plan::default() }), None)
    }

    /// Adds the limits for a test of the suite whose usual time is not known.
    pub(crate) fn patient(&self, plan: Plan) -> Plan {
        let seconds = self.settings.test_cpu_seconds;
        Plan { cpu_seconds: Some(seconds * 6.0), cpu_seconds_after_hang: Some(seconds / 5.0), ..plan }
    }
}
