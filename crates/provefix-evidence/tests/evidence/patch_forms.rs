use std::fs;
use std::process::Command;

use provefix_evidence::File;

use crate::trees::{Tree, apply, between, git, on_disk, tree, write_tree};

const NAMES: &str = "--- a/src/app.py\n+++ b/src/app.py\n";
const HUNK: &str = "@@ -1,4 +1,4 @@\n one\n \n-two\n+TWO\n three\n";
const BEFORE: &str = "one\n\ntwo\nthree\n";
const AFTER: &str = "one\n\nTWO\nthree\n";

#[track_caller]
fn assert_patches(before: &str, patch: &str, after: &str) {
    let (before, after) = (tree(&[("src/app.py", before)]), tree(&[("src/app.py", after)]));
    assert_eq!(apply(&before, patch).unwrap(), between(&before, &after), "{patch}");
}

#[test]
fn a_patch_reads_the_same_in_every_wrapping() {
    let clean = format!("diff --git a/src/app.py b/src/app.py\nindex 1a2b3c4..5d6e7f8 100644\n{NAMES}{HUNK}");
    let indented: String = clean.lines().map(|line| format!("   {line}\n")).collect();
    for patch in [
        clean.clone(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.trim_end().to_owned(),
        clean.replace("\n \n", "\n\n"),
        format!("{clean}\n\n"),
        format!("{clean}   \n\n"),
        format!("The fix:\n\n```diff\n{clean}```\n\n- it checks more\n+ it is short\n"),
        format!("1. Apply this:\n   ```diff\n{indented}   ```\n"),
        format!("{clean}\nWhy:\n- it checks more\n"),
        format!("{clean}-- \n2.47.3\n\n"),
        format!("{clean}-- \nThe release team\n"),
    ] {
        assert_patches(BEFORE, &patch, AFTER);
    }
}

#[test]
fn the_strip_level_is_chosen_by_what_exists() {
    for (old, new) in [
        ("src/app.py", "src/app.py"),
        ("./src/app.py", "./src/app.py"),
        ("src/app.py.orig", "src/app.py"),
        ("src/app.py", "fixed.py"),
        ("app-1.0/src/app.py", "app-1.1/src/app.py"),
        ("old/app/src/app.py", "new/app/src/app.py"),
        ("original/src/app.py", "src/app.py"),
    ] {
        for date in ["", "\t2024-05-06 07:08:09.000000000 +0200", "   2024-05-06 07:08:09", "\t1970-01-01 00:00:01"] {
            assert_patches(BEFORE, &format!("--- {old}{date}\n+++ {new}{date}\n{HUNK}"), AFTER);
        }
    }
}

#[test]
fn wrong_counts_and_line_numbers_lose_nothing() {
    for header in ["@@ -1,2 +1,2 @@", "@@ -1,5 +1,4 @@", "@@ -1,5 +1,5 @@", "@@ -90,1 +90,1 @@", "@@ ... @@", "@@"] {
        let hunk = HUNK.replace("@@ -1,4 +1,4 @@", header);
        for tail in ["", "\n", "-- \n2.47.3\n"] {
            assert_patches(BEFORE, &format!("{NAMES}{hunk}{tail}"), AFTER);
        }
        let before = tree(&[("src/app.py", BEFORE), ("other", BEFORE)]);
        let changes = apply(&before, format!("{NAMES}{hunk}--- a/other\n+++ b/other\n{hunk}")).unwrap();
        assert_eq!(changes, between(&before, &tree(&[("src/app.py", AFTER), ("other", AFTER)])), "{header}");
    }
    assert_patches("a\nb\nc\n", &format!("{NAMES}@@ -1,1 +1,1 @@\n-a\n+A\n b\n-c\n+C\n"), "A\nb\nC\n");
}

#[test]
fn a_hunk_goes_to_the_nearest_place_that_fits() {
    let before = "a\nb\n.\n.\n.\n.\na\nb\n";
    assert_patches(before, &format!("{NAMES}@@ -6,2 +6,2 @@\n a\n-b\n+B\n"), "a\nb\n.\n.\n.\n.\na\nB\n");
    assert_patches(before, &format!("{NAMES}@@ -2,2 +2,2 @@\n a\n-b\n+B\n"), "a\nB\n.\n.\n.\n.\na\nb\n");
}

#[test]
fn hunks_may_share_context_and_come_in_any_order() {
    assert_patches(
        "a\nb\nc\n",
        &format!("{NAMES}@@ -2,2 +2,2 @@\n b\n-c\n+C\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n"),
        "A\nb\nC\n",
    );
}

#[test]
fn changed_lines_may_look_like_file_names_or_a_signature() {
    assert_patches("a\n-- old\nb\n", &format!("{NAMES}@@ -1,3 +1,3 @@\n a\n--- old\n+++ new\n b\n"), "a\n++ new\nb\n");
    let without_context = format!("{NAMES}@@ -1 +1 @@\n--- old\n+++ new\n@@ -3,0 +4 @@\n+c\n");
    assert_patches("-- old\na\nb\n", &without_context, "++ new\na\nb\nc\n");
    assert_patches("a\n- \n", &format!("{NAMES}@@ -1,2 +1 @@\n a\n-- \n-- \n2.47.3\n"), "a\n");
}

#[test]
fn a_file_keeps_its_line_endings_and_its_byte_order_mark() {
    let patch = format!("{NAMES}{HUNK}");
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_patches(&crlf(BEFORE), &patch, &crlf(AFTER));
    assert_patches(&crlf(BEFORE), &crlf(&patch), &crlf(AFTER));
    assert_patches("one\n\r\ntwo\r\nthree\nfour\r\n", &patch, "one\n\r\nTWO\r\nthree\nfour\r\n");
    assert_patches(&format!("\u{feff}{BEFORE}"), &patch, &format!("\u{feff}{AFTER}"));
    assert_patches("\u{feff}a\n", &format!("{NAMES}@@ -1 +1 @@\n-a\n+b\n"), "\u{feff}b\n");
}

#[test]
fn a_missing_final_newline_stays_unless_the_patch_speaks_of_it() {
    assert_patches(BEFORE.trim_end(), &format!("{NAMES}{HUNK}"), AFTER.trim_end());
    assert_patches("a\nb", &format!("{NAMES}@@ -1,2 +1,2 @@\n a\n-b\n+c\n"), "a\nc");
    assert_patches("a\nb", &format!("{NAMES}@@ -1,2 +1,3 @@\n a\n b\n+c\n"), "a\nb\nc");
    assert_patches("a", &format!("{NAMES}@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n"), "a\n");
}

#[test]
fn the_output_of_diff_creates_and_deletes_files() {
    let before = tree(&[("src/app.py", BEFORE), ("gone.txt", "bye\n"), ("with space", "1\n")]);
    let after = tree(&[("src/app.py", AFTER), ("src/new.py", "hello"), ("with space", "2\n")]);
    let dir = tempfile::tempdir().unwrap();
    write_tree(&dir.path().join("app-1.0"), &before);
    write_tree(&dir.path().join("app-1.1"), &after);
    let output = Command::new("diff").args(["-ruN", "app-1.0", "app-1.1"]).env("TZ", "EST5").current_dir(&dir).output();
    assert_eq!(apply(&before, output.unwrap().stdout).unwrap(), between(&before, &after));
}

#[test]
fn the_output_of_git_is_read_as_a_diff_and_as_a_series_of_mails() {
    let long = |name: &str| (0..30).map(|number| format!("{name} {number}\n")).collect::<String>();
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..4000).map(|_| random.u8(..)).collect();
    let mut before =
        tree(&[("old name", &long("moved")), ("source", &long("copied")), ("run me", "x\n"), ("gone", "")]);
    before.insert("large.bin".into(), File::new(noise.clone()));
    before.insert("latin".into(), File::new(*b"caf\xe9\n1\n"));

    let mut middle = before.clone();
    middle.retain(|path, _| path != "old name" && path != "gone");
    middle.extend(tree(&[("n\u{e9}w \"name\"", &(long("moved") + "more\n")), ("twin", &long("copied"))]));
    middle.insert("source".into(), File::new(long("copied") + "changed\n"));
    middle.insert("run me".into(), File { bytes: b"x\n".to_vec(), executable: true });
    middle.insert("large.bin".into(), File::new([&noise[..2000], b"\0inserted", &noise[2000..]].concat()));
    let mut after = middle.clone();
    after.extend(tree(&[("source", "again\n"), ("empty \u{e9}", ""), ("small.bin", "\0\u{1}")]));
    after.insert("latin".into(), File::new(*b"caf\xe9\n2\n"));

    let dir = on_disk(&Tree::new());
    git(dir.path(), &["init", "--quiet"]);
    let mut previous = &Tree::new();
    for state in [&before, &middle, &after] {
        previous.keys().for_each(|path| fs::remove_file(dir.path().join(path)).unwrap());
        write_tree(dir.path(), state);
        git(dir.path(), &["add", "--all"]);
        git(dir.path(), &["commit", "--quiet", "--message", "Fix it\n\n- a list\n@@ -1 +1 @@\n-quoted"]);
        previous = state;
    }
    let series = git(dir.path(), &["format-patch", "--stdout", "-C", "HEAD~2"]);
    for expected in ["rename from", "copy from", "new mode", "\ndelta ", "\nliteral "] {
        assert!(String::from_utf8_lossy(&series).contains(expected), "{expected}");
    }
    assert_eq!(apply(&before, series).unwrap(), between(&before, &after));
    for option in ["-C", "--no-prefix", "--unified=0", "--no-renames"] {
        let diff = git(dir.path(), &["diff", "--binary", option, "HEAD~2"]);
        assert_eq!(apply(&before, diff).unwrap(), between(&before, &after), "{option}");
    }
}
