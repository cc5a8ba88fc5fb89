use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use provefix_evidence::{Finding, relative_path};
use provefix_intake::read_findings;
use serde_json::{Value, json};

use crate::sanitizer::{self, RECORDED, log};
use crate::sarif::{self, FORMS};

const PREFIXES: &[&str] =
    &["", "2031-05-06T07:08:09.1234567Z ", "[07:08:09] ", "7: ", "#12 0.431 ", "Step #4 - \"run\": ", "fuzz-1  | "];
const LOG_PIECES: &[&str] =
    &["\n", " ", "(", ")", "<", ":", "/../", "\\", "é", "#0 0x1 in ", "SUMMARY: ", "operator", "99999999999", "\x1b["];
const PATH_PIECES: &[&str] =
    &["/", "..", ".", "%2e", "%2F", "\\", "src", "views.py", "file:", "C:", ".git", "%00", "%", " "];

fn logs() -> impl Strategy<Value = String> {
    select(&RECORDED[..]).prop_map(|(name, ..)| log(name))
}

fn findings(bytes: &[u8]) -> Vec<Finding> {
    read_findings(bytes, &sanitizer::repository()).unwrap().findings
}

/// With or without CRLF, a final newline, a byte-order mark, and in UTF-16 as PowerShell redirects.
fn saved(text: &str, [crlf, unended, marked, wide]: [bool; 4]) -> Vec<u8> {
    let text = if unended { text.trim_end() } else { text }.replace('\n', if crlf { "\r\n" } else { "\n" });
    let text = if marked || wide { format!("\u{feff}{text}") } else { text };
    if wide { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.into_bytes() }
}

#[track_caller]
fn assert_sound(findings: &[Finding]) {
    let fingerprints: BTreeSet<_> = findings.iter().filter_map(|finding| finding.fingerprint.as_ref()).collect();
    assert_eq!(fingerprints.len(), findings.len());
    for finding in findings {
        for place in finding.stack.iter().filter_map(|frame| frame.location()).chain(finding.location.clone()) {
            assert_eq!(relative_path(&place.path).unwrap(), place.path);
            assert!(place.line > 0);
        }
    }
}

/// The JSON pointer of each value below this one.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, field)| (format!("{at}/{key}"), field)).collect(),
        Value::Array(items) => items.iter().zip(0..).map(|(item, index)| (format!("{at}/{index}"), item)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(at, child)| pointers(child, &at).into_iter().chain([at])).collect()
}

fn odd_values() -> impl Strategy<Value = Value> {
    select(vec![
        json!(null),
        json!(-1),
        json!(0),
        json!(u64::MAX),
        json!(1.5),
        json!(""),
        json!([]),
        json!([[]]),
        json!({}),
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_log_reads_like_its_clean_twin(log in logs(), prefix in select(PREFIXES), colour: bool, form: [bool; 4]) {
        let (on, off) = if colour { ("\x1b[1m\x1b[31m", "\x1b[0m") } else { ("", "") };
        let noisy = format!("make: Entering directory\n{log}Done.\n");
        let dressed: String = noisy.lines().map(|line| format!("{prefix}{on}{line}{off}\n")).collect();
        prop_assert_eq!(findings(&saved(&dressed, form)), findings(log.as_bytes()));
    }

    #[test]
    fn reports_in_a_row_do_not_run_into_each_other(first in logs(), second in logs()) {
        let crashes = |log: &str| -> BTreeSet<_> {
            findings(log.as_bytes()).into_iter().map(|finding| (finding.crash, finding.location)).collect()
        };
        prop_assert_eq!(crashes(&format!("{first}\n{second}")), &crashes(&first) | &crashes(&second));
        prop_assert_eq!(findings(first.repeat(2).as_bytes()), findings(first.as_bytes()));
    }

    #[test]
    fn a_damaged_log_gives_only_sound_findings(log in logs(), damage in vec((any::<Index>(), 0..9usize, select(LOG_PIECES)), 1..30)) {
        let mut log = log.into_bytes();
        for (place, length, piece) in damage {
            let start = place.index(log.len());
            log.splice(start..(start + length).min(log.len()), piece.bytes());
        }
        assert_sound(&read_findings(&log, &sanitizer::repository()).unwrap_or_default().findings);
    }

    #[test]
    fn a_sarif_file_reads_like_its_clean_twin(form: [bool; 4]) {
        prop_assert_eq!(findings(&saved(FORMS, form)), findings(FORMS.as_bytes()));
    }

    #[test]
    fn every_result_is_read_or_counted_whatever_is_odd_around_it(damage in vec((any::<Index>(), odd_values()), 1..4)) {
        let mut file: Value = serde_json::from_str(FORMS).unwrap();
        for (place, value) in damage {
            let mut inside = pointers(&file["runs"][0], "/runs/0");
            inside.retain(|pointer| pointer != "/runs/0/results");
            *file.pointer_mut(&inside[place.index(inside.len())]).unwrap() = value;
        }
        let (findings, out) = { let read = sarif::read(&file); (read.findings, read.left_out) };
        assert_sound(&findings);
        prop_assert_eq!(findings.len() + out.passed + out.suppressed + out.malformed + out.duplicates, 11);
        prop_assert!(findings.len() >= 3);
    }

    #[test]
    fn no_uri_leads_out_of_the_repository(uri in vec(select(PATH_PIECES), 0..9), base in vec(select(PATH_PIECES), 0..6)) {
        let result = sarif::result(json!({ "uri": uri.concat(), "uriBaseId": "BASE" }), 1);
        let findings = sarif::read(&sarif::scan(&[result], json!({ "BASE": { "uri": base.concat() } }))).findings;
        prop_assert_eq!(findings.len(), 1);
        assert_sound(&findings);
    }
}
