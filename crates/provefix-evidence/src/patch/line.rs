use crate::Error;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Each line with its own ending.
pub(super) fn split(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

pub(super) fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

pub(super) fn ending(line: &[u8]) -> &[u8] {
    &line[without_ending(line).len()..]
}

/// A place in the lines of a patch.
pub(super) struct Cursor<'a> {
    pub lines: Vec<&'a [u8]>,
    pub position: usize,
}

impl<'a> Cursor<'a> {
    /// The line that many lines ahead, without its ending.
    pub fn peek(&self, ahead: usize) -> Option<&'a [u8]> {
        self.lines.get(self.position + ahead).map(|line| without_ending(line))
    }

    pub fn sees(&self, ahead: usize, prefix: &str) -> bool {
        self.peek(ahead).is_some_and(|line| line.starts_with(prefix.as_bytes()))
    }

    /// Steps over a line with this prefix, and gives the rest of it.
    pub fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        let rest = self.peek(0)?.strip_prefix(prefix.as_bytes())?;
        self.position += 1;
        Some(rest)
    }

    pub fn sees_file_names(&self, ahead: usize) -> bool {
        self.sees(ahead, "--- ") && self.sees(ahead + 1, "+++ ") && self.sees(ahead + 2, "@@")
    }

    /// Whether a mail, or an entry of `git log`, starts there.
    pub fn sees_commit(&self, ahead: usize) -> bool {
        let line = self.peek(ahead).unwrap_or_default();
        let rest = line.strip_prefix(b"From ").or_else(|| line.strip_prefix(b"commit "));
        rest.and_then(|rest| rest.get(..40)).is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit))
    }

    /// Whether that line is part of a patch's frame, or past its end, and so is neither prose nor part of a hunk.
    pub fn sees_frame(&self, ahead: usize) -> bool {
        const STARTS: [&str; 7] = ["@@", "diff ", "```", "~~~", "Index: ", "Only in ", "Binary files "];
        self.peek(ahead).is_none()
            || STARTS.iter().any(|start| self.sees(ahead, start))
            || self.sees_file_names(ahead)
            || self.sees_commit(ahead)
    }

    pub fn malformed(&self, path: Option<&str>, problem: impl Into<String>) -> Error {
        Error::MalformedPatch { line: self.position + 1, path: path.map(str::to_owned), problem: problem.into() }
    }
}
