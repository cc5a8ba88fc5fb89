//! Tokens, and the preprocessor's lines among them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{Token, TokenKind};

static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xs-u) /\*.*?\*/ | //(?:\\\r?\n|[^\n])* | \\\r?\n | \n | \xef\xbb\xbf
        | R"\w*\(.*?\)\w*" | "(?:\\\r\n|\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])+'
        | \.?\d(?:[eEpP][+-]|'\w|[\w.])* | [\w$]+
        | -> | \+\+ | -- | && | \|\| | :: | \#\# | [-+*/%&|^!=<>]= | \S"#;
    Regex::new(pattern).expect("the pattern is valid")
});
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s-u)\\(x[[:xdigit:]]{1,2}|[0-7]{1,3}|\r\n|.)").expect("the pattern is valid"));

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<Range<usize>>,
    /// Each directive's bytes, and its place in `tokens`.
    pub directives: Vec<(Range<usize>, Range<usize>)>,
    /// What a parser should not see, in order: directives, and each `#else` branch whose brackets do not match.
    pub hidden: Vec<Range<usize>>,
}

pub fn lex(text: &[u8]) -> Lexed {
    let (mut lexed, mut line, mut starts_line) = (Lexed::default(), 1, true);
    let mut directive: Option<(usize, usize)> = None;
    for found in LEXEME.find_iter(text) {
        let bytes = found.as_bytes();
        match bytes {
            b"\n" => {
                lexed.end_directive(directive.take(), found.start());
                starts_line = true;
            }
            [b'/', b'*' | b'/', ..] => lexed.comments.push(found.range()),
            [b'\\', .., b'\n'] | b"\xef\xbb\xbf" => {}
            _ => {
                if starts_line && bytes == b"#" {
                    directive = Some((found.start(), lexed.tokens.len()));
                }
                let (kind, text) = classify(bytes);
                lexed.tokens.push(Token { kind, text, offset: found.start(), line });
                starts_line = false;
            }
        }
        line += bytes.iter().filter(|byte| **byte == b'\n').count() as u32;
    }
    lexed.end_directive(directive, text.len());
    lexed.hide();
    lexed
}

fn classify(bytes: &[u8]) -> (TokenKind, String) {
    let whole = || String::from_utf8_lossy(bytes).into_owned();
    match bytes {
        [b'"', inside @ .., b'"'] => (TokenKind::Text, unescape(inside)),
        [b'R', b'"', ..] => {
            let raw = whole();
            let inside = raw.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')'));
            (TokenKind::Text, inside.map_or("", |(inside, _)| inside).to_owned())
        }
        [b'\'', _, ..] | [b'0'..=b'9', ..] | [b'.', _, ..] => (TokenKind::Number, whole()),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..] => (TokenKind::Name, whole()),
        _ => (TokenKind::Symbol, bytes.escape_ascii().to_string()),
    }
}

/// A byte that is no ASCII becomes the character with its number.
fn unescape(inside: &[u8]) -> String {
    let bytes = ESCAPE.replace_all(inside, |found: &regex::bytes::Captures<'_>| {
        let number = |digits: &[u8], radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        Vec::from_iter(match &found[1] {
            b"n" => Some(b'\n'),
            b"r" => Some(b'\r'),
            b"t" => Some(b'\t'),
            [.., b'\n'] => None,
            [b'x', digits @ ..] => number(digits, 16),
            digits @ [b'0'..=b'7', ..] => number(digits, 8),
            other => other.first().copied(),
        })
    });
    bytes.iter().copied().map(char::from).collect()
}

impl Lexed {
    fn end_directive(&mut self, start: Option<(usize, usize)>, end: usize) {
        self.directives.extend(start.map(|(offset, token)| (offset..end, token..self.tokens.len())));
    }

    pub fn keyword(&self, directive: &Range<usize>) -> &str {
        self.tokens[directive.clone()].get(1).map_or("", |token| &token.text)
    }

    fn hide(&mut self) {
        // For each open `#if`, where its current `#else` branch starts, and how deep the brackets were there.
        let mut open: Vec<Option<(usize, i32)>> = Vec::new();
        let (mut hidden, mut depth, mut next) = (Vec::<Range<usize>>::new(), 0, 0);
        for (bytes, tokens) in &self.directives {
            depth += self.tokens[next..tokens.start].iter().map(nesting).sum::<i32>();
            next = tokens.end;
            let keyword = self.keyword(tokens);
            if matches!(keyword, "else" | "elif" | "endif")
                && let Some(Some((start, before))) = open.pop()
                && depth != before
            {
                hidden.retain(|earlier| earlier.start < start);
                hidden.push(start..bytes.start);
                depth = before;
            }
            match keyword {
                "if" | "ifdef" | "ifndef" => open.push(None),
                "else" | "elif" => open.push(Some((bytes.end, depth))),
                _ => {}
            }
            hidden.push(bytes.clone());
        }
        self.hidden = hidden;
    }

    /// The tokens that a parser sees.
    pub fn visible(&self) -> Vec<&Token> {
        let is_visible = |token: &&Token| {
            let next = self.hidden.partition_point(|hidden| hidden.end <= token.offset);
            self.hidden.get(next).is_none_or(|hidden| token.offset < hidden.start)
        };
        self.tokens.iter().filter(is_visible).collect()
    }
}

pub fn symbol(token: &Token) -> &str {
    if token.kind == TokenKind::Symbol { &token.text } else { "" }
}

/// 1 for an opening bracket, and -1 for a closing one.
pub fn nesting(token: &Token) -> i32 {
    i32::from(matches!(symbol(token), "(" | "{" | "[")) - i32::from(matches!(symbol(token), ")" | "}" | "]"))
}
