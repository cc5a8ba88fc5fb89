use provefix_evidence::{Error, Hint, Patch, relative_path};

use crate::trees::{apply, between, tree};

const NAMES: &str = "--- a/app.py\n+++ b/app.py\n";

#[track_caller]
fn assert_refused(patch: &str, expected: &str) {
    let error = apply(&tree(&[("app.py", "a\nb\nc\n")]), patch).unwrap_err();
    assert!(error.to_string().contains(expected), "{error}");
    assert!(error.hint().is_some());
}

#[test]
fn a_hunk_that_does_not_fit_is_named_with_its_file_and_line() {
    assert_refused(
        &format!("{NAMES}@@ -1 +1 @@\n-a\n+A\n@@ -2,2 +2,2 @@\n b\n-x\n+y\n"),
        "hunk 2 of `app.py` does not apply: it expects `x` at line 3, which is `c`",
    );
    assert_refused(&format!("{NAMES}@@ -1 +1 @@\n-a\n+A\n@@ -1 +1 @@\n-a\n+Z\n"), "same lines as an earlier hunk");
    assert_refused(&format!("{NAMES}@@ -9,0 +10 @@\n+z\n"), "past the end");
    assert_refused("--- a/other.py\n+++ b/other.py\n@@ -1 +1 @@\n-a\n+A\n", "`other.py`: there is no such file");
}

#[test]
fn a_hunk_without_a_line_number_must_fit_in_one_place() {
    let error = apply(&tree(&[("app.py", "a\na\n")]), format!("{NAMES}@@\n-a\n+b\n")).unwrap_err();
    assert!(error.to_string().contains("several places"), "{error}");
}

#[test]
fn a_patch_that_is_already_applied_is_called_so() {
    for hunk in ["@@ -1,3 +1,3 @@\n a\n-x\n+b\n c\n", "@@ -1,2 +1,3 @@\n a\n b\n+c\n", "@@ -1,2 +1,3 @@\n+a\n b\n c\n"]
    {
        assert_refused(&format!("{NAMES}{hunk}"), "hunk 1 of `app.py` does not apply: it looks already applied");
    }
    assert_refused("--- /dev/null\n+++ b/app.py\n@@ -0,0 +1,3 @@\n+a\n+b\n+c\n", "already applied");
}

#[test]
fn no_part_of_a_broken_patch_is_dropped() {
    assert_refused(&format!("{NAMES}@@ -1,3 +1,3 @@\n-a\n+A\nb\n-c\n+C\n"), "hunk 1 breaks off");
    assert_refused(&format!("{NAMES}@@ -1 +1 @@\n-a\n+A long line\nthat was wrapped\n+more\n"), "hunk 1 breaks off");
    assert_refused(
        &format!("{NAMES}@@ -1 +1 @@\n-a\n+A\n...\n@@ -3 +3 @@\n-c\n+C\n"),
        "line 7 of the patch, in `b/app.py`",
    );
    assert_refused(&format!("diff --git a/app.py b/app.py\n{NAMES}"), "a hunk should start here");
    assert_refused("diff --git a/x b/x\nnew file mode 100644\nBinary files /dev/null and b/x differ\n", "binary file");
}

#[test]
fn no_file_is_overwritten_or_deleted_unseen() {
    assert_refused("--- /dev/null\n+++ b/app.py\n@@ -0,0 +1 @@\n+new\n", "but it exists");
    assert_refused("--- a/app.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "holds more");
    assert_refused("--- /dev/null\n+++ b/app.py/inner\n@@ -0,0 +1 @@\n+new\n", "name of one of its folders");
    let binary = between(&tree(&[("app.py", "\0old")]), &tree(&[("app.py", "\0new")])).to_patch();
    assert_refused(&String::from_utf8(binary).unwrap(), "has other content");
}

#[test]
fn a_path_outside_the_tree_is_refused_in_every_position() {
    for (path, problem) in
        [("/outside", "absolute"), ("../outside", "leave"), ("x/../../y", "leave"), (".GIT/config", ".git")]
    {
        assert_refused(&format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n"), problem);
        assert_refused(&format!("diff --git a/{path} b/{path}\nnew file mode 100644\n"), problem);
        assert_refused(&format!("diff --git a/app.py b/x\nrename from app.py\nrename to {path}\n"), problem);
        assert_refused(&format!("diff --git a/x b/y\ncopy from {path}\ncopy to y\n"), problem);
    }
    assert_refused("--- /dev/null\n+++ \"b/\\056\\056/x\"\n@@ -0,0 +1 @@\n+x\n", "leave");
}

#[test]
fn links_and_submodules_are_refused() {
    assert_refused(
        "diff --git a/x b/x\nnew file mode 120000\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+y\n",
        "symbolic link `x`",
    );
    assert_refused("diff --git a/x b/x\nindex 1..2 160000\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-1\n+2\n", "submodule `x`");
}

#[test]
fn empty_and_oversized_patches_are_refused() {
    for patch in ["", "I could not fix it.\n", &format!("{NAMES}@@ -1 +1 @@\n-a\n+a\n")] {
        assert_refused(patch, "changes nothing");
    }
    assert!(matches!(Patch::parse(&vec![0; (64 << 20) + 1]), Err(Error::PatchTooLarge)));
    assert_refused("diff --git a/x b/x\nindex 1..2\nGIT binary patch\nliteral 99999999999\n", "64 MiB");
}

#[test]
fn a_relative_path_is_normalised() {
    assert_eq!(relative_path("./src//app/./x.py/").unwrap(), "src/app/x.py");
    assert_eq!(relative_path(".github/..x").unwrap(), ".github/..x");
    for path in ["", ".", "a\0b", "C:\\x", "vendor/.git/hooks/x"] {
        assert!(relative_path(path).is_err(), "{path}");
    }
}
