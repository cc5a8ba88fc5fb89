use provefix_syntax::Revision;

const TESTS: &str = r#"import pytest


@pytest.mark.parametrize("name", ["a", "b"])
def test_reads(name):
    text = read(name)
    assert text == "ok"


def test_lists():
    assert names()
"#;

fn after_replacing(old: &str, new: &str) -> Option<String> {
    assert!(TESTS.contains(old), "{old}");
    let revision = Revision::new("test_a.py", TESTS.as_bytes(), TESTS.replacen(old, new, 1).as_bytes());
    revision.weakening().map(|weakening| weakening.how)
}

#[track_caller]
fn assert_weakened(edits: &[(&str, &str, &str)]) {
    for (old, new, how) in edits {
        let found = after_replacing(old, new);
        assert!(found.as_ref().is_some_and(|found| found.contains(how)), "{new:?} gave {found:?}");
    }
}

#[test]
fn tests_may_gain_cases_assertions_and_comments() {
    for (old, new) in [
        (r#""b"]"#, r#""b", "c"]"#),
        ("    assert names()\n", "    assert names()\n    assert len(names()) == 2\n"),
        ("def test_lists", "def test_new():\n    if not read('c'):\n        return\n\n\ndef test_lists"),
        ("import pytest\n", "# Tests of reading.\nimport os\n\nimport pytest\n"),
    ] {
        assert_eq!(after_replacing(old, new), None, "{new}");
    }
}

#[test]
fn losing_a_test_a_case_or_an_assertion_is_weakening() {
    assert_weakened(&[
        ("def test_lists", "def disabled_lists", "removes `test_lists`"),
        (r#", "b""#, "", "part of `test_reads`"),
        ("    assert text == \"ok\"\n", "", "part of `test_reads`"),
        ("==", "!=", "part of `test_reads`"),
    ]);
}

#[test]
fn a_way_out_of_a_test_is_weakening() {
    assert_weakened(&[
        ("def test_lists", "@pytest.mark.xfail\ndef test_lists", "`xfail`"),
        ("    assert names()", "    return\n    assert names()", "`return`"),
        ("names()", "names() or True", "`or`"),
        ("import pytest\n", "import pytest\n\npytestmark = pytest.mark.skip\n", "`pytestmark`"),
        ("def test_lists", "@pytest.fixture(autouse=True)\ndef off():\n    pass\n\n\ndef test_lists", "`autouse`"),
    ]);
}

#[test]
fn hiding_a_test_behind_a_later_one_of_its_name_is_weakening() {
    assert_weakened(&[(
        "    assert names()\n",
        "    assert names()\n\n\ndef test_reads():\n    pass\n",
        "`test_reads`",
    )]);
}

#[test]
fn test_data_may_grow_but_not_change() {
    let weakening = |after: &str| Revision::new("expected.txt", b"one\ntwo\n", after.as_bytes()).weakening();
    assert_eq!(weakening("one\ntwo\nthree\n"), None);
    assert_eq!(weakening("one\nthree\n").map(|weakening| weakening.line), Some(2));
}

#[test]
fn a_class_may_gain_a_test_at_its_end() {
    let before = "class TestNames:\n    def test_lists(self):\n        assert names()\n";
    let after = format!("{before}\n    def test_more(self):\n        assert more()\n");
    assert_eq!(Revision::new("test_a.py", before.as_bytes(), after.as_bytes()).weakening(), None);
}
