//! The lines that name a file and say what happens to it.

use super::line::Cursor;
use super::quote::unquote;
use super::{Content, Names, Operation};
use crate::{Error, Result, relative_path};

#[derive(Default)]
pub(super) struct Header<'a> {
    /// The rest of the `diff --git` line.
    git_names: Option<&'a [u8]>,
    /// The `---` and `+++` lines.
    sides: Option<(Side, Side)>,
    /// The source and destination of a rename or a copy.
    from: Option<Vec<u8>>,
    to: Option<Vec<u8>>,
    operation: Option<Operation>,
    old_mode: Option<&'a [u8]>,
    new_mode: Option<&'a [u8]>,
    /// Git's ids of the content before and after.
    pub object_ids: Option<(String, String)>,
}

struct Side {
    /// `None` for `/dev/null`.
    name: Option<Vec<u8>>,
    /// `diff -N` dates a missing file at the start of 1970, in local time.
    dated_at_epoch: bool,
}

impl<'a> Header<'a> {
    pub fn read(cursor: &mut Cursor<'a>) -> Self {
        let mut header = Self { git_names: cursor.take("diff --git "), ..Self::default() };
        while header.git_names.is_some() && header.read_git_line(cursor) {}
        if cursor.sees(1, "+++ ")
            && let Some(old) = cursor.take("--- ")
            && let Some(new) = cursor.take("+++ ")
        {
            header.sides = Some((Side::read(old), Side::read(new)));
        }
        header
    }

    fn read_git_line(&mut self, cursor: &mut Cursor<'a>) -> bool {
        if let Some(mode) = cursor.take("old mode ") {
            self.old_mode = Some(mode);
        } else if let Some(mode) = cursor.take("new mode ") {
            self.new_mode = Some(mode);
        } else if let Some(mode) = cursor.take("deleted file mode ") {
            (self.operation, self.old_mode) = (Some(Operation::Delete), Some(mode));
        } else if let Some(mode) = cursor.take("new file mode ") {
            (self.operation, self.new_mode) = (Some(Operation::Create), Some(mode));
        } else if let Some(name) = cursor.take("rename from ") {
            (self.operation, self.from) = (Some(Operation::Rename), Some(whole_name(name)));
        } else if let Some(name) = cursor.take("copy from ") {
            (self.operation, self.from) = (Some(Operation::Copy), Some(whole_name(name)));
        } else if let Some(name) = cursor.take("rename to ").or_else(|| cursor.take("copy to ")) {
            self.to = Some(whole_name(name));
        } else if let Some(index) = cursor.take("index ") {
            let mut words = index.split(|byte| *byte == b' ');
            let ids = String::from_utf8_lossy(words.next().unwrap_or_default());
            self.object_ids = ids.split_once("..").map(|(old, new)| (old.to_owned(), new.to_owned()));
            self.old_mode = self.old_mode.or(words.next());
        } else {
            return cursor.take("similarity index ").or_else(|| cursor.take("dissimilarity index ")).is_some();
        }
        true
    }

    /// The file's names, if they are safe and it is a regular file.
    pub fn names(&self, cursor: &Cursor<'_>) -> Result<Names> {
        let (old, new) = self.written_names().ok_or_else(|| cursor.malformed(None, "the file has no name"))?;
        let (mut old, mut new) = (safe_name(old)?, safe_name(new)?);
        let mut rooted = self.from.is_some();
        if !rooted
            && self.git_names.is_some()
            && let Some(path) = new.strip_prefix("b/").filter(|path| old.strip_prefix("a/") == Some(path))
        {
            new = relative_path(path)?;
            (old, rooted) = (new.clone(), true);
        }
        for mode in [self.old_mode, self.new_mode].into_iter().flatten() {
            match mode {
                [b'1', b'2', ..] => return Err(Error::NotAFile { path: new, kind: "symbolic link" }),
                [b'1', b'6', ..] => return Err(Error::NotAFile { path: new, kind: "submodule" }),
                _ => {}
            }
        }
        Ok(Names { old, new, rooted })
    }

    fn written_names(&self) -> Option<(Vec<u8>, Vec<u8>)> {
        if self.from.is_some() || self.to.is_some() {
            return self.from.clone().zip(self.to.clone());
        }
        let (old, new) = self.sides.as_ref().map_or((None, None), |(old, new)| (old.name.clone(), new.name.clone()));
        let lone_name = || old.clone().or(new.clone()).map(|name| (name.clone(), name));
        old.clone().zip(new.clone()).or_else(|| split_git_names(self.git_names?)).or_else(lone_name)
    }

    /// Whether the header is a whole change without any hunk, as for a new mode or an empty file.
    pub fn stands_alone(&self) -> bool {
        self.sides.is_none() && (self.operation.is_some() || self.new_mode.is_some())
    }

    pub fn operation(&self, content: &Content) -> Operation {
        let (Some((old, new)), Content::Text(hunks), None) = (&self.sides, content, self.operation) else {
            return self.operation.unwrap_or(Operation::Modify);
        };
        // Real files can bear that date too, so the hunks have to agree.
        if old.name.is_none() || (old.dated_at_epoch && hunks.iter().all(|hunk| hunk.starts_from_nothing())) {
            Operation::Create
        } else if new.name.is_none() || (new.dated_at_epoch && hunks.iter().all(|hunk| hunk.leaves_nothing())) {
            Operation::Delete
        } else {
            Operation::Modify
        }
    }

    pub fn executable(&self) -> Option<bool> {
        self.new_mode.map(|mode| matches!(mode.trim_ascii(), [.., b'1' | b'3' | b'5' | b'7', _, _]))
    }
}

impl Side {
    fn read(text: &[u8]) -> Self {
        let (name, date) = unquote(text).unwrap_or_else(|| {
            // A copy from a terminal has spaces where the tab was.
            let spaced_date = || text.windows(13).position(is_date);
            let end = text.iter().position(|byte| *byte == b'\t');
            let name = end.map_or_else(|| text[..spaced_date().unwrap_or(text.len())].trim_ascii(), |end| &text[..end]);
            (name.to_vec(), &text[name.len()..])
        });
        let date = String::from_utf8_lossy(date);
        let dated_at_epoch = date.split([' ', '\t', '-']).any(|word| matches!(word, "1970" | "1969"));
        Self { name: (name != b"/dev/null").then_some(name), dated_at_epoch }
    }
}

fn is_date(text: &[u8]) -> bool {
    text.iter().zip(b" 0000-00-00 0").all(|(byte, shape)| byte == shape || (*shape == b'0' && byte.is_ascii_digit()))
}

fn whole_name(text: &[u8]) -> Vec<u8> {
    unquote(text).map_or_else(|| text.to_vec(), |(name, _)| name)
}

/// Unquoted names may hold spaces. Both are mostly the same, so the space nearest the middle parts them.
fn split_git_names(text: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    if let Some((old, rest)) = unquote(text) {
        return Some((old, whole_name(rest.trim_ascii_start())));
    }
    let space =
        (0..text.len()).filter(|index| text[*index] == b' ').min_by_key(|index| index.abs_diff(text.len() / 2))?;
    Some((text[..space].to_vec(), whole_name(&text[space + 1..])))
}

fn safe_name(bytes: Vec<u8>) -> Result<String> {
    let name = String::from_utf8(bytes).map_err(|error| Error::UnsafePath {
        path: String::from_utf8_lossy(error.as_bytes()).into_owned(),
        problem: "is not UTF-8",
    })?;
    relative_path(&name)?;
    Ok(name)
}
