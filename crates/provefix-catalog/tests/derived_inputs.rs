use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use provefix_catalog::{ArchiveKind, Class, Marks, Material, near_misses, respellings};

/// Texts with runs, brackets, quotes and letters of more than one byte.
fn input() -> impl Strategy<Value = String> {
    let piece = select(&["a", "é", "文", "12", " ", "(", ")", "'", "\"", "../", ";", "\n", "__x__", "!!python/x"][..]);
    prop::collection::vec((piece, select(&[1, 1, 2, 15][..])), 0..8)
        .prop_map(|pieces| pieces.into_iter().map(|(piece, count)| piece.repeat(count)).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_derived_input_differs_from_its_origin(text in input(), literal in input(), class in 0..Class::all().len()) {
        let (marks, literals) = (Marks::new(1), [literal]);
        let material = Material { class: Some(&Class::all()[class]), marks: &marks, literals: &literals, carriers: &literals };
        let misses = near_misses(text.as_bytes(), &[], &material).into_iter().map(|miss| miss.probe);
        for probe in respellings(text.as_bytes(), &material).into_iter().chain(misses) {
            prop_assert_ne!(&probe.data, text.as_bytes(), "{}", probe.technique);
        }
    }
}

#[test]
fn no_probe_keeps_a_placeholder() {
    let folders = ["tmp/a/b".to_owned()];
    for class in Class::all() {
        for probe in class.probes_for(b"x", &Marks::new(1), "/root", &folders) {
            let text = String::from_utf8_lossy(&probe.data);
            assert!(
                ["{marker}", "{secret}", "{sibling}", "{up}", "{word}"].iter().all(|name| !text.contains(name)),
                "{text}"
            );
        }
    }
}

#[test]
fn an_archive_is_replaced_by_archives_and_renamed_only_for_another_kind() {
    let probes = Class::of(22).unwrap().probes_for(b"PK\x03\x04", &Marks::new(1), "/root", &[]);
    assert!(probes.iter().any(|probe| probe.technique.contains("symbolic link")));
    for probe in probes {
        assert_eq!(ArchiveKind::of(&probe.data).unwrap() == ArchiveKind::Zip, probe.suffix.is_empty());
    }
}

#[test]
fn an_attack_that_a_template_quotes_is_replaced_inside_its_quotes() {
    let (class, marks) = (provefix_catalog::Class::of(79).unwrap(), provefix_catalog::Marks::new(1));
    let probes = class.probes_in_quotes(b"{{ show('a onload=b', 'plain') }}", &marks, "/root");
    let expected = format!("{{{{ show('x/{}', 'plain') }}}}", marks.word);
    assert!(probes.iter().any(|probe| probe.data == expected.as_bytes()));
    assert!(class.probes_in_quotes(b"{{ show('plain') }}", &marks, "/root").is_empty());
}
