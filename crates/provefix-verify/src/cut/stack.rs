//! A cut that starts from the stack of a crash. Where each try costs a build, halving a whole release takes too long.

use provefix_project::Frame;

use super::{Cut, Piece, Search};
use crate::Error;

impl Search<'_> {
    /// The single hunks that are needed, and then the whole definitions around them. `None` when the fix is not in
    /// the functions of the `stack`.
    pub(super) fn along_stack(&self, stack: &[&Frame]) -> Result<Option<Vec<Cut>>, Error> {
        let mut near: Vec<(u32, Piece)> =
            self.all().filter_map(|piece| Some((self.distance(piece, stack)?, piece))).collect();
        near.sort();
        let near: Vec<Piece> = near.into_iter().map(|(_, piece)| piece).collect();
        let mut sizes = std::iter::successors(Some(1), |size| (*size < near.len()).then_some(size * 2));
        let nearest = loop {
            let Some(size) = sizes.next() else { return Ok(None) };
            let pieces = self.with_definitions(near[..size.min(near.len())].to_vec());
            if self.is_green(&pieces)? {
                break pieces;
            }
        };
        let fine = self.minimise(nearest.into_iter().map(|piece| vec![piece]).collect())?;
        let is_needed = |group: &Vec<Piece>| group.iter().any(|piece| fine.contains(piece));
        let groups = self.by_definition(&self.all().collect::<Vec<_>>());
        let coarse = self.with_definitions(groups.into_iter().filter(is_needed).flatten().collect());
        let is_another = coarse.len() > fine.len() && self.is_green(&coarse)?;
        let cuts = [fine].into_iter().chain(is_another.then_some(coarse));
        cuts.map(|pieces| self.finish(pieces)).collect::<Result<_, _>>().map(Some)
    }

    /// In lines, from a hunk to the nearest frame in the function that it changes.
    fn distance(&self, (file, hunk): Piece, stack: &[&Frame]) -> Option<u32> {
        let revision = &self.revisions[file];
        let hunk = revision.hunks.get(hunk).filter(|hunk| hunk.added.len() + hunk.removed.len() > 0)?;
        let function = revision.before.function_at(hunk.before.start)?;
        let inside = stack.iter().filter(|frame| frame.path == revision.path() && function.lines.contains(&frame.line));
        inside.map(|frame| frame.line.abs_diff(hunk.before.start)).min()
    }
}
