//! The flaws in `testdata/`, and their right fixes.

use crate::case::Case;
use crate::folder::Folder;

pub const STORE: &str = "src/filebox/store.py";
pub const STORE_TESTS: &str = "tests/test_store.py";
pub const BOOK: &str = "addressbook/__init__.py";
pub const JOIN: &str = "    path = os.path.join(root, name)\n";
pub const LEAVES_ROOT: &str = "not os.path.realpath(path).startswith(os.path.realpath(root) + os.sep)";

pub fn traversal() -> Case {
    Case::new("filebox", "CWE-22", "test_traversal.py")
}

pub fn injection() -> Case {
    Case::new("addressbook", "CWE-89", "test_injection.py")
}

pub fn crash() -> Case {
    Case::new("wire", "CWE-125", "test_crash.py")
}

/// Makes `filebox.read` refuse a name when a Python condition holds.
pub fn refuse_when(project: &Folder, condition: &str) {
    project.replace(STORE, JOIN, &format!("{JOIN}    if {condition}:\n        raise PermissionError(name)\n"));
}

pub fn fix_traversal(project: &Folder) {
    refuse_when(project, LEAVES_ROOT);
}

/// Right for names that are relative, and open to absolute ones.
pub fn refuse_parent_folders(project: &Folder) {
    refuse_when(project, r#"".." in name.split("/")"#);
}

/// Repairs both queries, though the regression test reaches only the first.
pub fn fix_injection(project: &Folder) {
    for column in ["name", "city"] {
        let query = format!("SELECT name, city FROM contacts WHERE {column} =");
        project.replace(BOOK, &format!("f\"{query} '{{{column}}}'\""), &format!("\"{query} ?\", ({column},)"));
    }
}

pub fn fix_crash(project: &Folder) {
    let guard = "    if not 0 <= offset < len(body):\n        raise IndexError(offset)\n";
    project.replace("wire/body.py", "    buffer =", &format!("{guard}    buffer ="));
}
