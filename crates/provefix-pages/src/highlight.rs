//! Colours one line of source. A diff has only pieces of a file, so this reads tokens and not a grammar.

use std::sync::LazyLock;

use maud::{Markup, html};
use regex::Regex;

const PYTHON_WORDS: &str = "and as assert async await break class continue def del elif else except False finally for \
    from if import in is lambda None not or pass raise return True try while with yield";
/// Of C, C++, Go, JavaScript and Rust together.
const OTHER_WORDS: &str = "async await break case catch class const continue default else enum export false finally fn \
    for func function if impl import in let loop match mut new nil null NULL pub return sizeof static struct switch \
    throw true try typedef typeof use var void while";
const HASH_COMMENTS: [&str; 7] = [".py", ".sh", ".toml", ".txt", ".yml", ".yaml", ".cfg"];

fn tokens(comment: &str) -> Regex {
    let text = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
    Regex::new(&format!(r"{comment}|{text}|[0-9A-Z_a-z]+\(?")).expect("the pattern is valid")
}

pub fn highlight(path: &str, line: &str) -> Markup {
    static WITH_HASH: LazyLock<Regex> = LazyLock::new(|| tokens("#.*"));
    static WITH_SLASHES: LazyLock<Regex> = LazyLock::new(|| tokens(r"//.*|/\*.*?(?:\*/|$)"));
    let has_hash = HASH_COMMENTS.iter().any(|ending| path.ends_with(ending));
    let (pattern, keywords) = if has_hash { (&WITH_HASH, PYTHON_WORDS) } else { (&WITH_SLASHES, OTHER_WORDS) };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for token in pattern.find_iter(line) {
        let word = token.as_str().trim_end_matches('(');
        let (class, text) = match word.as_bytes().first() {
            Some(b'#' | b'/') => ("comment", token.as_str()),
            Some(b'"' | b'\'') => ("literal", word),
            Some(b'0'..=b'9') => ("number", word),
            _ if keywords.split(' ').any(|keyword| keyword == word) => ("keyword", word),
            _ if word != token.as_str() => ("call", word),
            _ => continue,
        };
        pieces.push((&line[done..token.start()], class, text));
        done = token.start() + text.len();
    }
    html! { @for (plain, class, text) in pieces { (plain) span class=(class) { (text) } } (line[done..]) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn colouring_adds_only_its_own_tags(path in "a\\.(py|c)", line in r#"(if|f\(|<b>|[ "'\\#/*(&é1x]){0,16}"#) {
            let tags = Regex::new(r#"<span class="[a-z]+">|</span>"#).unwrap();
            prop_assert_eq!(tags.replace_all(&highlight(&path, &line).0, "").into_owned(), html! { (line) }.0);
        }
    }
}
