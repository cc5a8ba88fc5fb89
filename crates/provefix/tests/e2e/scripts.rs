//! A report that comes with a script.

use crate::case::Case;
use crate::examples::*;
use crate::folder::{Folder, testdata};
use crate::outcome::Outcome;

const READ: &str = "text = filebox.read(root, \"../secret.txt\")\n";
const PYTHON: [&str; 4] = ["--script", "poc.py", "--vulnerable-when", "exit=0"];
const SHELL: [&str; 4] = ["--script", "poc.sh", "--vulnerable-when", "output=^the secret"];

fn reported() -> Case {
    let case = Case::copy_of(&testdata("filebox"), "CWE-22");
    testdata("reports").copy_to(case.folder.0.clone());
    case
}

fn reproduce(case: &Case, arguments: &[&str]) -> Outcome {
    Outcome::of(case.command(&["reproduce", "--json", "-C", "project"]).args(arguments))
}

/// With no class, so that the catalog adds no test.
fn verify_alone(case: &Case, script: [&str; 4]) -> Outcome {
    Outcome::of(case.job(&["verify", "--json", "--patch", "patch.diff"]).args(script))
}

fn on_attack(statement: &str) -> impl Fn(&Folder) {
    move |project| project.replace(STORE, JOIN, &format!("{JOIN}    if {LEAVES_ROOT}:\n        {statement}\n"))
}

#[test]
fn each_version_is_affected_or_not_and_one_that_breaks_the_script_is_neither() {
    let case = reported();
    case.project.commit();
    case.project.git(&["tag", "flawed"]);
    fix_traversal(&case.project);
    case.project.commit();
    case.project.git(&["tag", "fixed"]);
    case.project.write("src/filebox/__init__.py", "");
    case.project.commit();

    let all = reproduce(&case, &[&PYTHON[..], &["--ref", "flawed", "--ref", "fixed", "--ref", "main"]].concat());
    assert_eq!((all.statuses(), all.code), (vec!["affected", "not-affected", "unknown"], Some(0)), "{all}");
    let fixed = reproduce(&case, &[&SHELL[..], &["--ref", "fixed"]].concat());
    assert_eq!((fixed.statuses(), fixed.code), (vec!["not-affected"], Some(1)), "{fixed}");
    reproduce(&case, &[&SHELL[..], &["--ref", "nowhere"]].concat()).is_error("`nowhere` is no branch");
}

#[test]
fn each_symptom_shows_only_itself() {
    let case = reported();
    for (script, symptom, status) in [
        ("open('left', 'w').close()", "file=left", "affected"),
        ("", "file=pyproject.toml", "unknown"),
        ("import filebox\nfilebox.preview(None)", "crash", "affected"),
        ("import filebox\nfilebox.preview()", "crash", "unknown"),
        ("import missing_module", "exit=1", "unknown"),
        ("import time\ntime.sleep(60)", "timeout=1", "affected"),
        ("import os\nos.abort()", "exit=0", "unknown"),
        ("import filebox\ntry:\n    filebox.gone()\nexcept Exception:\n    print('safe')", "output=open", "unknown"),
    ] {
        case.folder.write("own.py", script);
        let outcome = reproduce(&case, &["--script", "own.py", "--vulnerable-when", symptom]);
        assert_eq!(outcome.statuses(), [status], "{script}\n{outcome}");
    }
}

#[test]
fn a_python_scripts_attack_is_varied_and_its_run_repeats() {
    let case = reported().patch(fix_traversal);
    let outcome = verify_alone(&case, PYTHON);
    outcome.is("verified").has("variants", "passed", "works on the base").has("reproducer", "passed", "goes as far");
    std::fs::remove_file(case.folder.0.join("poc.py")).unwrap();
    let again = case.check(&outcome.run_folder(), &["--rerun"]);
    assert_eq!(again.json["holds"], true, "{again}");

    let case = reported().patch(|project| refuse_when(project, "name.startswith(\"../\")"));
    verify_alone(&case, PYTHON).is_rejected_by("variants", "gets through the patch");
}

#[test]
fn a_script_that_breaks_on_the_patch_is_not_green() {
    for (script, statement, error) in [
        (PYTHON, "return refuse(name)", "NameError"),
        (PYTHON, "return name + 1", "TypeError"),
        (SHELL, "import missing_module", "ModuleNotFoundError"),
    ] {
        verify_alone(&reported().patch(on_attack(statement)), script).is_rejected_by("reproducer", error);
    }
}

#[test]
fn a_script_that_a_refusal_ends_before_its_second_attack_proves_too_little() {
    let case = reported().patch(fix_traversal);
    case.folder.replace("poc.py", READ, &format!("{READ}filebox.names(root + \"/../\")\n"));
    verify_alone(&case, PYTHON).is("plausible").has("reproducer", "undecided", "ends before it sends");
}

#[test]
fn a_patch_that_refuses_everything_is_not_verified_by_a_script_where_no_test_runs_it() {
    let case = reported().base(|project| project.write(STORE_TESTS, "def test_nothing():\n    assert True\n"));
    let case = case.patch(|project| project.replace(STORE, JOIN, &format!("    raise PermissionError(name)\n{JOIN}")));
    verify_alone(&case, PYTHON).is("plausible").has("reproducer", "undecided", "still works");
}

#[test]
fn a_shell_script_needs_a_second_test_which_the_catalog_can_write() {
    let case = reported().patch(fix_traversal);
    verify_alone(&case, SHELL).is("plausible").has("reproducer", "undecided", "cannot be varied");
    case.fix_alone(&SHELL).is("verified").has("catalog", "passed", "works on the base");
}

#[test]
fn a_script_runs_the_program_that_a_c_project_builds() {
    let case = Case::copy_of(&testdata("c/runs"), "CWE-787").base(|project| project.write("target.toml", ""));
    let case = case.patch(|project| {
        project.replace("src/runs.c", "        memset", "        if (filled + count > ROW) return -1;\n        memset")
    });
    let script = ["--script", "own.sh", "--vulnerable-when", "crash"];
    case.folder.write("own.sh", "printf '0a b' >input\n./expand input\n");
    case.verify_with(&script).is("plausible").has("reproducer", "undecided", "global-buffer-overflow");
    case.folder.write("own.sh", "./missing input\n");
    assert_eq!(reproduce(&case, &script).statuses(), ["unknown"]);
}
