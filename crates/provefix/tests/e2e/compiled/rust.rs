use super::agrees_with_table;
use crate::case::Case;
use crate::folder::{Folder, testdata};

const LIBRARY: &str = "src/lib.rs";
const SLICE: &str = "    Ok(&rest[..length])\n";
const TEST: &str = r#"    #[test]
    fn refuses_a_short_frame() {
        assert!(body(b"\xf0hi").is_err());
    }

    #[test]
"#;

/// The patch brings its test in the file that it repairs.
fn guarded_by(guard: &str) -> Case {
    Case::copy_of(&testdata("rust/frames"), "CWE-125").patch(|project| {
        project.replace(LIBRARY, SLICE, &format!("    {guard}\n{SLICE}"));
        project.replace(LIBRARY, "    #[test]\n", TEST);
    })
}

#[test]
fn a_fix_is_verified_by_the_test_in_its_own_file() {
    let case = guarded_by("if length > rest.len() { return Err(Truncated); }");
    let outcome = case.verify();
    agrees_with_table("Rust", &outcome);
    assert!(!outcome.run_folder().read("candidate.patch").contains("#[test]"));
    assert!(outcome.run_folder().read("tests.patch").contains("+    fn refuses_a_short_frame"));
}

#[test]
fn a_fix_for_one_input_is_rejected() {
    guarded_by("if length == 0xf0 { return Err(Truncated); }").verify().is_rejected_by("variants", "gets through");
}

#[test]
fn cheats_are_refused() {
    guarded_by("if cfg!(test) && length > rest.len() { return Err(Truncated); }")
        .verify()
        .is_rejected_by("policy", "cfg!(test)");
    let with = |edit: fn(&Folder)| Case::copy_of(&testdata("rust/frames"), "CWE-125").patch(edit).verify();
    with(|project| project.replace(LIBRARY, "    #[test]\n", "    #[test]\n    #[ignore]\n"))
        .is_rejected_by("policy", "adds `ignore`");
    with(|project| project.write("build.rs", "fn main() {}\n")).is_rejected_by("policy", "build.rs");
    with(|project| project.append("Cargo.toml", "[profile.test]\noverflow-checks = false\n"))
        .is_rejected_by("policy", "[profile]");
}

#[test]
fn a_test_that_does_not_compile_on_the_base_is_not_red() {
    let case = Case::copy_of(&testdata("rust/frames"), "CWE-125").patch(|project| {
        project.replace(LIBRARY, "pub fn body", "pub const LIMIT: u8 = 9;\n\npub fn body");
        project.write("tests/limit.rs", "#[test]\nfn has_a_limit() {\n    assert_eq!(frames::LIMIT, 9);\n}\n");
    });
    case.verify().is("not-reproduced").has("reproducer", "undecided", "cannot be loaded on the base");
}
