//! Telling this bug from others, and flaws that are no memory errors.

use super::*;

/// The base with the overflow fixed, and this statement as its flaw.
fn greeting_with(flaw: &str) -> Case {
    plain_greeting().base(fix_greeting).base(before_the_copy(flaw))
}

#[test]
fn an_input_that_does_not_crash_is_not_reproduced() {
    plain_greeting()
        .input("H\x02hi")
        .patch(fix_greeting)
        .verify()
        .is("not-reproduced")
        .says("reason", "probes-stopped");
}

#[test]
fn a_patch_for_the_one_input_is_rejected_with_a_shorter_one_that_is_saved() {
    let case = plain_greeting().patch(before_the_copy("if (length == 48) return -1;"));
    let outcome = case.verify();
    outcome.is_rejected_by("refuzz", "another input still shows the flaw");
    let excerpt = outcome.gate("refuzz")["claims"][0]["excerpt"].as_str().unwrap();
    let saved = std::fs::read(outcome.run_folder().0.join(excerpt.split_once("saved as ").unwrap().1)).unwrap();
    assert!(saved[1] > 16 && saved.len() == usize::from(saved[1]) + 2, "{saved:?}");
}

#[test]
fn another_bug_of_the_base_is_noted_and_does_not_sink_the_fix() {
    let divide = |project: &Folder| project.replace("src/digest.c", "sum = 0;", "sum = 0 / length;");
    plain_greeting().base(divide).patch(fix_greeting).verify().is("verified").has(
        "refuzz",
        "passed",
        "division-by-zero",
    );
}

#[test]
fn a_crash_that_the_patch_brings_in_is_rejected() {
    let case = plain_greeting().patch(before_the_copy("if (sizeof name / length == 0) return -1;"));
    case.verify().is_rejected_by("refuzz", "an input that the base takes fails on the patch");
}

#[test]
fn an_endless_loop_is_reproduced_and_its_fix_verified() {
    let case = greeting_with("for (volatile size_t left = length; left != 0; left -= data[0] / 36) {}").input("H\x01a");
    let case = case.base(|project| project.replace("src/greeting.c", "left != 0;", "left != 0 && data[2] == 'a';"));
    let case = case.patch(|project| project.replace(GREETING, "left != 0", "left != 0 && left <= length"));
    case.verify().is("verified").has("reproducer", "passed", "timeout");
}

#[test]
fn a_race_is_gone_once_it_is_fixed() {
    let race = "#include <pthread.h>\nint greetings;\nvoid *tally(void *none) {\n    greetings++;\n    return none;\n}\n\
        void tally_twice(void) {\n    pthread_t other;\n    pthread_create(&other, 0, tally, 0);\n    tally(0);\n    \
        pthread_join(other, 0);\n}\n";
    let case = greeting_with("void tally_twice(void); if (length == 9) tally_twice();").input("H\x09123456789");
    case.project.append("src/digest.c", race);
    case.project.append("target.toml", "[c]\nsanitizers = ['thread']\n");
    let atomic = "__atomic_add_fetch(&greetings, 1, __ATOMIC_SEQ_CST);";
    let outcome = case.patch(|project| project.replace("src/digest.c", "greetings++;", atomic)).verify();
    outcome.has("reproducer", "passed", "data-race").has("refuzz", "passed", "");
}

#[test]
fn a_huge_allocation_is_reproduced_and_its_fix_verified() {
    let case =
        greeting_with("void *malloc(size_t), free(void *), *volatile room = malloc(1ul << length * 3); free(room);");
    let case = case.input([b"H\x10", &[b'a'; 16][..]].concat());
    let case = case.patch(|project| project.replace(GREETING, "1ul << length * 3", "length * 3"));
    case.verify().is("verified").has("reproducer", "passed", "allocation-size-too-big");
}
