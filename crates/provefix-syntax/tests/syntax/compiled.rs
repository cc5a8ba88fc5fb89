use proptest::prelude::*;
use provefix_syntax::{Revision, Source};

const RUST: &str = "use std::env::var as get;\npub fn f(a: usize, b: &str) -> bool {\n    if a > 1 && b.trim() == \"é\" {\n        \
    return false;\n    }\n    assert!(get(\"CI\").is_err());\n    true\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    \
    fn t() { assert!(super::f(1, \"x\")); }\n}\n";
const GO: &str = "package p\n\nimport o \"os\"\n\nfunc F(a int, b string) (bool, error) {\n\tif a > 1 && b == \"é\" {\n\t\t\
    return false, nil\n\t}\n\treturn o.Getenv(\"CI\") == \"\", nil\n}\n";

#[test]
fn an_alias_hides_no_ability() {
    let used = |path, text: &str| Source::parse(path, text).uses().pop().map(|used| used.what);
    assert_eq!(used("a.rs", RUST).as_deref(), Some("std::env::var(\"CI\")"));
    assert_eq!(used("a.go", GO).as_deref(), Some("os.Getenv(\"CI\")"));
}

#[test]
fn mutants_share_a_program_and_hooks_keep_its_lines() {
    for (path, text) in [("a.rs", RUST), ("a.go", GO)] {
        let revision = Revision::new(path, b"", text.as_bytes());
        let source = &revision.after;
        let texts: Vec<_> =
            revision.mutants().iter().map(|own| source.replaced(&own.bytes, &own.replacement)).collect();
        let (switched, lines) = source.switched(&Vec::from_iter(texts.iter().map(Vec::as_slice).enumerate()), "m()");
        assert!(texts.len() > 5 && lines.len() == texts.len() * 2, "{path}");
        let hooked = source.hooked(&[source.test_hooks(&|_| false), source.source_hooks()].concat());
        assert_eq!(hooked.split(|byte| *byte == b'\n').count(), text.split('\n').count());
        assert!(!Source::parse(path, switched).has_syntax_error() && !Source::parse(path, hooked).has_syntax_error());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(9), ..Default::default() })]

    #[test]
    fn a_damaged_file_is_read_and_keeps_its_own_tests(start in 0..GO.len(), length in 0..40usize) {
        for (path, text) in [("a.rs", RUST.as_bytes()), ("a.go", GO.as_bytes())] {
            let damaged = [&text[..start], &text[text.len().min(start + length)..]].concat();
            let revision = Revision::new(path, text, &damaged);
            let source = &revision.after;
            drop((revision.mutants(), revision.weakening(), source.uses(), source.hooked(&source.source_hooks())));
            prop_assert_eq!(source.with_tests_of(source), damaged);
        }
    }
}
