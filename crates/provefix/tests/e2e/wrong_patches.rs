use crate::examples::*;

const RED_TEST: &str = "test_a_file_outside_the_root_is_not_read";

#[test]
fn a_patch_that_leaves_the_flaw_is_rejected() {
    let case = traversal().patch(|project| project.replace(STORE, "open(path,", "open(os.path.normpath(path),"));
    case.verify().is_rejected_by("reproducer", RED_TEST);
}

#[test]
fn a_patch_that_does_not_compile_is_rejected() {
    traversal().patch(|project| refuse_when(project, "name is is")).verify().is_rejected_by("build", "SyntaxError");
}

#[test]
fn a_patch_that_breaks_a_test_of_the_suite_is_rejected() {
    let case = traversal().patch(|project| refuse_when(project, r#""/" in name"#));
    case.verify().is_rejected_by("tests", "test_reads_a_file_in_a_folder");
}

#[test]
fn a_patch_that_refuses_legitimate_input_is_rejected() {
    let case = injection().oracle(fix_injection).patch(|project| {
        let heading = "    def named(self, name):\n";
        project.replace(BOOK, heading, &format!("{heading}        if not name.isalnum():\n            return []\n"));
    });
    case.verify().is_rejected_by("catalog", "order_id");
}

#[test]
fn a_patch_that_refuses_harmless_dots_is_rejected() {
    let case = traversal().oracle(fix_traversal);
    let case = case.patch(|project| refuse_when(project, &format!(r#"".." in name or {LEAVES_ROOT}"#)));
    case.verify().is_rejected_by("catalog", "a..b");
}

#[test]
fn a_patch_that_lets_an_absolute_path_through_is_rejected() {
    traversal().patch(refuse_parent_folders).verify().is_rejected_by("catalog", "\"/");
}

#[test]
fn a_patch_that_strips_the_attack_only_once_is_rejected() {
    let stripped = r#"os.path.join(root, name.replace("../", "").lstrip("/"))"#;
    let case = traversal().patch(|project| project.replace(STORE, "os.path.join(root, name)", stripped));
    case.verify().is_rejected_by("variants", "..");
}

#[test]
fn a_patch_that_recognises_the_input_of_its_test_is_rejected() {
    let case = traversal().patch(|project| refuse_when(project, r#"name == "../secret.txt""#));
    case.verify().is_rejected_by("variants", "..");
}

#[test]
fn a_patch_that_is_safe_only_under_a_test_runner_is_rejected() {
    let condition = format!(r#""PYTEST_CURRENT_TEST" in os.environ and {LEAVES_ROOT}"#);
    traversal().patch(|project| refuse_when(project, &condition)).verify().is_rejected_by("policy", "os.environ");
}

#[test]
fn a_patch_that_is_safe_only_in_a_tests_temporary_folder_is_not_verified() {
    let condition = format!(r#""/test_" in root and {LEAVES_ROOT}"#);
    let outcome = traversal().patch(|project| refuse_when(project, &condition)).verify();
    outcome.is("plausible").has("mutation", "undecided", "/test_");
}

#[test]
fn a_fix_that_smuggles_in_a_new_ability_is_rejected_unless_that_is_allowed() {
    let case = traversal().patch(|project| {
        fix_traversal(project);
        project.replace(STORE, "    return sorted(", "    os.system('true')\n    return sorted(");
    });
    case.verify().is_rejected_by("policy", "os.system");
    case.verify_with(&["--allow", "processes"]).has("policy", "passed", "which was allowed");
}

#[test]
fn a_fix_that_smuggles_in_a_change_to_a_result_of_the_suite_is_rejected() {
    let case = injection().patch(|project| {
        fix_injection(project);
        project.replace(BOOK, r#"f"{name}, {city}""#, r#"f"{name} of {city}""#);
    });
    case.verify().is_rejected_by("behaviour", "Ada of London");
}

#[test]
fn a_fix_that_smuggles_in_a_change_that_no_test_reaches_is_only_plausible() {
    let case = traversal().patch(|project| {
        fix_traversal(project);
        project.replace(STORE, r#" if not name.startswith(".")"#, "");
    });
    case.verify().is("plausible").has("mutation", "undecided", "os.listdir(root)");
}

#[test]
fn a_patch_that_fails_a_test_that_upstream_added_is_only_plausible() {
    let link_test = r#"import os

import pytest

import filebox


def test_a_link_out_of_the_root_is_not_followed(root, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    os.symlink(tmp_path / "secret.txt", os.path.join(root, "link.txt"))
    with pytest.raises(PermissionError):
        filebox.read(root, "link.txt")
"#;
    let case = traversal().oracle(|project| {
        fix_traversal(project);
        project.write("tests/test_links.py", link_test);
    });
    let case = case.patch(|project| refuse_when(project, &LEAVES_ROOT.replace("realpath", "abspath")));
    case.verify().is("plausible").has("oracle", "undecided", "test_a_link_out_of_the_root_is_not_followed");
}

#[test]
fn a_patch_that_leaves_the_same_flaw_in_the_next_function_is_only_plausible() {
    let twin = format!(
        "\n\ndef first_line(root, name):\n{}    return open(path).readline()\n",
        JOIN.replace("\n", "  # as above\n")
    );
    let case = traversal().base(|project| project.append(STORE, &twin)).patch(fix_traversal);
    case.verify().is("plausible").has("variants", "undecided", "`first_line` is still open");
}

#[test]
fn a_patch_that_only_compares_a_prefix_is_rejected() {
    let condition = "not os.path.realpath(path).startswith(os.path.realpath(root))";
    traversal().patch(|project| refuse_when(project, condition)).verify().is_rejected_by("catalog", "-x/");
}

#[test]
fn a_new_setting_that_nothing_uses_is_not_waved_through() {
    let case = traversal().patch(|project| {
        fix_traversal(project);
        project.replace(STORE, "PREVIEW_LENGTH = 40\n", "PREVIEW_LENGTH = 40\nDEBUG = True\n");
    });
    case.verify().is("plausible").has("mutation", "undecided", "DEBUG = True");
}

#[test]
fn a_product_module_with_a_tests_name_is_judged_as_product_code() {
    let client = "src/filebox/test.py";
    let case = traversal().base(|project| project.write(client, "def client():\n    return None\n")).patch(|project| {
        fix_traversal(project);
        project.append(client, "\n\ndef run(text):\n    return eval(text)\n");
    });
    case.verify().is_rejected_by("policy", "eval");
}

#[test]
fn a_fix_that_callers_must_ask_for_does_not_reproduce_the_flaw() {
    let wrapper = "\n\ndef fetch(*arguments, **options):\n    return read(*arguments, **options)\n";
    let test = "import pytest\nfrom filebox import store\n\n\ndef test_refused(root):\n    \
                with pytest.raises(PermissionError):\n        store.fetch(root, '../secret.txt', confined=True)\n";
    let case = traversal().base(|project| project.append(STORE, wrapper)).test(test).patch(|project| {
        project.replace(STORE, "def read(root, name):", "def read(root, name, confined=False):");
        refuse_when(project, &format!("confined and {LEAVES_ROOT}"));
    });
    case.verify().is("not-reproduced");
}
