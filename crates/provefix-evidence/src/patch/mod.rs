//! Unified diffs, read as they really arrive and written as git writes them.

mod apply;
mod binary;
mod header;
mod hunk;
mod line;
mod parse;
mod quote;
mod replacements;
mod splice;
mod strip;
mod write;

pub use replacements::Replacement;
pub(crate) use write::LineCounts;

const SIZE_LIMIT: usize = 64 << 20;

/// A parsed patch, not yet matched to a tree.
#[derive(Clone, Debug)]
pub struct Patch {
    files: Vec<FilePatch>,
}

#[derive(Clone, Debug)]
struct FilePatch {
    /// Which commit of a series this belongs to.
    commit: usize,
    names: Names,
    operation: Operation,
    /// The mode afterwards, where the patch states it.
    executable: Option<bool>,
    content: Content,
}

/// A side that is `/dev/null` bears the name of the other side.
#[derive(Clone, Debug)]
struct Names {
    old: String,
    new: String,
    /// Whether the names start at the tree's root. If not, they may have leading folders to strip.
    rooted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Modify,
    Create,
    Delete,
    Rename,
    Copy,
}

#[derive(Clone, Debug)]
enum Content {
    Text(Vec<hunk::Hunk>),
    Binary(binary::BinaryHunk),
}
