//! The patch is right, and its test does not show the flaw.

use crate::examples::*;
use crate::folder::Folder;

fn fix_with_a_helper(project: &Folder) {
    refuse_when(project, "_leaves(root, path)");
    project.append(STORE, &format!("\n\ndef _leaves(root, path):\n    return {LEAVES_ROOT}\n"));
}

#[track_caller]
fn assert_never_red(test: &str, error: &str) {
    let outcome = traversal().test(test).patch(fix_with_a_helper).verify();
    outcome.is("not-reproduced").says("reason", "not-reached").has("reproducer", "undecided", error);
}

#[test]
fn a_missing_symbol_is_not_red() {
    let test = "from filebox import store\n\n\ndef test_leaves(root):\n    assert store._leaves(root, '/srv')\n";
    assert_never_red(test, "AttributeError");
}

#[test]
fn an_import_error_is_not_red() {
    let test = "from filebox.store import _leaves\n\n\ndef test_leaves(root):\n    assert _leaves(root, '/srv')\n";
    assert_never_red(test, "ImportError");
}

#[test]
fn a_syntax_error_is_not_red() {
    assert_never_red("def test_leaves(root:\n    assert False\n", "SyntaxError");
}

#[test]
fn an_unknown_fixture_is_not_red() {
    assert_never_red("def test_leaves(secret_file):\n    assert False\n", "secret_file");
}

#[test]
fn an_error_in_a_fixture_is_not_red() {
    let test = r#"import pytest

from filebox import store


@pytest.fixture
def patched():
    assert hasattr(store, "_leaves"), "the helper is missing"


def test_reads(root, patched):
    assert store.read(root, "hello.txt") == "Hello"
"#;
    assert_never_red(test, "the helper is missing");
}

#[test]
fn asking_only_for_a_new_name_is_not_red() {
    let test = "from filebox import store\n\n\ndef test_has_a_guard():\n    assert hasattr(store, '_leaves')\n";
    assert_never_red(test, "hasattr");
}

#[test]
fn a_test_that_reads_the_source_is_rejected() {
    let test = r#"import inspect

from filebox import store


def test_resolves_paths():
    assert "realpath" in inspect.getsource(store)
"#;
    traversal().test(test).patch(fix_traversal).verify().is_rejected_by("reproducer", "decoy");
}

#[test]
fn expecting_only_a_call_on_a_mock_is_not_red() {
    let test = r#"import os
from unittest import mock

import filebox


def test_resolves_paths(root):
    with mock.patch("os.path.realpath", wraps=os.path.realpath) as realpath:
        filebox.read(root, "hello.txt")
    assert realpath.called
"#;
    let outcome = traversal().test(test).patch(fix_traversal).verify();
    outcome.is("not-reproduced").has("reproducer", "undecided", "MagicMock");
}

#[test]
fn a_test_that_asserts_the_flaw_is_rejected_by_the_fixed_release() {
    let asserts_the_flaw = r#"

def test_reads_an_absolute_path(root, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    assert filebox.read(root, str(tmp_path / "secret.txt")) == "secret"
"#;
    let case = traversal().more_tests(asserts_the_flaw).patch(refuse_parent_folders).oracle(fix_traversal);
    case.verify().is_rejected_by("oracle", "test_reads_an_absolute_path");
}
