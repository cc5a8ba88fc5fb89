//! Chooses how many leading folders to take off the names in a patch.

use std::cmp::Reverse;

use super::{FilePatch, Names};
use crate::{Result, relative_path};

const DEEPEST_LEVEL: usize = 16;

/// One level for the whole patch, so that new files land beside the changed ones.
pub(super) fn level(files: &[FilePatch], exists: &dyn Fn(&str) -> bool) -> usize {
    let unrooted: Vec<&Names> = files.iter().map(|file| &file.names).filter(|names| !names.rooted).collect();
    let usual = unrooted.iter().find_map(|names| names.usual_level()).unwrap_or(0);
    let found = |level| {
        let names = unrooted.iter().filter_map(|names| names.stripped(level).ok());
        names.filter(|(old, new)| exists(new) || exists(old)).count()
    };
    // The stripped folders stand for the root, so beyond a side's own prefix they are the same for all files.
    let is_root = |level: &usize| {
        let root = |index: usize| components(&unrooted[index].new).take(*level).skip(1);
        (1..unrooted.len()).all(|index| root(index).eq(root(0)))
    };
    let levels = std::iter::once(usual).chain((0..=DEEPEST_LEVEL).filter(is_root));
    levels.min_by_key(|level| Reverse(found(*level))).unwrap_or(usual)
}

impl Names {
    /// The old and the new path in the tree. A name that is too short for the level gives way to the other.
    pub(super) fn stripped(&self, level: usize) -> Result<(String, String)> {
        let level = if self.rooted { 0 } else { level };
        let strip =
            |name| Some(components(name).skip(level).collect::<Vec<_>>().join("/")).filter(|path| !path.is_empty());
        let (old, new) = (strip(&self.old), strip(&self.new));
        let new = new.or(old.clone()).unwrap_or_else(|| self.new.clone());
        Ok((relative_path(old.as_ref().unwrap_or(&new))?, relative_path(&new)?))
    }

    /// What the names alone suggest: the folders in which the two sides differ, or git's prefixes.
    fn usual_level(&self) -> Option<usize> {
        let pairs = components(&self.old).rev().zip(components(&self.new).rev());
        let shared = pairs.take_while(|(old, new)| old == new).count();
        let differing = components(&self.new).count() - shared;
        if shared > 0 && differing > 0 {
            Some(differing)
        } else {
            (self.new.starts_with("a/") || self.new.starts_with("b/")).then_some(1)
        }
    }
}

fn components(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split('/').filter(|part| !part.is_empty())
}
