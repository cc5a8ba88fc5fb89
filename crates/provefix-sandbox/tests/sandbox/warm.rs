use std::time::Duration;

use provefix_sandbox::{End, Executor, Fork, Native, Outcome, Trial, WarmRunner};

use crate::fixture::{Fixture, Sleepers, edits, on, shell};

const RUNNER: &str = r#"
    echo starting; echo runner >project/own; rm -f project/removed
    echo ready >&$PROVEFIX_WARM_FD
    while read -u $PROVEFIX_WARM_FD; do
        (cd /provefix/project && . ./job)
        echo done $(($? << 8)) >&$PROVEFIX_WARM_FD
    done 2>/dev/null
"#;

fn start(fixture: &Fixture, trial: &Trial) -> Box<dyn WarmRunner> {
    fixture.native.warm(trial).unwrap().unwrap()
}

fn job(script: &str) -> Fork {
    Fork { files: edits(&[("project/job", script)]), collect: vec!["tmp/result".into()], time: Duration::from_secs(30) }
}

fn fork(runner: &mut dyn WarmRunner, job: &Fork) -> Outcome {
    runner.fork(job).unwrap().unwrap()
}

tests! {
    fn forks_start_from_the_runners_files_and_do_not_see_each_other() {
        let (fixture, sleepers) = (Fixture::new(), Sleepers::new());
        let tree = fixture.tree(&[("base", "base\n"), ("removed", "")]);
        let mut runner = start(&fixture, &on(&fixture.native.with_tree(&Default::default(), &tree).unwrap(), RUNNER));
        let litter = "echo 1 | tee base own new /tmp/result /dev/shm/new ~/new; sleep 0.1; exit 3";
        let first = fork(&mut *runner, &job(&format!("({}) & {litter}", sleepers.script())));
        assert_eq!((first.steps[0].end, first.steps[0].output.as_str()), (End::Exited(3), "1\n"));
        assert_eq!((&first.files["tmp/result"][..], sleepers.count()), (&b"1\n"[..], 0));
        let second = fork(&mut *runner, &job("cat base own; ls; find /tmp /dev/shm ~ -type f"));
        assert_eq!(second.steps[0].output, "base\nrunner\nbase\njob\nown\n");
        assert!(second.files.is_empty());
    }

    fn the_runner_outlives_a_fork_that_reaches_a_limit() {
        let (fixture, sleepers, mut trial) = (Fixture::new(), Sleepers::new(), shell(RUNNER));
        (trial.limits.memory_bytes, trial.limits.output_bytes, trial.limits.disk_bytes) = (30 << 20, 1000, 1 << 20);
        let mut runner = start(&fixture, &trial);
        for (job, end) in [
            (Fork { time: Duration::from_millis(200), ..job(&sleepers.script()) }, End::TimedOut),
            (Fork { time: Duration::ZERO, ..job(&sleepers.script()) }, End::TimedOut),
            (job("yes"), End::TooMuchOutput),
            (job("(head -c 100M /dev/zero; sleep 9) | tail"), End::OutOfMemory),
            (job("head -c 8M /dev/zero >big"), End::OutOfDisk),
        ] {
            assert_eq!((fork(&mut *runner, &job).steps[0].end, sleepers.count()), (end, 0));
        }
        assert_eq!(fork(&mut *runner, &job("echo fine")).steps[0].output, "fine\n");
    }

    fn a_runner_that_dies_or_talks_nonsense_gives_nothing() {
        let fixture = Fixture::new();
        assert!(fixture.native.warm(&shell("true")).unwrap().is_none());
        assert!(fixture.native.warm(&shell("echo hello >&$PROVEFIX_WARM_FD; sleep 9")).unwrap().is_none());
        for script in ["kill -9 $$", "echo nonsense >&$PROVEFIX_WARM_FD"] {
            let mut runner = start(&fixture, &shell(RUNNER));
            assert!(runner.fork(&job(script)).unwrap().is_none());
            assert!(runner.fork(&job("true")).unwrap().is_none());
        }
    }

    fn an_idle_runner_holds_no_slot_and_outlasts_its_time_limit() {
        let (fixture, mut trial) = (Fixture::new(), shell(RUNNER));
        let native = Native::new(&fixture.store, 1);
        trial.limits.time = Duration::from_secs(1);
        let mut runner = native.warm(&trial).unwrap().unwrap();
        assert!(native.run_one(&shell("sleep 1"), &Default::default()).unwrap().succeeded());
        assert!(fork(&mut *runner, &job("true")).succeeded());
    }

    fn a_toolchain_below_tmp_is_there_in_every_fork() {
        let (fixture, mut trial) = (Fixture::new(), shell(RUNNER));
        let toolchain = fixture.host_folder(&[("tool", "here")]);
        trial.access.read_only = vec![toolchain.clone()];
        let mut runner = start(&fixture, &trial);
        for _ in 0..2 {
            assert_eq!(fork(&mut *runner, &job(&format!("cat {toolchain:?}/tool"))).steps[0].output, "here");
        }
    }
}
