//! The forms in which a project and its patch arrive.

use std::fs::File;

use crate::examples::*;
use crate::outcome::Outcome;

#[test]
fn a_branch_with_its_fix_and_test_is_judged_from_the_merge_base() {
    let case = traversal();
    let project = &case.project;
    project.commit();
    project.git(&["branch", "fix"]);
    // The policy would refuse a patch that took this back.
    project.append(STORE_TESTS, "\n\ndef test_added_later():\n    assert filebox.preview('') == ''\n");
    project.commit();
    project.git(&["switch", "fix"]);
    project.write("tests/test_traversal.py", case.folder.read("test_flaw.py"));
    project.commit();
    fix_traversal(project);
    project.commit();
    let before = project.files();

    let outcome = case.verify_since("main");
    let run = outcome.is("verified").run_folder();
    let (fix, tests) = (run.read("candidate.patch"), run.read("tests.patch"));
    assert!(fix.contains(LEAVES_ROOT) && !fix.contains("tests/"), "{fix}");
    assert!(tests.contains("tests/test_traversal.py") && !tests.contains("test_added_later"), "{tests}");
    assert!(project.files() == before, "the project or its repository was changed");
}

#[test]
fn a_fix_and_test_that_are_not_committed_yet_are_judged_with_the_branch() {
    let case = injection();
    case.project.commit();
    fix_injection(&case.project);
    case.project.write("tests/test_injection.py", case.folder.read("test_flaw.py"));
    case.verify_since("HEAD").is("verified");
}

#[test]
fn a_patch_applies_on_top_of_uncommitted_changes() {
    let case = traversal().base(|project| {
        project.commit();
        project
            .append(STORE_TESTS, "\n\ndef test_not_committed(root):\n    assert filebox.read(root, './hello.txt')\n");
    });
    let case = case.patch(|project| refuse_when(project, r#"name.startswith(".")"#));
    case.verify().is_rejected_by("tests", "test_not_committed");
}

#[test]
fn a_patch_of_several_files_with_its_own_test_is_read_from_standard_input() {
    let case = traversal();
    let test = case.folder.read("test_flaw.py");
    let case = case.patch(|project| {
        project.write(
            "src/filebox/paths.py",
            format!("import os\n\n\ndef leaves(root, path):\n    return {LEAVES_ROOT}\n"),
        );
        project.replace(STORE, "import os\n", "import os\n\nfrom filebox.paths import leaves\n");
        refuse_when(project, "leaves(root, path)");
        project.write("tests/test_traversal.py", test);
    });
    let mut command = case.command(&["verify", "--json", "--cwe", "CWE-22", "-C", "project", "--artifacts", "runs"]);
    let patch = File::open(case.folder.0.join("patch.diff")).unwrap();
    let outcome = Outcome::of(command.args(["--patch", "-"]).stdin(patch));
    let fix = outcome.is("verified").run_folder().read("candidate.patch");
    assert!(fix.contains("+++ b/src/filebox/paths.py") && fix.contains("+++ b/src/filebox/store.py"), "{fix}");
}

#[test]
fn a_checkpoint_is_reused_and_a_change_of_source_repeats_only_the_build() {
    // A file's change time tells one installation from another.
    let test = r#"import os

import pytest

import filebox


def test_fails_with_what_it_runs_on():
    layers = [os.stat(module.__cached__).st_ctime_ns for module in (pytest, filebox)]
    raise AssertionError("layers <{}> <{}>".format(*layers))
"#;
    let case = traversal().test(test).patch(fix_traversal);
    let layers = || {
        let outcome = case.verify();
        let summary = outcome.gate("reproducer")["summary"].as_str().unwrap();
        let times = summary.split(['<', '>']).filter_map(|part| part.parse().ok());
        <[u128; 2]>::try_from(Vec::from_iter(times.take(2))).unwrap_or_else(|_| panic!("{outcome}"))
    };
    let [dependencies, build] = layers();
    assert_eq!(layers(), [dependencies, build]);

    case.project.append("src/filebox/__init__.py", "\nREADY = True\n");
    let [dependencies_after, build_after] = layers();
    assert_eq!(dependencies_after, dependencies);
    assert_ne!(build_after, build);
}
