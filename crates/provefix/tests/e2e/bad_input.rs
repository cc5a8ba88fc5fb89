use crate::case::Case;
use crate::examples::*;
use crate::outcome::Outcome;

#[track_caller]
fn assert_refused(case: &Case, run: impl FnOnce(&Case) -> Outcome, cause: &str) {
    let before = case.project.files();
    run(case).is_error(cause);
    assert!(case.project.files() == before, "the project was changed");
}

#[test]
fn a_patch_that_does_not_apply_is_refused_with_its_file() {
    let case = traversal().patch(fix_traversal);
    case.project.replace(STORE, JOIN, "    path = root + os.sep + name\n");
    assert_refused(&case, Case::verify, STORE);
}

#[test]
fn a_missing_patch_is_refused_with_its_name() {
    assert_refused(&traversal(), Case::verify, "patch.diff");
}

#[test]
fn a_project_that_does_not_build_is_refused_with_the_builds_output() {
    let setup = "open('litter.txt', 'w').close()\nraise SystemExit('the frobnicator is missing')\n";
    let case = traversal().base(|project| project.write("setup.py", setup)).oracle(fix_traversal);
    assert_refused(&case, |case| case.fix_with(&["--apply"]), "the frobnicator is missing");
}

#[test]
fn requirements_that_cannot_be_installed_are_refused_with_the_package() {
    let case = traversal().base(|project| project.replace("pyproject.toml", r#"["pytest"]"#, r#"["pytest>7,<7"]"#));
    assert_refused(&case.patch(fix_traversal), Case::verify, "pytest");
}

#[test]
fn an_unknown_key_in_target_toml_is_refused_with_its_name() {
    let case = traversal().base(|project| project.write("target.toml", "[executor]\ntimeout_secs = 60\n"));
    assert_refused(&case.patch(fix_traversal), Case::verify, "timeout_secs");
}

#[test]
fn an_unknown_base_is_refused_with_its_name() {
    let case = traversal().base(|project| project.commit());
    assert_refused(&case, |case| case.verify_since("no-such-branch"), "no-such-branch");
}

#[test]
fn a_fixed_release_that_is_the_base_is_refused() {
    assert_refused(&traversal().oracle(|_| {}), |case| case.fix_with(&[]), "the same tree as the base");
}

#[test]
fn a_folder_that_is_no_run_is_refused() {
    assert_refused(&traversal(), |case| case.check(&case.project, &[]), "project");
}
