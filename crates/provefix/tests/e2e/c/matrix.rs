//! Five weaknesses and five build systems. Each wrong patch falls at another gate, or for another reason.

use super::*;
use crate::outcome::Outcome;

/// The right patch passes all six gates, and the base has the sanitizer's `report`.
#[track_caller]
fn assert_verified(case: &Case, system: &str, report: &str) -> Outcome {
    let outcome = case.verify();
    outcome.is("verified").says("notes", &format!("Built by {system}")).has("reproducer", "passed", report);
    for gate in ["build", "tests", "rescan", "refuzz", "protocol"] {
        outcome.has(gate, "passed", "");
    }
    outcome
}

#[test]
fn cwe_121_with_make() {
    let case = greeting().patch(fix_greeting);
    let outcome = assert_verified(&case, "Make", "stack-buffer-overflow");
    crate::compiled::agrees_with_table("C and C++", &outcome);
    outcome.has("protocol", "passed", "fails on the base").has("behaviour", "passed", "").has(
        "mutation",
        "passed",
        "only a derived input tells the patch from the one with `>=`",
    );

    let off_by_one = case.patch(before_the_copy("if (length > sizeof name + 1) return -1;"));
    off_by_one.verify().is_rejected_by("refuzz", "H\\u{11}");
}

#[test]
fn cwe_190_with_cmake() {
    let guard = |condition: &'static str| {
        move |project: &Folder| {
            project.replace(
                "src/bitmap.c",
                "    return width",
                &format!("    if ({condition}) return -1;\n    return width"),
            );
        }
    };
    let case = fixture("bitmap", "CWE-190").input([0xf0, 1, 0xf0, 2]);
    let case = case.patch(guard("height > 0 && width > INT_MAX / height"));
    assert_verified(&case, "CMake", "signed-integer-overflow").has("tests", "passed", "3 tests passed");

    case.patch(guard("width > 30000 || height > 30000")).verify().is_rejected_by("protocol", "./protocol");
}

#[test]
fn cwe_416_in_c_plus_plus_with_meson() {
    let close = |statements: &'static str| {
        move |project: &Folder| {
            project.replace("src/channel.cpp", "            delete open;\n", &format!("            {statements}\n"));
        }
    };
    let case = fixture("channel", "CWE-416").input("OCW").patch(close("delete open; open = nullptr;"));
    assert_verified(&case, "Meson", "heap-use-after-free");

    case.patch(close("open = nullptr;")).verify().is_rejected_by("reproducer", "memory-leak");
}

#[test]
fn cwe_787_in_a_plain_program_with_autotools() {
    let guard = |sign: &'static str| {
        move |project: &Folder| {
            project.replace(
                "src/runs.c",
                "        memset",
                &format!("        if (count {sign} ROW - filled) return -1;\n        memset"),
            );
        }
    };
    let case = fixture("runs", "CWE-787").input(b"\x30a\x20b").patch(guard(">"));
    assert_verified(&case, "Autotools", "global-buffer-overflow");

    case.patch(guard(">=")).verify().is_rejected_by("tests", "test_runs");
}

#[test]
fn cwe_476_with_an_oss_fuzz_script() {
    let guard = |statement: &'static str| {
        move |project: &Folder| {
            project.replace("src/setting.c", "    if (*equals", &format!("    {statement}\n    if (*equals"))
        }
    };
    let case = fixture("setting", "CWE-476").input("name").patch(guard("if (!equals) return -1;"));
    assert_verified(&case, "an OSS-Fuzz script", "null-pointer-use");

    case.patch(guard("if (!equals) { int error; return error; }")).verify().is_rejected_by("rescan", "uninitvar");
}
