//! The part of a suite that a run is narrowed to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Folders, files or test ids. With none, all.
    pub select: Vec<String>,
    pub only_reaching: bool,
}

impl Scope {
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }
}

/// The files that may run some changed ones, as far as their text tells.
pub struct Reach {
    pub loading: BTreeSet<String>,
    /// They start other processes, in which no profile sees what runs.
    pub opaque: BTreeSet<String>,
}

/// Whether a path or a test id is `part`, or inside it.
pub fn covers(part: &str, name: &str) -> bool {
    let rest = name.strip_prefix(part.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '[']) || rest.starts_with("::"))
}
