use proptest::prelude::*;
use proptest::sample::{Index, select};
use provefix_syntax::{Revision, Source};

use crate::programs::{assert_all_compile, program, samples, seeded, versions, with_any_endings};

/// Few distinct lines, so that two texts can be aligned in many ways.
fn repetitive_text() -> impl Strategy<Value = String> {
    let line = select(&["a = 1\n", "b = 2\n", "\n", "def f():\n", "    pass\n", "# note\n", "c\r\n", "\r"][..]);
    with_any_endings(prop::collection::vec(line, 0..14).prop_map(|lines| lines.concat()))
}

fn damaged(text: String, damage: Vec<(Index, usize, Vec<u8>)>) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    for (place, length, inserted) in damage {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + length), inserted);
    }
    bytes
}

fn damage() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let byte = prop_oneof![any::<u8>(), select(&b"()[]{}'\"\\\n\r\t :,#@=."[..])];
    prop::collection::vec((any::<Index>(), 0..12usize, prop::collection::vec(byte, 0..3)), 0..4)
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn all_hunks_give_the_new_text_and_none_the_old(before in repetitive_text(), after in repetitive_text()) {
        for path in ["module.py", "notes.txt"] {
            let revision = Revision::new(path, before.as_bytes(), after.as_bytes());
            prop_assert_eq!(revision.with_hunks(|_| true), after.as_bytes());
            prop_assert_eq!(revision.with_hunks(|_| false), before.as_bytes());
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damaged_python_is_read_without_a_panic((before, after) in versions(), old in damage(), new in damage()) {
        let (before, after) = (damaged(before, old), damaged(after, new));
        let revision = Revision::new("module.py", &before, &after);
        prop_assert_eq!(revision.with_hunks(|_| true), &after[..]);
        prop_assert_eq!(revision.with_hunks(|_| false), before);
        let source = &revision.after;
        for hunk in &revision.hunks {
            let _ = (revision.edit(hunk), revision.only_supports(hunk, &[]));
        }
        let _ = (revision.decoy(), revision.weakening(), revision.affected_functions(), source.uses(), source.tapped());
        prop_assert!(source.statements().iter().all(|statement| statement.bytes.end <= after.len()));
        for mutant in revision.mutants() {
            let mutated = source.replaced(&mutant.bytes, &mutant.replacement);
            prop_assert!(mutated.starts_with(&after[..mutant.bytes.start]));
        }
    }

    #[test]
    fn a_tapped_file_keeps_its_lines(text in program()) {
        let tapped = String::from_utf8(Source::parse("test_a.py", text.as_str()).tapped()).unwrap();
        prop_assert_eq!(tapped.lines().count(), text.lines().count());
    }
}

#[test]
fn tapped_files_compile() {
    let originals = samples(program(), 300);
    assert_all_compile(originals.iter().map(|text| text.clone().into_bytes()));
    let tapped: Vec<_> = originals.iter().map(|text| Source::parse("test_a.py", text.as_str()).tapped()).collect();
    let changed = tapped.iter().zip(&originals).filter(|(tapped, text)| *tapped != text.as_bytes()).count();
    assert!(changed > originals.len() / 2, "only {changed} files were tapped");
    assert_all_compile(tapped);
}

#[test]
fn decoys_compile() {
    let decoy = |(before, after): (String, String)| Revision::new("a.py", before.as_bytes(), after.as_bytes()).decoy();
    assert_all_compile(samples(versions(), 300).into_iter().map(decoy));
}

#[test]
fn a_decoy_has_the_words_of_the_fix_and_the_meaning_of_the_base() {
    let before = "def read(name):\n    return open(name)\n";
    let after = "def read(name):\n    check(name)\n    return open(name)\n";
    let revision = Revision::new("a.py", before.as_bytes(), after.as_bytes());
    let decoy = String::from_utf8(revision.decoy()).unwrap();
    assert!(decoy.contains("check(name)"), "{decoy}");
    assert!(Source::parse("a.py", decoy).means_the_same(&revision.before));
}
