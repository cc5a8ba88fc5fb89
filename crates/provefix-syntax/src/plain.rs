//! Files in no language that we know, such as templates and data: words and punctuation.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{Token, TokenKind};

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w+|\S").expect("the pattern is valid"));

pub fn tokens(text: &[u8]) -> Vec<Token> {
    let mut offset = 0;
    let mut tokens = Vec::new();
    for (line, content) in (1..).zip(text.split_inclusive(|byte| *byte == b'\n')) {
        tokens.extend(WORD.find_iter(content).map(|word| Token {
            kind: TokenKind::Symbol,
            text: word.as_bytes().escape_ascii().to_string(),
            offset: offset + word.start(),
            line,
        }));
        offset += content.len();
    }
    tokens
}
