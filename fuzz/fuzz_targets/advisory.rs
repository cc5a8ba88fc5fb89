#![no_main]

use provefix_evidence::{Finding, relative_path};
use provefix_intake::{Repository, read_findings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(read) = read_findings(bytes, &Repository::of_files(["src/app.py"])) else { return };
    for Finding { location, affected, .. } in read.findings {
        if let Some(location) = location {
            assert_eq!(relative_path(&location.path).unwrap(), location.path);
        }
        for entry in affected {
            // What cannot be compared is never taken for safe.
            assert!(!entry.names_a_fix() || entry.contains(&1, |_| None) != Some(false));
        }
    }
});
