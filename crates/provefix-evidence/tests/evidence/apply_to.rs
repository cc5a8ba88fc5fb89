use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use provefix_evidence::Error;

use crate::trees::{Tree, between, mode, on_disk, read_tree, tree};

#[test]
fn nothing_is_written_when_one_file_has_changed_or_appeared() {
    let changes = between(&tree(&[("a", "1"), ("b", "1")]), &tree(&[("a", "2"), ("b", "2"), ("c", "2")]));
    for present in
        [tree(&[("a", "1"), ("b", "edited")]), tree(&[("a", "1"), ("b", "1"), ("c", "mine")]), tree(&[("a", "1")])]
    {
        let dir = on_disk(&present);
        assert!(matches!(changes.apply_to(dir.path()), Err(Error::ChangedSince { .. })));
        assert_eq!(read_tree(dir.path()), present);
    }
}

#[test]
fn nothing_is_written_through_a_link() {
    let elsewhere = on_disk(&tree(&[("file", "1")]));
    let dir = on_disk(&Tree::new());
    symlink(elsewhere.path(), dir.path().join("folder")).unwrap();
    symlink(elsewhere.path().join("file"), dir.path().join("link")).unwrap();
    for changes in [
        between(&Tree::new(), &tree(&[("folder/new", "2")])),
        between(&tree(&[("link", "1")]), &tree(&[("link", "2")])),
    ] {
        assert!(matches!(changes.apply_to(dir.path()), Err(Error::ThroughSymlink { .. })));
    }
    assert_eq!(read_tree(elsewhere.path()), tree(&[("file", "1")]));
}

#[test]
fn a_file_keeps_its_permissions() {
    let before = tree(&[("private", "1")]);
    let dir = on_disk(&before);
    fs::set_permissions(dir.path().join("private"), fs::Permissions::from_mode(0o600)).unwrap();
    between(&before, &tree(&[("private", "2")])).apply_to(dir.path()).unwrap();
    assert_eq!(mode(&dir.path().join("private")), 0o600);
}

#[test]
fn a_file_and_a_folder_can_change_places() {
    let (before, after) = (tree(&[("a", "1"), ("b/deep/x", "1")]), tree(&[("a/x", "2"), ("b", "2")]));
    let dir = on_disk(&before);
    between(&before, &after).apply_to(dir.path()).unwrap();
    assert_eq!(read_tree(dir.path()), after);
}

#[test]
fn a_failure_half_way_is_taken_back() {
    let present = tree(&[("a", "1"), ("z/known", "1"), ("z/untracked", "mine")]);
    let dir = on_disk(&present);
    let changes = between(&tree(&[("a", "1"), ("z/known", "1")]), &tree(&[("a", "2"), ("new/x", "2"), ("z", "2")]));
    assert!(matches!(changes.apply_to(dir.path()), Err(Error::Io { .. })));
    assert_eq!(read_tree(dir.path()), present);
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
}
