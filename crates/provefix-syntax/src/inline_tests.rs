//! Tests that share a file with the code.

use crate::{Definition, Source};

impl Source {
    /// The outermost items that only a test build has, each with the space and the comments before it.
    pub fn inline_tests(&self) -> Vec<Definition> {
        self.ask_dialect(|dialect, root| (dialect.inline_tests)(root, self.text()))
    }

    /// This file's code with the tests of another version of it.
    pub fn with_tests_of(&self, other: &Self) -> Vec<u8> {
        let (mut theirs, mut text, mut copied) = (other.inline_tests(), Vec::new(), 0);
        for own in self.inline_tests() {
            text.extend(&self.text()[copied..own.bytes.start]);
            if let Some(index) = theirs.iter().position(|test| test.names == own.names) {
                text.extend(&other.text()[theirs.remove(index).bytes]);
            }
            copied = own.bytes.end;
        }
        let rest = &self.text()[copied..];
        // What is added may start with the comment that ended another line, so it goes before the last line's end.
        let (rest, end) = rest.split_at(rest.trim_ascii_end().len());
        text.extend(rest);
        for test in theirs {
            let test = &other.text()[test.bytes];
            text.extend(if test.starts_with(b"\n") || test.starts_with(b"\r") { &b""[..] } else { b"\n" });
            text.extend(test);
        }
        text.extend(end);
        text
    }
}
