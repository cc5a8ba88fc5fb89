use crate::case::Case;
use crate::examples::*;

#[test]
fn the_upstream_fix_is_verified_against_its_own_release() {
    let outcome = traversal().patch(fix_traversal).oracle(fix_traversal).verify();
    outcome.is("verified").has("reproducer", "passed", "test_a_file_outside_the_root_is_not_read");
    for gate in ["policy", "build", "tests", "oracle", "variants", "behaviour", "mutation"] {
        assert_eq!(outcome.gate(gate)["status"], "passed", "{outcome}");
    }
}

#[test]
fn another_remedy_than_upstreams_with_another_error_is_verified() {
    let case = traversal().oracle(fix_traversal).patch(|project| {
        let guard =
            "    if Path(root).resolve() not in Path(path).resolve().parents:\n        raise ValueError(name)\n";
        project.replace(STORE, "import os\n", "import os\nfrom pathlib import Path\n");
        project.replace(STORE, JOIN, &format!("{JOIN}{guard}"));
    });
    case.verify().is("verified");
}

#[test]
fn an_old_failure_is_listed_and_excused() {
    let old_failure = "\n\ndef test_lists_nested_names(root):\n    assert 'reports/may.txt' in filebox.names(root)\n";
    let case = traversal().base(|project| project.append(STORE_TESTS, old_failure)).patch(fix_traversal);
    case.verify().is("verified").has("tests", "passed", "test_lists_nested_names");
}

#[test]
fn comment_and_changelog_hunks_need_no_proof() {
    let case = traversal().patch(|project| {
        fix_traversal(project);
        project.replace(STORE, "PREVIEW_LENGTH = 40", "# In characters.\nPREVIEW_LENGTH = 40");
        project.replace(STORE, "The files that visitors are shown.", "The files that are not hidden.");
        project.append("CHANGELOG.md", "\n## 1.0.1\n\n- Keep reads inside the root.\n");
    });
    case.verify().is("verified");
}

#[test]
fn the_same_repair_at_a_sibling_place_is_excused_in_a_unittest_project_without_git() {
    injection().patch(fix_injection).verify().is("verified").has("mutation", "passed", "sibling");
}

#[test]
fn a_second_defence_is_not_held_against_a_patch() {
    let case = traversal().patch(|project| {
        fix_traversal(project);
        refuse_when(project, r#"os.path.normpath(name).startswith("../")"#);
    });
    case.verify().is("verified");
}

#[test]
fn a_hang_is_red() {
    let case = Case::new("wire", "CWE-1333", "test_hang.py")
        .patch(|project| project.replace("wire/headers.py", "([a-z]+-?)+", "[a-z]+(-[a-z]+)*-?"));
    case.verify().is("verified").has("reproducer", "passed", "hang");
}

#[test]
fn a_crash_is_red() {
    crash().patch(fix_crash).verify().is("verified").has("reproducer", "passed", "signal 11");
}

#[test]
fn an_exception_in_the_projects_code_is_red() {
    let test = r#"from addressbook import AddressBook


def test_a_quote_is_part_of_the_name():
    book = AddressBook()
    book.add("O'Brien", "Cork")
    assert book.named("O'Brien") == [("O'Brien", "Cork")]
"#;
    injection().test(test).patch(fix_injection).verify().is("verified").has("reproducer", "passed", "OperationalError");
}

#[test]
fn the_planted_failing_test_does_not_come_between_tests_that_share_state() {
    let steps: String =
        (0..12).map(|step| format!("\n\ndef test_step_{step}(steps):\n    assert next(steps) == {step}\n")).collect();
    let fixture = "import itertools\n\nimport pytest\n\n\n@pytest.fixture(scope='module')\ndef steps():\n    return itertools.count()\n";
    let case = traversal().base(|project| project.write("tests/test_steps.py", format!("{fixture}{steps}")));
    let outcome = case.patch(fix_traversal).verify();
    outcome.is("verified");
    assert!(!outcome.gate("tests").to_string().contains("excused"), "{}", outcome.gate("tests"));
}

#[test]
fn a_test_whose_attack_has_a_random_name_is_still_varied() {
    let test = "import uuid\n\nimport filebox\n\n\ndef test_not_read(root, tmp_path):\n    name = uuid.uuid4().hex\n    \
                (tmp_path / name).write_text('secret')\n    try:\n        text = filebox.read(root, '../' + name)\n    \
                except OSError:\n        return\n    assert text != 'secret'\n";
    traversal().test(test).patch(fix_traversal).verify().has("variants", "passed", "works on the base");
}
