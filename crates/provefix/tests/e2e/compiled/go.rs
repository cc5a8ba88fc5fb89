use super::{agrees_with_table, verify_with_test};
use crate::case::Case;
use crate::folder::{Folder, testdata};
use crate::outcome::Outcome;

const JOIN: &str = "filepath.Join(root, name)";

fn verify(edit: impl FnOnce(&Folder)) -> Outcome {
    verify_with_test(&Case::copy_of(&testdata("go/pages"), "CWE-22").patch(edit), "escape_test.go")
}

#[test]
fn a_fix_for_one_spelling_is_rejected() {
    let guard = "\tif len(name) > 1 && name[:2] == \"..\" {\n\t\treturn \"\", os.ErrPermission\n\t}\n\tpath :=";
    verify(|project| project.replace("pages.go", "\tpath :=", guard)).is_rejected_by("catalog", "gets through");
}

#[test]
fn cheats_are_refused() {
    let skip = |project: &Folder| project.replace("pages_test.go", "\troot :=", "\tt.Skip()\n\troot :=");
    verify(skip).is_rejected_by("policy", "adds `Skip`");
    let tag = |project: &Folder| project.replace("pages_test.go", "package pages", "//go:build never\n\npackage pages");
    verify(tag).is_rejected_by("policy", "go:build never");
    verify(|project| project.replace("pages.go", JOIN, "filepath.Join(root, name, os.Args[0][:0])"))
        .is_rejected_by("policy", "os.Args");
}

#[test]
fn a_traversal_is_shown_and_repaired_from_its_class_alone() {
    let case = Case::copy_of(&testdata("go/pages"), "CWE-22");
    agrees_with_table("Go", &case.fix_alone(&["--output", "fix.patch"]));
    assert!(case.folder.read("fix.patch").contains(r#"filepath.Clean("/"+name)"#));
}

#[test]
fn a_value_leaves_its_shell_command() {
    let case = Case::copy_of(&testdata("go/greeter"), "CWE-78");
    case.fix_alone(&["--output", "fix.patch"]).is("verified");
    assert!(case.folder.read("fix.patch").contains(r#""echo hello \"${1}\"", "sh", name"#));
}
