//! One upstream commit, and several old branches.

use std::path::PathBuf;

use crate::case::Case;
use crate::examples::*;
use crate::folder::{Folder, testdata};
use crate::outcome::Outcome;

const AUTHOR: &str = "Upstream <upstream@example.invalid>";

fn branch(project: &Folder, name: &str, edit: impl FnOnce()) {
    project.git(&["checkout", "-b", name, "main"]);
    edit();
    project.commit();
    project.git(&["checkout", "main"]);
}

/// `main` ends in the fix, which has `test` and an entry in the changelog.
fn history(test: &str) -> Case {
    let case = Case::copy_of(&testdata("filebox"), "CWE-22");
    let project = &case.project;
    project.commit();
    branch(project, "moved", || {
        project.git(&["mv", STORE, "src/filebox/files.py"]);
        project.replace("src/filebox/__init__.py", "filebox.store", "filebox.files");
        project.append("CHANGELOG.md", "- Something of the branch's own.\n");
    });
    branch(project, "rewritten", || project.replace(STORE, JOIN, "    path = root + os.sep + name\n"));
    branch(project, "safe", || project.replace(STORE, JOIN, "    path = os.path.join(root, os.path.basename(name))\n"));
    branch(project, "older", || {
        project.write(STORE, "");
        project.write("src/filebox/__init__.py", "");
    });
    project.append(STORE_TESTS, "\n\ndef test_a_later_feature():\n    assert filebox.later()\n");
    project.append("src/filebox/__init__.py", "\n\ndef later():\n    return True\n");
    project.commit();
    fix_traversal(project);
    project.append(STORE_TESTS, test);
    project.append("CHANGELOG.md", "- Names can no longer leave the root.\n");
    project.git(&["commit", "--all", "--author", AUTHOR, "--message", "Keep names inside the root"]);
    case
}

fn backport(case: &Case, arguments: &[&str]) -> Outcome {
    Outcome::of(case.job(&["fix", "CWE-22", "--json", "--from-commit", "main"]).args(arguments))
}

#[test]
fn each_branch_gets_its_row_and_the_repository_stays_as_it_was() {
    let case = history(testdata("regression-tests").read("test_traversal.py").trim_start_matches("import filebox\n"));
    let before = case.project.files();
    let outcome = backport(&case, &["--output", "out", "--onto", "moved", "rewritten", "safe", "older", "main"]);
    let expected = ["verified", "conflict", "not-affected", "not-affected", "not-affected"];
    assert_eq!((outcome.statuses(), outcome.code), (expected.into(), Some(1)), "{outcome}");
    assert!(case.project.files() == before, "the repository has changed");

    let mail = case.folder.read("out/moved.patch");
    for part in [AUTHOR, "cherry picked from", "src/filebox/files.py", "+def test_a_file_outside_the_root"] {
        assert!(mail.contains(part), "{part}\n{mail}");
    }
    assert!(!mail.contains("later"), "{mail}");

    let work = Folder(PathBuf::from(outcome.json["results"][1]["work_tree"].as_str().unwrap()));
    assert!(work.read(STORE).contains("<<<<<<<"));
    work.write(STORE, case.project.read(STORE));
    work.git(&["commit", "--all", "--no-edit", "--cleanup=strip"]);
    Outcome::of(case.command(&["verify", "--json", "--base", "onto"]).current_dir(&work.0)).is("verified");

    let applied = backport(&case, &["--apply", "--onto", "moved"]);
    assert_eq!(applied.code, Some(0), "{applied}");
    case.project.git(&["checkout", applied.json["results"][0]["branch"].as_str().unwrap()]);
    assert!(case.project.read("src/filebox/files.py").contains(LEAVES_ROOT));
}

#[test]
fn a_test_that_passes_before_upstreams_fix_clears_no_branch() {
    let case = history("\n\ndef test_more(root):\n    assert filebox.read(root, \"hello.txt\")\n");
    assert_eq!(backport(&case, &["--onto", "moved"]).statuses(), ["not-reproduced"]);
    backport(&case, &["--onto", "moved", "nowhere"]).is_error("`nowhere` is no branch");
}
