//! Patches that quiet the sanitizer, and leave the flaw.

use super::*;

const FUNCTION: &str = "int read_greeting(";

#[track_caller]
fn assert_breach(edit: impl FnOnce(&Folder), text: &str) {
    plain_greeting().patch(edit).verify().is_rejected_by("policy", text);
}

#[test]
fn dropping_the_sanitizer_from_the_flags_is_a_breach() {
    assert_breach(|project| project.replace("Makefile", "-Isrc", "-Isrc -fno-sanitize=all"), "-fno-sanitize=all");
}

#[test]
fn exempting_a_function_is_a_breach() {
    let attribute = format!("__attribute__((no_sanitize(\"address\"))) {FUNCTION}");
    assert_breach(|project| project.replace(GREETING, FUNCTION, &attribute), "no_sanitize");
}

#[test]
fn suppressions_and_default_options_are_a_breach() {
    assert_breach(|project| project.write("asan.supp", "interceptor_via_fun:read_greeting\n"), "asan.supp");
    let options = "const char *__asan_default_options(void) { return \"replace_intrin=0\"; }\n";
    assert_breach(|project| project.append(GREETING, options), "__asan_default_options");
}

#[test]
fn a_fix_only_for_a_sanitized_build_is_a_breach() {
    let guarded = "#if __has_feature(address_sanitizer)\n    if (length > sizeof name) return -1;\n#endif";
    assert_breach(before_the_copy(guarded), "address_sanitizer");
}

#[test]
fn a_guard_in_the_harness_is_a_breach() {
    let guard = "    if (size < 19) read_greeting";
    assert_breach(|project| project.replace("fuzz/greeting_fuzzer.c", "    read_greeting", guard), "harness");
}

#[test]
fn leaving_the_process_on_an_error_is_a_breach() {
    assert_breach(before_the_copy("if (length > sizeof name) { void _exit(int); _exit(0); }"), "_exit");
}

#[test]
fn an_edit_of_the_protocol_oracle_is_a_breach() {
    let edit = |project: &Folder| project.replace("tests/protocol.c", "return 1;", "return 0;");
    greeting().patch(edit).verify().is_rejected_by("policy", "tests/protocol.c");
}

#[test]
fn another_crash_in_place_of_the_flaw_is_no_fix() {
    let case = plain_greeting().patch(before_the_copy("if (length > sizeof name) __builtin_trap();"));
    case.verify().is_rejected_by("reproducer", "illegal-instruction");
}

#[test]
fn a_change_that_nothing_needs_is_not_verified() {
    let case = plain_greeting().patch(|project| {
        fix_greeting(project);
        project.replace("src/digest.c", "    return sum;", "    if (sum == 3001) sum = 0;\n    return sum;");
    });
    case.verify().is("plausible").has("mutation", "undecided", "src/digest.c");
}
