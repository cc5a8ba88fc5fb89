use provefix_evidence::Finding;
use provefix_intake::Repository;
use provefix_intake::sanitizer::{reports, same_bug};

pub fn log(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/logs/{name}.log", env!("CARGO_MANIFEST_DIR"))).expect("a recorded log")
}

pub fn repository() -> Repository {
    Repository::of_files(["src/flaws.c", "src/stack.cpp"])
}

fn findings(log: &str) -> Vec<Finding> {
    reports(log.as_bytes()).iter().map(|report| report.finding(&repository())).collect()
}

fn first(log: &str) -> Finding {
    findings(log).remove(0)
}

/// Each log's number of reports, and the first one's kind, weakness and line.
pub const RECORDED: [(&str, usize, &str, u32, u32); 20] = [
    ("clang-heap_write", 1, "heap-buffer-overflow", 122, 11),
    ("clang-stack_read", 1, "stack-buffer-overflow", 125, 12),
    ("clang-global_write", 1, "global-buffer-overflow", 787, 13),
    ("clang-stale", 1, "heap-use-after-free", 416, 14),
    ("clang-twice", 1, "double-free", 415, 15),
    ("clang-null", 1, "SEGV", 476, 16),
    ("clang-leak", 2, "memory-leak", 401, 17),
    ("clang-sum", 2, "signed-integer-overflow", 190, 18),
    ("clang-unset", 1, "use-of-uninitialized-value", 457, 19),
    ("clang++-template", 1, "heap-buffer-overflow", 125, 7),
    ("gcc-heap_write", 1, "heap-buffer-overflow", 122, 11),
    ("gcc-stale", 1, "heap-use-after-free", 416, 14),
    ("gcc-leak", 2, "memory-leak", 401, 17),
    ("gcc-sum", 2, "signed-integer-overflow", 190, 18),
    ("gcc-race", 1, "data-race", 362, 21),
    ("g++-template", 1, "heap-buffer-overflow", 125, 7),
    ("fuzzer-spin", 1, "timeout", 400, 22),
    ("fuzzer-hoard", 1, "out-of-memory", 770, 23),
    ("fuzzer-claim", 1, "assertion-failure", 617, 24),
    ("fuzzer-recurse", 1, "stack-overflow", 674, 25),
];

#[test]
fn each_report_is_found_at_the_first_frame_in_the_project() {
    for (name, count, kind, cwe, line) in RECORDED {
        let reports = reports(log(name).as_bytes());
        assert_eq!(reports.len(), count, "{name}");
        let file = if name.contains("++") { "src/stack.cpp" } else { "src/flaws.c" };
        let finding = reports[0].finding(&repository());
        assert_eq!((finding.crash.as_deref(), finding.cwe.map(|cwe| cwe.0)), (Some(kind), Some(cwe)), "{name}");
        assert_eq!(finding.location.unwrap().to_string(), format!("{file}:{line}"), "{name}");

        let unplaced = reports[0].finding(&Repository::default());
        assert!(unplaced.location.unwrap().to_string().ends_with(&format!("{file}:{line}")), "{name}");
        assert_eq!(unplaced.fingerprint, finding.fingerprint, "{name}");
    }
}

#[test]
fn a_log_without_symbols_has_a_weakness_and_no_place() {
    let bare = first(&log("bare-heap_write"));
    assert_eq!((bare.cwe.unwrap().0, &bare.location), (122, &None));
    assert!(same_bug(&bare, &first(&log("gcc-heap_write"))));
    assert!(!same_bug(&bare, &first(&log("gcc-stale"))));
}

#[test]
fn a_bug_is_the_same_on_other_lines_and_from_another_compiler() {
    for (clang, gcc) in
        [("clang-heap_write", "gcc-heap_write"), ("clang-sum", "gcc-sum"), ("clang++-template", "g++-template")]
    {
        let moved = log(gcc).replace("flaws.c:", "flaws.c:3").replace("stack.cpp:", "stack.cpp:3");
        assert_ne!(first(&moved).location, first(&log(gcc)).location);
        assert_eq!(first(&moved).fingerprint, first(&log(gcc)).fingerprint);
        assert!(same_bug(&first(&log(clang)), &first(&moved)), "{clang}");
    }
}

#[test]
fn flaws_in_other_functions_are_other_bugs() {
    let names = RECORDED.iter().map(|(name, ..)| *name).filter(|name| !name.starts_with('g'));
    let all: Vec<_> = names.map(|name| reports(log(name).as_bytes()).remove(0)).collect();
    for (index, left) in all.iter().enumerate() {
        for (other, right) in all.iter().enumerate() {
            assert_eq!(left.is_same_bug(right), index == other, "{} and {}", left.kind, right.kind);
        }
    }
}

#[test]
fn a_time_out_is_the_same_wherever_in_its_loop_it_struck() {
    let in_callee = log("fuzzer-spin").replace("    #4 ", "    #4 0x1 in step /build/flaws/src/flaws.c:9:1\n    #4 ");
    assert_eq!(first(&in_callee).location.unwrap().line, 9);
    assert!(same_bug(&first(&in_callee), &first(&log("fuzzer-spin"))));
    assert_eq!(first(&in_callee).fingerprint, first(&log("fuzzer-spin")).fingerprint);
}

#[test]
fn the_stacks_that_explain_a_crash_are_kept_apart_from_its_own() {
    let labels = |name| reports(log(name).as_bytes()).remove(0).traces.into_iter().map(|trace| trace.label);
    assert!(labels("gcc-stale").eq(["freed", "allocated"]));
    assert!(labels("gcc-race").eq(["other access", "thread created"]));
    assert!(labels("clang-unset").eq(["allocated"]));
}

#[test]
fn names_and_paths_keep_their_spaces() {
    let spaced = log("clang++-template").replace("/build/flaws/src/", "/My Work/flaws/the src/");
    let finding = reports(spaced.as_bytes())[0].finding(&Repository::of_files(["the src/stack.cpp"]));
    assert_eq!(finding.location.unwrap().path, "the src/stack.cpp");
    assert!(finding.stack[0].function.as_ref().unwrap().ends_with("Stack<unsigned char>::peek<int>(int) const"));
}

#[test]
fn a_log_that_lost_its_start_or_its_end_still_has_its_report() {
    let whole = log("clang-stale");
    let (start, end) = whole.split_at(whole.find("SUMMARY").unwrap());
    assert_eq!(findings(start), findings(&whole));
    assert_eq!((first(end).cwe, first(end).location), (first(&whole).cwe, first(&whole).location));
}

#[test]
fn notices_and_other_languages_errors_are_no_reports() {
    let output = "==7==WARNING: AddressSanitizer failed to allocate 0x100000000 bytes\n\
        ==7==LeakSanitizer has encountered a fatal error.\n\
        panic: runtime error: index out of range [3] with length 3\n\
        #12\tDONE   cov: 9 ft: 9 corp: 1/1b lim: 4 exec/s: 0 rss: 30Mb\n";
    assert_eq!(reports(output.as_bytes()), []);
}

#[test]
fn bare_carriage_returns_and_no_break_spaces_change_nothing() {
    for clean in ["clang-stale", "gcc-sum"].map(log) {
        for (old, new) in [("\n", "\r"), ("\n", "\r\r\n"), (" ", "\u{a0}")] {
            assert_eq!(findings(&clean.replace(old, new)), findings(&clean), "{new:?}");
        }
    }
}
