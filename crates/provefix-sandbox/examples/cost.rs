//! Measures what the sandbox adds to a trial and to a fork, beside bubblewrap. `benchmarks/run` calls it.

use std::error::Error;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use provefix_evidence::Edits;
use provefix_sandbox::{Cancel, Checkpoint, Executor, Fork, Native, Step, Store, Trial};

const ROUNDS: usize = 200;
/// Answers at once, so that only the sandbox's share is measured.
const RUNNER: &str = "exec 0<&$PROVEFIX_WARM_FD 1>&0; echo ready; while read; do echo done 0; done";

const BUBBLEWRAP: &str = "--unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp true";

fn main() -> Result<(), Box<dyn Error>> {
    provefix_sandbox::guest_main();
    let cache = tempfile::tempdir()?;
    let store = Store::open(cache.path())?;
    let native = Native::new(&store, 1);

    let [small, large] = [1, 500].map(|megabytes| on_tree(&native, &store, megabytes));
    let [small, large] = [small?, large?].map(|trial| {
        let native = &native;
        move || Ok(native.run_one(&trial, &Cancel::default())?.succeeded())
    });
    let mut runner = native.warm(&trial(&["bash", "-c", RUNNER]))?.ok_or("the runner did not start")?;
    let fork = Fork { files: Edits::new(), collect: Vec::new(), time: Duration::from_secs(10) };
    let bubblewrap = || Ok(Command::new("bwrap").args(BUBBLEWRAP.split(' ')).status()?.success());

    let [small, large, bubblewrap, fork] =
        medians([&mut { small }, &mut { large }, &mut { bubblewrap }, &mut || Ok(runner.fork(&fork)?.is_some())])?;
    Ok(writeln!(std::io::stdout(), "{small} {large} {bubblewrap} {fork}")?)
}

/// A trial of `true` on a tree of this size, in files of 100 kB.
fn on_tree(native: &Native, store: &Store, megabytes: usize) -> Result<Trial, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let paths: Vec<String> = (0..megabytes * 10).map(|number| number.to_string()).collect();
    paths.iter().try_for_each(|path| std::fs::write(folder.path().join(path), [1; 100_000]))?;
    let checkpoint = native.with_tree(&Checkpoint::default(), &store.import(folder.path(), &paths)?)?;
    Ok(Trial { checkpoint, ..trial(&["true"]) })
}

fn trial(command: &[&str]) -> Trial {
    let command = command.iter().map(|word| word.to_string()).collect();
    Trial { steps: vec![Step { command, ..Step::default() }], ..Trial::default() }
}

type Round<'a> = &'a mut dyn FnMut() -> Result<bool, Box<dyn Error>>;

/// In milliseconds. They take turns, so that a busy moment is shared.
fn medians<const N: usize>(mut rounds: [Round<'_>; N]) -> Result<[f64; N], Box<dyn Error>> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        for (succeeds, times) in rounds.iter_mut().zip(&mut times) {
            let start = Instant::now();
            succeeds()?.then_some(()).ok_or("a round failed")?;
            times.push(start.elapsed());
        }
    }
    Ok(times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1000.0))
}
