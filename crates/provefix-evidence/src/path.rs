use crate::{Error, Result};

/// Normalises a path inside a tree, and refuses one that is absolute, has a `..` or enters `.git`.
pub fn relative_path(path: &str) -> Result<String> {
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let problem = if matches!(path.as_bytes(), [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..]) {
        "is absolute"
    } else if parts.contains(&"..") {
        "could leave the tree"
    } else if parts.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        "enters `.git`"
    } else if parts.is_empty() || path.contains('\0') {
        "names no file"
    } else {
        return Ok(parts.join("/"));
    };
    Err(Error::UnsafePath { path: path.to_owned(), problem })
}

/// The folders above a relative path, outermost first.
pub(crate) fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}
