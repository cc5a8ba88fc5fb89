use std::time::{Duration, Instant};

use provefix_evidence::Sha256;
use provefix_sandbox::{Cancel, End, Error, Executor, Limits, Trial};

use crate::caller;
use crate::fixture::{Fixture, Sleepers, shell};

fn limited(script: &str, set: impl FnOnce(&mut Limits)) -> Trial {
    let mut trial = shell(script);
    trial.limits.time = Duration::from_secs(30);
    set(&mut trial.limits);
    trial
}

fn end(trial: &Trial) -> End {
    Fixture::new().run(trial).steps[0].end
}

tests! {
    fn a_time_out_leaves_no_process() {
        let sleepers = Sleepers::new();
        let trial = limited(&sleepers.script(), |limits| limits.time = Duration::from_secs(1));
        std::thread::scope(|scope| {
            scope.spawn(|| sleepers.wait_for(2));
            assert_eq!(end(&trial), End::TimedOut);
        });
        assert_eq!(sleepers.count(), 0);
    }

    fn a_cancelled_batch_ends_promptly_and_leaves_no_process() {
        let (fixture, sleepers, cancel) = (Fixture::new(), Sleepers::new(), Cancel::default());
        let trials = vec![shell(&sleepers.script()); 5];
        std::thread::scope(|scope| {
            let batch = scope.spawn(|| fixture.native.run(&trials, &cancel, &|_, _| panic!("nothing ends by itself")));
            sleepers.wait_for(4);
            let start = Instant::now();
            cancel.cancel();
            assert!(matches!(batch.join().unwrap(), Err(Error::Cancelled)));
            assert!(start.elapsed() < Duration::from_secs(5));
        });
        assert_eq!(sleepers.count(), 0);
    }

    fn killing_the_caller_leaves_no_process() {
        for executor in ["native", "local"] {
            let (fixture, sleepers) = (Fixture::new(), Sleepers::new());
            let mut caller = caller::command(&fixture, executor, &sleepers.script()).spawn().unwrap();
            sleepers.wait_for(2);
            caller.kill().unwrap();
            caller.wait().unwrap();
            sleepers.wait_for(0);
        }
    }

    fn memory_is_limited() {
        let script = "(head -c 100M /dev/zero; sleep 1) | tail >/dev/null";
        assert_eq!(end(&limited(script, |limits| limits.memory_bytes = 30 << 20)), End::OutOfMemory);
        assert_eq!(end(&limited(script, |limits| limits.memory_bytes = 300 << 20)), End::Exited(0));
    }

    fn processes_are_limited() {
        let script = "exec sh -c 'for n in 1 2 3 4 5 6 7 8 9; do sleep 9 & echo -n $n; done 2>/dev/null'";
        assert_eq!(Fixture::new().output(&limited(script, |limits| limits.processes = 5)), "1234");
    }

    fn the_disk_is_limited_in_every_writable_place() {
        for place in ["project", "/tmp", "/dev/shm"] {
            let trial = limited(&format!("head -c 8M /dev/zero >{place}/big"), |limits| limits.disk_bytes = 1 << 20);
            assert_eq!(end(&trial), End::OutOfDisk, "{place}");
        }
    }

    fn a_checkpoint_that_grows_too_large_is_not_kept() {
        let trial = limited("head -c 8M /dev/urandom >big; sleep 60", |limits| limits.disk_bytes = 1 << 20);
        let (checkpoint, outcome) = Fixture::new().native.derive(Sha256::of("key"), &trial).unwrap();
        assert_eq!((checkpoint, outcome.steps[0].end), (None, End::OutOfDisk));
    }

    fn output_and_collected_files_are_limited() {
        assert_eq!(end(&limited("yes", |limits| limits.output_bytes = 1000)), End::TooMuchOutput);
        let trial = Trial { collect: vec!["big".into()], ..limited("seq 9999 >big", |limits| limits.output_bytes = 1000) };
        let outcome = Fixture::new().run(&trial);
        assert_eq!((outcome.steps[0].end, outcome.files["big"].len()), (End::TooMuchOutput, 1000));
    }

    fn of_a_long_output_the_start_and_the_end_are_kept() {
        let output = Fixture::new().output(&shell("seq 600000"));
        assert!(output.starts_with("1\n2\n") && output.ends_with("\n600000\n") && output.contains("bytes left out"));
        assert!(output.len() < 3 << 20);
    }
}
