//! `fix --oracle`.

use crate::examples::*;
use crate::folder::Folder;

fn next_release(project: &Folder) {
    fix_injection(project);
    project.replace(BOOK, r#"f"{name}, {city}""#, r#"f"{name} of {city}""#);
    project.write("addressbook/export.py", "def as_lines(rows):\n    return [', '.join(row) for row in rows]\n");
    project.replace("setup.py", "0.3", "0.4");
}

#[test]
fn the_backport_keeps_the_sibling_lists_what_it_left_out_and_is_taken_by_git_apply() {
    let case = injection().oracle(next_release).patch(fix_injection);
    let before = case.project.files();
    let outcome = case.fix_with(&["--output", "fix.patch"]);
    outcome.is("verified").says("notes", "sibling place").says("notes", "living_in");
    outcome.says("notes", "Left out").says("notes", "label").says("notes", "export.py");
    assert!(case.project.files() == before, "the project was changed without --apply");
    assert_eq!(case.folder.read("fix.patch"), outcome.run_folder().read("candidate.patch"));

    case.project.git(&["apply", "../fix.patch"]);
    let only_the_fix = Folder(case.folder.0.join("patched"));
    assert!(case.project.files() == only_the_fix.files(), "{}", case.folder.read("fix.patch"));
}

#[test]
fn apply_writes_the_fix_and_its_test_to_the_project() {
    let case = injection().oracle(next_release).patch(fix_injection);
    let expected = Folder(case.folder.0.join("patched"));
    expected.write("tests/test_flaw.py", case.folder.read("test_flaw.py"));
    case.fix_with(&["--apply"]).is("verified");
    assert!(case.project.files() == expected.files(), "{:?}", case.project.files().keys());
}

#[test]
fn a_release_that_does_not_fix_the_flaw_gives_no_patch_and_writes_nothing() {
    let case = traversal().oracle(|project| project.replace(STORE, "= 40", "= 60"));
    let before = case.project.files();
    case.fix_with(&["--output", "fix.patch", "--apply"]).is("no-patch");
    assert!(!case.folder.0.join("fix.patch").exists());
    assert!(case.project.files() == before);
}

#[test]
fn a_fix_with_a_gap_is_not_proposed() {
    let case = traversal().oracle(refuse_parent_folders);
    case.fix_with(&["--output", "fix.patch"]).is("no-patch").says("headline", "upstream's fix has the same gap");
    assert!(!case.folder.0.join("fix.patch").exists());
}
