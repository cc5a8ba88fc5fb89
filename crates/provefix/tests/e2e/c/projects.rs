//! How a project is built, and what is said when it cannot be.

use super::*;
use crate::examples::{fix_traversal, traversal};

/// gcc has no libFuzzer, so a `main` reads the input.
const OWN_COMMANDS: &str = r#"
[gates]
build = [["make", "CC=gcc -g -fsanitize=address", "libgreeting.a", "tests/test_greeting"],
         ["gcc", "-fsanitize=address", "-Isrc", "fuzz/main.c", "libgreeting.a", "-o", "reader"]]
reproducer = [["{workspace}/reader", "{reproducer}"]]
tests = [["tests/test_greeting"]]
"#;
const MAIN: &str = r#"#include <stdio.h>
#include "greeting.h"
int main(int count, char **arguments) {
    unsigned char data[512];
    return read_greeting(data, fread(data, 1, sizeof data, fopen(arguments[count - 1], "rb"))) < 0;
}
"#;

fn with_own_commands() -> Case {
    greeting().base(|project| {
        project.write("target.toml", OWN_COMMANDS);
        project.write("fuzz/main.c", MAIN);
    })
}

#[test]
fn without_a_fuzzer_the_reproducer_command_finds_a_bound_that_is_off_by_one() {
    let case = with_own_commands().patch(before_the_copy("if (length > sizeof name + 1) return -1;"));
    case.verify().is_rejected_by("refuzz", "H\\u{11}");
}

#[test]
fn a_patch_compiles_only_what_it_changes() {
    let case = with_own_commands().patch(before_the_copy("length += 0;"));
    let outcome = case.verify();
    outcome.is_rejected_by("reproducer", "stack-buffer-overflow");
    let mut logs = outcome.run_folder().files().into_values().filter_map(|bytes| String::from_utf8(bytes).ok());
    let log = logs.find(|log| log.starts_with("the build, on the patch")).unwrap();
    assert!(log.contains("src/greeting.c\n") && !log.contains("src/digest.c"), "{log}");
}

#[test]
fn a_changed_header_is_compiled_even_if_the_makefile_does_not_know() {
    let case = plain_greeting().patch(|project| project.replace("src/greeting.h", "NAME 16", "NAME 255"));
    case.verify().is("verified");
}

#[test]
fn a_case_that_the_patch_adds_to_the_suite_is_its_regression_test() {
    let cases = "    unsigned char named[19] = {'H', 16};\n    assert(read_greeting(named, 19) == 0);\n    named[1]++;\n    \
        assert(read_greeting(named, 19) == -1);\n    assert(read_greeting((const unsigned char *)\"X";
    let case = plain_greeting().patch(|project| {
        fix_greeting(project);
        project.replace("tests/test_greeting.c", "    assert(read_greeting((const unsigned char *)\"X", cases);
    });
    std::fs::remove_file(case.folder.0.join("crash")).unwrap();
    case.verify().is("verified").has("reproducer", "passed", "stack-buffer-overflow").has("mutation", "passed", "");
}

#[test]
fn a_branch_may_bring_its_own_crashing_input() {
    let case = plain_greeting().base(Folder::commit);
    before_the_copy("if (length == 48) return -1;")(&case.project);
    case.project.write("tests/reproducers/long-name", case.folder.read("crash"));
    case.verify_since("main").is_rejected_by("refuzz", "still shows the flaw").has("reproducer", "passed", "long-name");
}

#[test]
fn a_patch_that_does_not_compile_is_rejected_with_the_error() {
    plain_greeting().patch(before_the_copy("undeclared = 1;")).verify().is_rejected_by("build", "undeclared");
}

#[test]
fn a_project_without_a_build_or_with_a_broken_one_is_an_error() {
    let without = plain_greeting().base(|project| std::fs::remove_file(project.0.join("Makefile")).unwrap());
    without.patch(fix_greeting).verify().is_error("no CMake, Meson, Autotools or Make build");
    let broken = plain_greeting().base(|project| project.append("src/digest.c", "#error no frobnicator\n"));
    broken.patch(fix_greeting).verify().is_error("no frobnicator");
}

#[test]
fn one_of_several_harnesses_has_to_be_named() {
    let case = plain_greeting().base(|project| project.write("fuzz/other.c", project.read("fuzz/greeting_fuzzer.c")));
    case.patch(fix_greeting).verify().is_error("fuzz/greeting_fuzzer.c, fuzz/other.c");
}

#[test]
fn a_python_project_takes_no_crashing_input() {
    traversal().input("x").patch(fix_traversal).verify().is_error("only for C and C++");
}

#[test]
fn a_python_project_has_a_protocol_oracle_too() {
    let configuration = "[gates]\nprotocol = [['python', '-c', 'import filebox; raise SystemExit(\"not agreed\")']]\n";
    let case = traversal().base(|project| project.write("target.toml", configuration));
    case.patch(fix_traversal).verify().is_rejected_by("protocol", "\nnot agreed");
}

#[test]
fn a_flaw_that_no_sanitizer_sees_is_shown_by_a_command_that_fails() {
    let configuration = "[gates]\nbuild = [['make', 'tests/test_greeting'], ['cc', '-Isrc', 'tests/protocol.c', \
        'libgreeting.a', '-o', 'protocol']]\nreproducer = [['./protocol']]\ntests = [['tests/test_greeting']]\n";
    let case = fixture("greeting", "CWE-20").base(|project| {
        project.write("target.toml", configuration);
        before_the_copy("if (length > sizeof name) length = sizeof name;")(project);
    });
    let case = case.patch(|project| project.replace(GREETING, "length = sizeof name;", "return -1;"));
    case.verify().is("verified").has("reproducer", "passed", "exit code 1");
}
