use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use provefix_evidence::{File, Patch};

use crate::trees::{Tree, apply, between, git, on_disk, read_tree};

const PATHS: &[&str] =
    &["a/x", "b/x", "x", "two words", " b/ ", "tab\t\"q\"\\", "line\nbreak", "\u{e9}\u{4e16}", "dev/null"];
const PIECES: &[&[u8]] = &[
    b"one\n",
    b"two\n",
    b"three\n",
    b"\n",
    b" \n",
    b"one\r\n",
    b"\r\n",
    b"\r",
    b"-- a/x\n",
    b"++ b/x\n",
    b"- \n",
    b"-\n",
    b"@@ -1 +1 @@\n",
    b"```\n",
    b"\\ x\n",
    b"\xef\xbb\xbf",
    b"\xff",
    b"end",
    b"diff --git a/x b/x\n",
];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// A file and an edited twin, which share most lines. Either may be absent, empty or binary.
fn versions() -> impl Strategy<Value = [Option<File>; 2]> {
    let pieces = vec((select(PIECES), 0..12usize), 0..40);
    (pieces, [0..8u8, 0..8u8], any::<[bool; 2]>()).prop_map(|(pieces, shapes, executable)| {
        [0, 1].map(|side| {
            let text = pieces.iter().filter(|(_, left_out)| *left_out != side).flat_map(|(piece, _)| piece.to_vec());
            let bytes = match shapes[side] {
                0 => return None,
                1 => Vec::new(),
                2 => text.chain([0]).collect(),
                _ => text.collect(),
            };
            Some(File { bytes, executable: executable[side] })
        })
    })
}

fn trees() -> impl Strategy<Value = [Tree; 2]> {
    let files = btree_map(select(PATHS), versions(), 1..5);
    let trees = files.prop_map(|files| {
        [0, 1]
            .map(|side| files.iter().filter_map(|(path, both)| Some((path.to_string(), both[side].clone()?))).collect())
    });
    trees.prop_filter("something changes", |[before, after]: &[Tree; 2]| before != after)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_written_patch_reads_back_as_the_same_changes([before, after] in trees()) {
        let changes = between(&before, &after);
        prop_assert_eq!(apply(&before, changes.to_patch()).unwrap(), changes);
    }

    #[test]
    fn the_replacements_of_a_patch_make_the_changed_text(pieces in vec((select(PIECES), 0..12usize), 1..40)) {
        let [before, after] = [0, 1].map(|side| -> String {
            let kept = pieces.iter().filter(|(_, left_out)| *left_out != side);
            kept.map(|(piece, _)| String::from_utf8_lossy(piece)).collect()
        });
        prop_assume!(before != after);
        let [old, new] = [&before, &after].map(|text| Tree::from([("x".to_owned(), File::new(text.as_str()))]));
        let mut lines: Vec<_> = before.split_inclusive('\n').map(str::to_owned).collect();
        for replacement in Patch::parse(&between(&old, &new).to_patch()).unwrap().replacements().unwrap().into_iter().rev() {
            let start = replacement.first_line as usize - 1;
            let range = start..start + replacement.removed.split_inclusive('\n').count();
            prop_assert_eq!(lines.splice(range, [replacement.added]).collect::<String>(), replacement.removed);
        }
        prop_assert_eq!(lines.concat(), after);
    }

    #[test]
    fn a_damaged_patch_is_refused_or_stays_inside_the_tree(
        [before, after] in trees(),
        damage in vec((any::<Index>(), 0..6usize, select(b"\n\r @+-\\/\".,019\xff".to_vec())), 1..5),
    ) {
        let mut patch = between(&before, &after).to_patch();
        for (place, length, byte) in damage {
            let start = place.index(patch.len());
            patch.splice(start..(start + length).min(patch.len()), [byte]);
        }
        for change in apply(&before, patch).unwrap_or_default().files() {
            prop_assert_eq!(&provefix_evidence::relative_path(&change.path).unwrap(), &change.path);
            prop_assert_eq!(change.before.as_ref(), before.get(&change.path));
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn git_and_apply_to_both_make_the_changed_tree([before, after] in trees()) {
        let changes = between(&before, &after);
        let (by_git, by_us) = (on_disk(&before), on_disk(&before));
        let patch = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&patch, changes.to_patch()).unwrap();
        git(by_git.path(), &["init", "--quiet"]);
        git(by_git.path(), &["apply", patch.path().to_str().unwrap()]);
        changes.apply_to(by_us.path()).unwrap();
        prop_assert_eq!(&read_tree(by_git.path()), &after);
        prop_assert_eq!(&read_tree(by_us.path()), &after);
    }
}
