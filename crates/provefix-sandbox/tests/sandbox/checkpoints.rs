use std::process::Stdio;

use provefix_evidence::Sha256;
use provefix_sandbox::{Checkpoint, Executor, Store};

use crate::caller;
use crate::fixture::{Fixture, Sleepers, derive, on, output, shell};

/// Shared with the tests of the unconfined executor.
pub fn check_chaining(fixture: &Fixture, executor: &dyn Executor) {
    let list = |checkpoint| output(executor, &on(checkpoint, "find . -type f | sort | tr '\\n' ' '"));
    let tree = fixture.tree(&[("removed/a", ""), ("replaced/b", ""), ("kept", "")]);
    let first = executor.with_tree(&Checkpoint::default(), &tree).unwrap();
    let second =
        derive(executor, &first, "mkdir env; touch env/c project/built home/key tmp/key; rm -r project/removed");
    let third = derive(executor, &second, "rm -r project/replaced; mkdir project/replaced; touch project/replaced/d");
    let again = executor.with_tree(&third, &tree).unwrap();
    assert_eq!(list(&second), "./env/c ./project/built ./project/kept ./project/replaced/b ");
    assert_eq!(list(&third), "./env/c ./project/built ./project/kept ./project/replaced/d ");
    assert_eq!(list(&again), "./env/c ./project/kept ./project/removed/a ./project/replaced/b ");
    let replace = "rm -r env && mkdir env && ls env && echo empty";
    assert_eq!(output(executor, &on(&third, replace)), "empty\n");
}

fn files_named(fixture: &Fixture, name: &str) -> usize {
    walkdir::WalkDir::new(fixture.cache()).into_iter().flatten().filter(|entry| entry.file_name() == name).count()
}

tests! {
    fn checkpoints_chain_with_removed_and_replaced_folders() {
        let fixture = Fixture::new();
        check_chaining(&fixture, &fixture.native);
        assert_eq!(files_named(&fixture, "key"), 0);
    }

    fn a_failed_trial_is_not_kept() {
        let (fixture, key) = (Fixture::new(), Sha256::of("key"));
        assert_eq!(fixture.native.derive(key, &shell("mkdir -p shut/marker; chmod 0 shut; false")).unwrap().0, None);
        assert_eq!(files_named(&fixture, "shut"), 0);
        assert_eq!(fixture.native.derive(key, &shell("echo -n ran")).unwrap().1.steps[0].output, "ran");
    }

    fn two_processes_derive_a_checkpoint_once() {
        let fixture = Fixture::new();
        let start = || caller::command(&fixture, "derive", "sleep 0.3; date +%s%N").stdout(Stdio::piped()).spawn().unwrap();
        let [first, second] = [start(), start()].map(|caller| caller.wait_with_output().unwrap().stdout);
        assert!(!first.is_empty());
        assert_eq!(first, second);
    }

    fn what_a_killed_process_left_half_done_is_removed() {
        let (fixture, sleepers) = (Fixture::new(), Sleepers::new());
        let script = format!("touch marker; {}", sleepers.script());
        let mut caller = caller::command(&fixture, "derive", &script).spawn().unwrap();
        sleepers.wait_for(2);
        Store::open(&fixture.cache()).unwrap();
        assert_eq!(files_named(&fixture, "marker"), 1);
        caller.kill().unwrap();
        caller.wait().unwrap();
        sleepers.wait_for(0);
        Store::open(&fixture.cache()).unwrap();
        assert_eq!(files_named(&fixture, "marker"), 0);
    }
}
