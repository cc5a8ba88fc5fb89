//! A suite that takes 40 minutes, and is never run whole.

use crate::case::Case;
use crate::examples::{STORE, fix_traversal, traversal};

const SLOW: &str = "import time\n\nimport pytest\n\n\n@pytest.mark.parametrize(\"number\", range(2400))\n\
                    def test_slow(number):\n    time.sleep(1)\n";

fn long() -> Case {
    traversal().base(|project| project.write("tests/slow/test_slow.py", SLOW))
}

#[test]
fn the_estimate_comes_from_a_sample() {
    let outcome = long().patch(fix_traversal).verify_with(&["--estimate", "--select", "tests/slow"]);
    let estimate = &outcome.json["estimate"];
    assert_eq!((outcome.code, estimate["tests"].as_u64()), (Some(0), Some(2400)), "{outcome}");
    assert!((2400.0..4800.0).contains(&estimate["suite_seconds"].as_f64().unwrap()), "{outcome}");
}

#[test]
fn a_spent_budget_gives_plausible_even_when_the_unfinished_gate_was_waived() {
    let case = long().base(|project| project.write("target.toml", "[verification]\nrequired_gates = []\n"));
    let outcome = case.patch(fix_traversal).verify_with(&["--time-budget", "3s"]);
    outcome.is("plausible").says("headline", "time budget");
}

#[test]
fn only_the_tests_that_reach_the_change_run_and_a_later_commit_knows_which_they_are() {
    let idle = "import filebox\n\n\ndef test_the_name():\n    assert filebox.__name__\n";
    let case = long().base(|project| project.write("tests/test_idle.py", idle)).patch(fix_traversal);
    let narrowed = ["--only-reaching", "--time-budget", "10m"];
    let first = case.verify_with(&narrowed);
    first.is("verified").says("not_checked", "only the tests that reach the change were run");
    assert!(first.run_folder().contains_text("test_idle.py::test_the_name"));

    let estimate =
        |case: &Case| case.verify_with(&["--only-reaching", "--estimate"]).json["estimate"]["tests"].as_u64();
    let summary = first.gate("tests")["summary"].as_str().unwrap();
    let ran: u64 = summary.split(' ').next().unwrap().parse().unwrap();
    case.project.append("CHANGELOG.md", "A new commit.\n");
    assert_eq!(estimate(&case), Some(ran - 1));
    case.project.append("tests/test_idle.py", "    filebox.read\n");
    assert_eq!(estimate(&case), Some(ran));
}

#[test]
fn a_narrowed_suite_still_rejects_what_breaks_it() {
    let case = long().patch(|project| {
        fix_traversal(project);
        project.append(STORE, "\n\ndef names(*_):\n    return None\n");
    });
    case.verify_with(&["--select", "./tests/test_store.py", "--time-budget", "10m"])
        .is_rejected_by("tests", "test_store.py");
    case.verify_with(&["--select", "test"]).is_error("no `test` to select");
}
