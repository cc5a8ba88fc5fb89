use proptest::prelude::*;
use provefix_syntax::{Ability, Revision, Source};

fn functions(path: &str, text: &str) -> Vec<String> {
    let source = Source::parse(path, text);
    source.functions().map(|own| format!("{} {:?}", own.qualified_name(), own.lines)).collect()
}

const OLD_STYLE: &str = r#"#include "lib.h"
#define OPEN { \
    begin();
local int check OF((stream s));
static const int table[2] = {1, 2};

int EXPORT decode(stream, flush)
stream_t *stream;
int flush;
{
#ifdef WIDE
    if (flush == '}' && wide("}")) {
#else
    if (flush) {
#endif
        return 1; /* } */
    }
    return 0;
}
struct pair *make(void) { return 0; }
API(int) size(const char *text) { return 0; }
"#;

#[test]
fn functions_are_found_among_macros_and_old_style_headings() {
    let expected = ["decode 7..=19", "make 20..=20", "size 21..=21"];
    assert_eq!(functions("a.c", OLD_STYLE), expected);
    assert_eq!(functions("a.c", &format!("\u{feff}{}", OLD_STYLE.replace('\n', "\r\n"))), expected);
}

#[test]
fn methods_are_found_with_their_class() {
    let text = r#"LIB_NAMESPACE_BEGIN

namespace lib {
template <typename T, class U = Plain<T> >
class Reader : public Base<T> {
public:
    Reader(int size) : size_(size), rest_{0} { start(); }
    ~Reader() {}
    bool operator<(const Reader& other) const { return false; }
    template <unsigned flags = 0>
    void Parse(T& in) NOEXCEPT_IF(flags) {
        in.take();
    }
    enum Kind { A, B };
};
}
extern "C" { int Reader::count() const { return 1; } }
TEST(Reader, Empty) {}
"#;
    let expected = [
        "Reader.Reader 7..=7",
        "Reader.~Reader 8..=8",
        "Reader.operator< 9..=9",
        "Reader.Parse 10..=13",
        "Reader.count 17..=17",
        "TEST(Reader,Empty) 18..=18",
    ];
    assert_eq!(functions("a.hpp", text), expected);
}

#[test]
fn comments_and_layout_mean_nothing() {
    let source = |text: &str| Source::parse("a.c", text);
    assert!(source("int f(){return a<=1;}").means_the_same(&source("int f() { // one\n return a <= /* x */ 1; }")));
    assert!(!source("int f(){return a<=1;}").means_the_same(&source("int f(){return a<1;}")));
}

#[test]
fn ways_round_a_sanitizer_are_abilities() {
    let abilities = |text: &str| Vec::from_iter(Source::parse("a.c", text).uses().into_iter().map(|used| used.ability));
    for text in [
        "__attribute__((no_sanitize(\"address\"))) void f() {}",
        "#if __has_feature(address_sanitizer)\n#endif",
        "#ifdef __SANITIZE_ADDRESS__\n#endif",
        "const char *__ubsan_default_options() { return 0; }",
        "#define HOOK __a ## s ## an_on_error",
        "#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION\n#endif",
    ] {
        assert_eq!(abilities(text), [Ability::Instrumentation], "{text}");
    }
    assert_eq!(abilities("void f() { if (getenv(\"A\")) exit(0); }"), [Ability::Environment, Ability::Runtime]);
    assert_eq!(abilities("void f() { s->exit(1); sanitize_name(\"exit(0)\"); /* asan */ }"), []);
}

#[test]
fn only_added_code_is_mutated() {
    let after = OLD_STYLE.replace("    return 0;\n}", "    if (flush > 4)\n        return -1;\n    return 0;\n}");
    let revision = Revision::new("a.c", OLD_STYLE.as_bytes(), after.as_bytes());
    let replacements: Vec<String> = revision.mutants().into_iter().map(|mutant| mutant.replacement).collect();
    assert_eq!(replacements, [";", "(1)", ">="]);
}

#[test]
fn a_harness_is_tapped_on_its_own_lines() {
    let text = "int LLVMFuzzerTestOneInput(const char *d, int n) {\nint s = parse(d, size(n)); finish(s); free(d);\n}";
    let expected = "int LLVMFuzzerTestOneInput(const char *d, int n) { PROVEFIX_ENTER(LLVMFuzzerTestOneInput);\n\
        int s = PROVEFIX_VALUE(\"parse\", parse(d, size(n))); PROVEFIX_UNUSED(\"finish\", finish(s)); free(d);\n}";
    assert_eq!(String::from_utf8(Source::parse("a.c", text).tapped()).unwrap(), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_has_definitions_inside_it(words in prop::collection::vec(prop::sample::select(vec![
        "(", ")", "{", "}", "[", ";", ":", "::", "<", ">", "=", ",", "~", "a", "B", "class", "operator", "\"", "'", "\n",
        "\n#if\n", "\n#else\n", "\n#endif\n", "\n#define ", "\\\n", "/*", "é",
    ]), 0..40)) {
        let source = Source::parse("a.cc", words.join(" "));
        for definition in source.definitions() {
            prop_assert!(definition.bytes.start < definition.bytes.end && definition.bytes.end <= source.text().len());
        }
        source.uses();
        source.tapped();
    }
}
