//! What the suite will cost a run, before it starts.

use std::fmt;
use std::time::Duration;

use provefix_project::{Plan, Start};
use provefix_sandbox::Cancel;
use serde::Serialize;

use crate::bench::Bench;
use crate::history::History;
use crate::scope::{Change, Part};
use crate::wording::count;
use crate::{Error, Session};

const SAMPLE_SECONDS: f64 = 3.0;
const LONGEST_SAMPLE: Duration = Duration::from_secs(30);

#[derive(Serialize)]
pub struct Estimate {
    pub scope: Option<String>,
    pub tests: usize,
    /// How many of them have been timed, now or in an earlier run.
    pub timed: usize,
    /// For one pass.
    pub suite_seconds: f64,
    /// For all passes, by the clock, when the base's results are not kept yet.
    pub seconds: f64,
    pub jobs: usize,
}

impl Session<'_> {
    /// Collects the tests, and times a sample of those that no earlier run has timed.
    pub fn estimate(&self, change: Change) -> Result<Estimate, Error> {
        let (part, history) = (self.part(|| change, &[]), self.history());
        let plan = Plan { within: part.within.clone(), sample_seconds: Some(SAMPLE_SECONDS), ..Plan::default() };
        let bench = Bench::new(self, self.base, "base", Start::default(), &Cancel::default());
        let sample = bench.cold("a sample of the suite", &self.patient(plan), Some(LONGEST_SAMPLE))?;
        let run = &sample.run;
        if run.collected.is_empty() && run.inconsistency.is_some() {
            return Err(Error::RunnerDoesNotStart { output: sample.output });
        }
        let earlier = |id: &String| {
            let record = history.get(id.split("::").next()?)?;
            Some(record.seconds / record.tests.max(1) as f64)
        };
        let known: Vec<f64> = run.collected.iter().filter_map(earlier).collect();
        let sampled: Vec<f64> =
            run.results.iter().filter(|test| earlier(&test.id).is_none()).map(|test| test.seconds).collect();
        let typical = if sampled.is_empty() { &known } else { &sampled };
        let each = typical.iter().sum::<f64>() / typical.len().max(1) as f64;
        let seconds = known.iter().sum::<f64>() + each * (run.collected.len() - known.len()) as f64;
        Ok(self.for_suite(&part, run.collected.len(), known.len() + sampled.len(), seconds))
    }

    /// From earlier runs alone, which costs nothing.
    pub(crate) fn forecast(&self, part: &Part, history: &History) -> String {
        let records = history.iter().filter(|(path, _)| part.overlaps(path));
        match records.fold((0, 0.0), |sum, (_, record)| (sum.0 + record.tests, sum.1 + record.seconds)) {
            (0, _) => {
                "estimate: the suite runs up to three times and has not been timed; --estimate samples it".to_owned()
            }
            (tests, seconds) => self.for_suite(part, tests, tests, seconds).to_string(),
        }
    }

    /// The base's two passes run side by side, and the patch's is split.
    fn for_suite(&self, part: &Part, tests: usize, timed: usize, suite_seconds: f64) -> Estimate {
        let jobs = self.executor.jobs();
        let seconds = suite_seconds * (2.0 / jobs.min(2) as f64 + 1.0 / jobs as f64);
        Estimate { scope: part.description.clone(), tests, timed, suite_seconds, seconds, jobs }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |seconds: f64| match seconds < 120.0 {
            true => format!("{:.0} s", seconds.ceil()),
            false => format!("{:.0} min", seconds / 60.0),
        };
        write!(
            formatter,
            "estimate: about {} on {} for {} ({}, {} timed, {} a pass), besides the other gates",
            time(self.seconds),
            count(self.jobs, "job"),
            self.scope.as_deref().unwrap_or("the suite"),
            count(self.tests, "test"),
            self.timed,
            time(self.suite_seconds),
        )
    }
}
