#![no_main]

use std::collections::BTreeSet;

use provefix_evidence::relative_path;
use provefix_intake::Repository;
use provefix_intake::sarif::{Entry, Scan, write};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let repository = Repository::of_files(["src/a b.py", "src/views.py", "views.py"]);
    let Ok(scan) = Scan::read(text, &repository) else { return };
    let entries: Vec<_> = scan.findings().map(|finding| Entry { finding, fixes: Vec::new() }).collect();
    let fingerprints: BTreeSet<_> = entries.iter().map(|entry| &entry.finding.fingerprint).collect();
    assert_eq!((entries.len(), fingerprints.len()), (scan.count(), scan.count()));
    for location in entries.iter().filter_map(|entry| entry.finding.location.as_ref()) {
        assert_eq!(relative_path(&location.path).unwrap(), location.path);
        assert!(location.line > 0);
    }
    let exported = write(&entries).to_string();
    let again = Scan::read(&exported, &repository).unwrap();
    assert_eq!(again.count() + again.left_out.duplicates, entries.len());
});
