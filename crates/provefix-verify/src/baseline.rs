//! The suite's results on the unchanged tree, kept for as long as its checkpoint.

use std::fs;
use std::sync::{Arc, PoisonError};

use provefix_evidence::{Edits, Event, Source};
use provefix_project::{Plan, Start, TestRun};
use provefix_sandbox::{Cancel, Outcome};

use crate::bench::{Bench, Logged};
use crate::{Error, Session, parallel};

pub struct Baseline {
    pub plain: TestRun,
    pub log: Source,
    pub output: String,
    /// A second run, which records the functions that each test calls. It also shows which tests are steady.
    pub profiled: TestRun,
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
        let patience = self.settings.test_cpu_seconds;
        let plan = Plan {
            profile,
            cpu_seconds: Some(patience * 6.0),
            cpu_seconds_after_hang: Some(patience / 5.0),
            ..Plan::default()
        };
        let path =
            self.cache.join(format!("{}-{patience}-{}", self.base.id(), if profile { "profiled" } else { "plain" }));
        if let Some(outcome) = fs::read(&path).ok().and_then(|bytes| postcard::from_bytes::<Outcome>(&bytes).ok()) {
            return bench.log("the suite, kept from an earlier run", &Edits::new(), &plan, outcome);
        }
        self.run.record(Event::Stage { text: "running the suite on the base".to_owned() })?;
        let outcome = bench.cold_outcome(&plan, None)?;
        let bytes = postcard::to_stdvec(&outcome).unwrap_or_default();
        let logged = bench.log("the suite", &Edits::new(), &plan, outcome)?;
        // A run that was cut short may do better next time. A cache that cannot be written only costs time.
        if logged.run.inconsistency.is_none() {
            let draft = fs::create_dir_all(&self.cache).and_then(|()| tempfile::NamedTempFile::new_in(&self.cache));
            let _ = draft.and_then(|draft| fs::write(&draft, bytes).and_then(|()| Ok(draft.persist(path)?)));
        }
        Ok(logged)
    }
}
