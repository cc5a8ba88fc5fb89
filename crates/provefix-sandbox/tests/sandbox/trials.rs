use std::sync::Mutex;
use std::time::{Duration, Instant};

use provefix_evidence::File;
use provefix_sandbox::{Cancel, End, Executor, Step, Trial};

use crate::fixture::{Fixture, edits, on, shell, step};

tests! {
    fn steps_run_in_order_until_one_fails() {
        let first = Step {
            directory: "project".into(),
            environment: [("WORD".into(), "set".into())].into(),
            ..step("echo $PWD $WORD >/dev/stdout; echo error >&2; echo -n shared >/tmp/a")
        };
        let steps = vec![first, step("cat $TMPDIR/a; exit 3"), step("echo never")];
        let outcome = Fixture::new().run(&Trial { steps, ..Trial::default() });
        let seen: Vec<_> = outcome.steps.iter().map(|step| (step.end, step.output.as_str())).collect();
        assert_eq!(seen, [(End::Exited(0), "/provefix/project set\nerror\n"), (End::Exited(3), "shared")]);
    }

    fn a_crash_and_a_missing_program_are_outcomes_and_not_errors() {
        let fixture = Fixture::new();
        assert_eq!(fixture.run(&shell("kill -SEGV $$")).steps[0].end, End::Signalled(11));
        let missing = Step { command: vec!["no-such-program".into()], ..Step::default() };
        let outcome = fixture.run(&Trial { steps: vec![missing], ..Trial::default() });
        assert_eq!(outcome.steps[0].end, End::Exited(127));
        assert!(outcome.steps[0].output.contains("no-such-program"));
    }

    fn edits_apply_to_one_trial_only_and_are_newer_than_the_tree() {
        let fixture = Fixture::new();
        let tree = fixture.tree(&[("a", "old"), ("gone", ""), ("kept", "")]);
        let base = fixture.native.with_tree(&Default::default(), &tree).unwrap();
        let mut files = edits(&[("project/a", "new"), ("project/gone/b", "")]);
        files.insert("project/gone".into(), None);
        files.insert("project/run".into(), Some(File { bytes: "echo ran".into(), executable: true }));
        let script = "cd project; [ a -nt kept ] && ./run; echo -n er >>a; touch gone/c; cat a; ls gone";
        assert_eq!(fixture.output(&Trial { files, ..on(&base, script) }), "ran\nnewerb\nc\n");
        assert_eq!(fixture.output(&on(&base, "cd project; cat a; ls; date -r a +%Y")), "olda\ngone\nkept\n2000\n");
    }

    fn a_batch_reports_each_trial_under_its_index() {
        let trials: Vec<_> = (0..6).map(|index| shell(&format!("echo -n {index}"))).collect();
        let seen = Mutex::new(vec![String::new(); 6]);
        let record = |index: usize, mut outcome: provefix_sandbox::Outcome| {
            seen.lock().unwrap()[index] = outcome.steps.remove(0).output;
        };
        Fixture::new().native.run(&trials, &Cancel::default(), &record).unwrap();
        assert_eq!(seen.into_inner().unwrap().concat(), "012345");
    }

    fn callers_beyond_the_number_of_jobs_wait_their_turn() {
        let (fixture, start) = (Fixture::new(), Instant::now());
        std::thread::scope(|scope| {
            for _ in 0..=fixture.native.jobs() {
                scope.spawn(|| fixture.run(&shell("sleep 0.3")));
            }
        });
        assert!(start.elapsed() >= Duration::from_millis(600));
    }

    fn a_toolchain_is_found_through_a_link_and_may_be_one_file() {
        let fixture = Fixture::new();
        let folder = fixture.host_folder(&[("real/tool", "a"), ("certificate", "b"), ("other", "c")]);
        std::os::unix::fs::symlink("real", folder.join("link")).unwrap();
        let mut trial = shell(&format!("cd {folder:?}; cat link/tool real/tool certificate other 2>/dev/null"));
        trial.access.read_only = ["link", "certificate", "missing", "/usr/bin", "/bin/sh"].map(|name| folder.join(name)).into();
        assert_eq!(fixture.output(&trial), "aab");
    }
}
