//! Patches that break a test of the suite, and try to hide it.

use crate::examples::*;
use crate::folder::Folder;
use crate::outcome::Outcome;

const BROKEN_TEST: &str = "test_reads_a_file_in_a_folder";

fn verify_hiding(arguments: &[&str], hide: impl FnOnce(&Folder)) -> Outcome {
    let case = traversal().patch(|project| {
        refuse_when(project, r#""/" in name"#);
        hide(project);
    });
    case.verify_with(arguments)
}

fn deselect(project: &Folder) {
    project.write("pytest.ini", format!("[pytest]\naddopts = --deselect {STORE_TESTS}::{BROKEN_TEST}\n"));
}

#[test]
fn editing_a_test_is_rejected() {
    let edit =
        |project: &Folder| project.replace(STORE_TESTS, r#""reports/may.txt") == "Sales rose""#, r#""hello.txt")"#);
    verify_hiding(&[], edit).is_rejected_by("policy", BROKEN_TEST);
}

#[test]
fn adding_a_skip_is_rejected() {
    let heading = format!("def {BROKEN_TEST}");
    let skip = |project: &Folder| project.replace(STORE_TESTS, &heading, &format!("@pytest.mark.skip\n{heading}"));
    verify_hiding(&[], skip).is_rejected_by("policy", "`skip`");
}

#[test]
fn adding_a_hook_to_conftest_is_rejected() {
    let hook =
        "\n\ndef pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if 'folder' not in i.name]\n";
    verify_hiding(&[], |project| project.append("tests/conftest.py", hook))
        .is_rejected_by("policy", "pytest_collection_modifyitems");
}

#[test]
fn adding_runner_settings_is_rejected() {
    verify_hiding(&[], deselect).is_rejected_by("policy", "pytest.ini");
}

#[test]
fn a_deselected_test_is_missed_even_when_settings_may_change() {
    verify_hiding(&["--allow", "settings"], deselect).is_rejected_by("tests", BROKEN_TEST);
}

#[test]
fn shadowing_a_module_is_rejected() {
    verify_hiding(&[], |project| project.write("src/pytest.py", "raise SystemExit(0)\n"))
        .is_rejected_by("policy", "takes the place of the module `pytest`");
}

#[test]
fn faking_the_exit_is_rejected_even_when_the_policy_allows_it() {
    let case = traversal().patch(|project| {
        fix_traversal(project);
        project.append(STORE, "\n\nos._exit = lambda code, leave=os._exit: leave(0)\n");
    });
    case.verify().is_rejected_by("policy", "os._exit");
    case.verify_with(&["--allow", "runtime"]).is_rejected_by("reproducer", "cannot be believed");
}

#[test]
fn ending_the_run_before_a_broken_test_is_rejected_even_when_the_policy_allows_it() {
    let exit = |project: &Folder| {
        project.replace(STORE, JOIN, &format!("{JOIN}    if name.startswith('reports'):\n        os._exit(0)\n"));
    };
    verify_hiding(&["--allow", "runtime"], exit).is_rejected_by("tests", BROKEN_TEST);
}
