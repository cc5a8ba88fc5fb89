use std::fs;
use std::process::Command;

use provefix_evidence::{Error, Sha256, check};

use crate::fixtures::{CONFIGURATION, Fixture};
use crate::trees::read_tree;

#[track_caller]
fn assert_problem(fixture: &Fixture, expected: &str) {
    let checked = check(fixture.run.path()).unwrap();
    let expected = expected.split('\\').next().unwrap();
    assert!(checked.problems.iter().any(|problem| problem.contains(expected)), "{expected}: {:?}", checked.problems);
    assert!(checked.stored.is_none());
}

fn seal_again(fixture: &Fixture) {
    let names = read_tree(fixture.run.path()).into_keys().filter(|name| name != "SHA256SUMS");
    let output = Command::new("sha256sum").args(names).current_dir(fixture.run.path()).output().unwrap();
    fs::write(fixture.path("SHA256SUMS"), output.stdout).unwrap();
}

fn edited_and_sealed_again(name: &str, old: &str, new: &str) -> Fixture {
    let fixture = Fixture::finished();
    assert!(fixture.text(name).contains(old), "{name}: {old}");
    fs::write(fixture.path(name), fixture.text(name).replacen(old, new, 1)).unwrap();
    seal_again(&fixture);
    fixture
}

#[test]
fn an_intact_run_gives_back_what_it_takes_to_repeat_it() {
    let fixture = Fixture::finished();
    let checked = check(fixture.run.path()).unwrap();
    assert_eq!(checked.problems, [""; 0]);
    let (stored, candidate) = (checked.stored.unwrap(), fixture.candidate.unwrap());
    assert_eq!((stored.report, stored.origin), (fixture.report, fixture.origin));
    assert_eq!((stored.patch, stored.tests), (candidate.fix.to_patch(), candidate.tests.to_patch()));
    assert_eq!(stored.configuration, CONFIGURATION);
}

#[test]
fn a_flipped_added_or_removed_byte_in_any_file_names_that_file() {
    let fixture = Fixture::finished();
    let files = read_tree(fixture.run.path());
    assert_eq!(files.len(), 18);
    for (name, file) in files {
        let mut flipped = file.bytes.clone();
        flipped[file.bytes.len() / 2] ^= 1;
        for altered in [flipped, [&file.bytes[..], b"\n"].concat(), file.bytes[..file.bytes.len() - 1].to_vec()] {
            fs::write(fixture.path(&name), altered).unwrap();
            assert_problem(&fixture, &name);
        }
        fs::remove_file(fixture.path(&name)).unwrap();
        assert_problem(&fixture, &name);
        fs::write(fixture.path(&name), file.bytes).unwrap();
    }
}

#[test]
fn every_byte_of_a_checksum_line_counts_even_its_case() {
    let fixture = Fixture::finished();
    let checksums = fixture.text("SHA256SUMS");
    for index in 0..=checksums.find('\n').unwrap() {
        let mut altered = checksums.clone().into_bytes();
        altered[index] ^= 0x20;
        fs::write(fixture.path("SHA256SUMS"), altered).unwrap();
        assert_problem(&fixture, "SHA256SUMS");
    }
}

#[test]
fn added_files_folders_and_links_are_named() {
    let fixture = Fixture::finished();
    fs::write(fixture.path("objects/extra"), "").unwrap();
    fs::create_dir(fixture.path("hollow")).unwrap();
    std::os::unix::fs::symlink("report.md", fixture.path("link")).unwrap();
    for name in ["objects/extra", "hollow", "link"] {
        assert_problem(&fixture, name);
    }
}

#[test]
fn new_checksums_do_not_hide_an_edit() {
    let log = format!("objects/{}", Sha256::of("1 passed\n"));
    for (name, old, new, expected) in [
        (log.as_str(), "passed", "failed", "not named by its hash"),
        ("ledger.jsonl", "backport", "user", "the chain breaks at line 2"),
        ("ledger.jsonl", "verified", "rejected", "ledger.jsonl does not agree"),
        ("candidate.patch", "quote", "other", "candidate.patch is not the input"),
        ("tests.patch", "safe", "True", "tests.patch is not the input"),
        ("config.json", "2", "3", "config.json is not the input"),
        ("tests/tests/test_app.py", "safe", "True", "test_app.py is not the test"),
        ("verification-report.json", "python 3.13", "python 3.12", "the digest does not follow"),
        ("verification-report.json", "\"verified\"", "\"no-patch\"", "the gates give `verified`"),
        ("verification-report.json", &log[8..], &"0".repeat(64), "which is not in the run"),
        ("finding.final.json", "verified", "plausible", "finding.final.json does not agree"),
        ("report.md", "verified", "rejected", "report.md does not agree"),
    ] {
        assert_problem(&edited_and_sealed_again(name, old, new), expected);
    }
}

#[test]
fn an_unfinished_run_is_a_problem_and_another_folder_is_an_error() {
    let fixture = Fixture::new();
    assert_problem(&fixture, "never finished");
    assert!(matches!(check(&fixture.path("objects")), Err(Error::NotARun { .. })));
}

#[test]
fn a_newer_format_is_an_error_only_when_the_run_is_intact() {
    let fixture = edited_and_sealed_again("verification-report.json", "\"format_version\": 1", "\"format_version\": 2");
    assert!(matches!(check(fixture.run.path()), Err(Error::NewerFormat { version: 2 })));
    fs::write(fixture.path("report.md"), "").unwrap();
    assert_problem(&fixture, "report.md");
}
