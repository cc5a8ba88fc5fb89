//! Splits a long suite into runs of neighbouring tests that take about as long as each other.

use provefix_project::TestResult;

/// A shard pays for a start and a collection of its own, so a shorter one would gain nothing.
const SHORTEST_SECONDS: f64 = 3.0;
const MOST_WAITING_SHARDS: usize = 12;

#[derive(Debug, Default)]
pub struct Shard {
    /// With `None`, the whole suite.
    pub tests: Option<Vec<String>>,
    /// It need not wait for a turn at a core.
    pub is_extra: bool,
}

pub fn shards(results: &[TestResult], jobs: usize) -> Vec<Shard> {
    let passed: Vec<&TestResult> = results.iter().filter(|test| test.passed()).collect();
    let (clock, processor) =
        passed.iter().fold((0.0, 0.0), |sum, test| (sum.0 + test.seconds, sum.1 + test.cpu_seconds));
    let mostly_waits = clock > processor * 4.0;
    let count =
        ((clock / SHORTEST_SECONDS) as usize).min(if mostly_waits && jobs > 1 { MOST_WAITING_SHARDS } else { jobs });
    if count < 2 {
        return vec![Shard::default()];
    }
    let (mut shards, mut spent) = (vec![Vec::new()], 0.0);
    for test in passed {
        if spent > 0.0 && spent + test.seconds / 2.0 > clock / count as f64 && shards.len() < count {
            shards.push(Vec::new());
            spent = 0.0;
        }
        spent += test.seconds;
        if let Some(last) = shards.last_mut() {
            last.push(test.id.clone());
        }
    }
    // With a shard on every core, the cheaper gates would have to wait for the end of the suite.
    let shard = |(index, tests)| Shard { tests: Some(tests), is_extra: mostly_waits || index + 1 == jobs };
    shards.into_iter().enumerate().map(shard).collect()
}

#[cfg(test)]
mod tests {
    use provefix_project::Ending;

    use super::*;

    #[test]
    fn every_passing_test_is_in_one_shard_and_the_order_is_kept() {
        let test = |number: usize| {
            let seconds = (number % 7) as f64;
            TestResult {
                id: number.to_string(),
                ending: Ending::Passed,
                seconds,
                cpu_seconds: seconds,
                ..TestResult::default()
            }
        };
        let results: Vec<TestResult> = (0..50).map(test).collect();
        let shards = shards(&results, 4);
        assert_eq!(shards.len(), 4);
        assert!(shards.into_iter().flat_map(|shard| shard.tests.unwrap()).eq(results.into_iter().map(|test| test.id)));
    }
}
