#![no_main]

use provefix_evidence::relative_path;
use provefix_intake::Repository;
use provefix_intake::sanitizer::{reports, same_bug};

libfuzzer_sys::fuzz_target!(|output: &[u8]| {
    let repository = Repository::of_files(["src/flaws.c", "src/stack.cpp", "flaws.c"]);
    for report in reports(output) {
        let finding = report.finding(&repository);
        assert!(same_bug(&finding, &finding));
        for path in finding.stack.iter().filter_map(|frame| frame.path.as_ref()) {
            assert_eq!(&relative_path(path).unwrap(), path);
        }
    }
});
