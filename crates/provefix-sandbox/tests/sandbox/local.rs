use std::time::Duration;

use provefix_sandbox::{Cancel, Checkpoint, End, Error, Executor, Local};

use crate::fixture::{Fixture, Sleepers, derive, on, shell};

tests! {
    fn checkpoints_chain_as_in_a_sandbox() {
        let fixture = Fixture::new();
        crate::checkpoints::check_chaining(&fixture, &Local::new(&fixture.store).unwrap());
    }

    fn it_admits_that_it_has_no_walls_and_no_forks() {
        let fixture = Fixture::new();
        let local = Local::new(&fixture.store).unwrap();
        let checks = local.probe().unwrap().checks;
        assert!(!checks.is_empty() && checks.iter().all(|(_, held)| !held));
        assert!(local.warm(&shell("true")).unwrap().is_none());
    }

    fn a_time_out_leaves_no_process() {
        let (fixture, sleepers) = (Fixture::new(), Sleepers::new());
        let mut trial = shell(&sleepers.script());
        trial.limits.time = Duration::from_millis(500);
        let outcome = Local::new(&fixture.store).unwrap().run_one(&trial, &Cancel::default()).unwrap();
        assert_eq!((outcome.steps[0].end, sleepers.count()), (End::TimedOut, 0));
    }

    fn its_checkpoints_and_the_sandboxs_do_not_mix() {
        let fixture = Fixture::new();
        let (local, empty) = (Local::new(&fixture.store).unwrap(), Checkpoint::default());
        let refuses = |executor: &dyn Executor, checkpoint| {
            matches!(executor.run_one(&on(&checkpoint, "true"), &Cancel::default()), Err(Error::UnknownLayer(_)))
        };
        assert!(refuses(&local, derive(&fixture.native, &empty, "touch a")));
        assert!(refuses(&fixture.native, derive(&local, &empty, "touch a")));
        assert!(refuses(&fixture.native, local.with_tree(&empty, &fixture.tree(&[])).unwrap()));
    }
}
