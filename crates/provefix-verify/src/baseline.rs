//! The suite's results on the unchanged tree, kept for as long as its checkpoint.

use std::sync::{Arc, PoisonError};

use provefix_evidence::Source;
use provefix_project::{Plan, Start, TestRun};
use provefix_sandbox::Cancel;

use crate::bench::{Bench, Logged};
use crate::scope::Part;
use crate::subject::Subject;
use crate::{Error, Session, parallel};

pub type Baselines = Vec<(Part, Arc<Baseline>)>;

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

impl Subject<'_> {
    pub fn baseline(&self) -> Result<Arc<Baseline>, Error> {
        self.session.baseline(&self.part)
    }
}

impl Session<'_> {
    pub(crate) fn baseline(&self, part: &Part) -> Result<Arc<Baseline>, Error> {
        let mut known = self.baseline.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, baseline)) = known.iter().find(|(own, _)| own == part) {
            return Ok(Arc::clone(baseline));
        }
        let history = self.history();
        if !self.is_scouting {
            self.announce(self.forecast(part, &history))?;
        }
        let bench = Bench::new(self, self.base, "base", Start::default(), &Cancel::default());
        let (plain, profiled) = parallel::both(|| self.suite(&bench, part, false), || self.suite(&bench, part, true))?;
        let baseline = Baseline { plain: plain.run, log: plain.log, output: plain.output, profiled: profiled.run };
        self.add_to_history(history, &baseline, part.within.as_deref());
        let baseline = Arc::new(baseline);
        known.push((part.clone(), Arc::clone(&baseline)));
        Ok(baseline)
    }

    fn suite(&self, bench: &Bench<'_>, part: &Part, profile: bool) -> Result<Logged, Error> {
        let plan = Plan { profile, reusable: true, within: part.within.clone(), ..Plan::default() };
        let mut logged = bench.cold("the suite", &self.patient(plan), self.scouting_time())?;
        logged.run.uncollected.retain(|path, _| part.overlaps(path));
        Ok(logged)
    }

    /// Adds the limits for a test of the suite whose usual time is not known.
    pub(crate) fn patient(&self, plan: Plan) -> Plan {
        let seconds = self.settings.test_cpu_seconds;
        Plan { cpu_seconds: Some(seconds * 6.0), cpu_seconds_after_hang: Some(seconds / 5.0), ..plan }
    }
}
