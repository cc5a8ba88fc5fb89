//! Measures what the sandbox adds to a trial and to a fork: `cargo run -p provefix-sandbox --example cost`.

use std::error::Error;
use std::io::Write;
use std::time::{Duration, Instant};

use provefix_evidence::Edits;
use provefix_sandbox::{Cancel, Executor, Fork, Native, Step, Store, Trial};

const ROUNDS: usize = 200;
/// Answers at once, so that only the sandbox's share is measured.
const RUNNER: &str = "exec 0<&$PROVEFIX_WARM_FD 1>&0; echo ready; while read; do echo done 0; done";

fn main() -> Result<(), Box<dyn Error>> {
    provefix_sandbox::guest_main();
    let cache = tempfile::tempdir()?;
    let native = Native::new(&Store::open(cache.path())?, 1);

    let empty = trial(&["true"]);
    let cold = median(|| Ok(native.run_one(&empty, &Cancel::default())?.succeeded()))?;

    let mut runner = native.warm(&trial(&["bash", "-c", RUNNER]))?.ok_or("the runner did not start")?;
    let fork = Fork { files: Edits::new(), collect: Vec::new(), time: Duration::from_secs(10) };
    let warm = median(|| Ok(runner.fork(&fork)?.is_some()))?;

    Ok(writeln!(std::io::stdout(), "cold trial {cold:.1?}, fork {warm:.1?} (medians of {ROUNDS})")?)
}

fn trial(command: &[&str]) -> Trial {
    let command = command.iter().map(|word| word.to_string()).collect();
    Trial { steps: vec![Step { command, ..Step::default() }], ..Trial::default() }
}

fn median(mut succeeds: impl FnMut() -> Result<bool, provefix_sandbox::Error>) -> Result<Duration, Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        succeeds()?.then_some(()).ok_or("a round failed")?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[ROUNDS / 2])
}
