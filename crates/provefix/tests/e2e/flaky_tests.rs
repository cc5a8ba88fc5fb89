//! Real luck would make these tests flaky too. They run unconfined, where a marker file can say which run is the odd one.

use crate::case::Case;
use crate::examples::*;

/// Python that is true only the first time that it runs on the patch.
fn first_run_on_the_patch(case: &Case) -> String {
    let marker = case.folder.0.join("marker");
    format!(
        r#"

def is_first_run_on_the_patch():
    import os

    if "IndexError" not in byte_at.__code__.co_names or os.path.exists({marker:?}):
        return False
    open({marker:?}, "w").close()
    return True

"#
    )
}

#[test]
fn a_test_of_the_suite_that_fails_once_is_excused() {
    let case = crash();
    let flaky = first_run_on_the_patch(&case) + "\ndef test_unlucky():\n    assert not is_first_run_on_the_patch()\n";
    case.project.append("tests/test_wire.py", &flaky);
    let outcome = case.patch(fix_crash).verify_unconfined();
    outcome.is("verified").has("tests", "passed", "test_unlucky` is flaky");
    assert_eq!(outcome.json["isolation"]["executor"], "local");
}

#[test]
fn a_regression_test_that_is_green_only_once_is_only_plausible() {
    let case = crash();
    let lucky = first_run_on_the_patch(&case)
        + "\ndef test_lucky():\n    assert not byte_at(b'a', 0) or is_first_run_on_the_patch()\n";
    // On the base, no test runs after the one that crashes.
    let tests = lucky + &case.folder.read("test_flaw.py");
    let outcome = case.test(&tests).patch(fix_crash).verify_unconfined();
    outcome.is("plausible").has("reproducer", "undecided", "test_lucky");
}
