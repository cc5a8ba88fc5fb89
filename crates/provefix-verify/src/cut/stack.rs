//! A cut that starts from the stack of a crash. Where each try costs a build, halving a whole release takes too long.

use provefix_evidence::File;
use provefix_project::{Failure, Frame, Start};
use provefix_sandbox::Cancel;

use super::{Cut, Piece, Search};
use crate::bench::Bench;
use crate::feeder::{CPU_SECONDS_ALONE, Feeder, Side, vary};
use crate::{Error, Session};

const MOST_ROUNDS: usize = 4;
const MOST_GAPS: usize = 6;

impl<'a> Search<'a> {
    /// The single hunks that are needed, and then the whole definitions around them. `None` when the fix is not in
    /// the functions where the `red` test, given by its file, crashes.
    pub(super) fn along_stack(
        &mut self,
        session: &'a Session<'a>,
        mut start: Start,
        red: (&str, &Failure),
    ) -> Result<Option<Vec<Cut>>, Error> {
        let (stack, cancel) = (&red.1.error.frames, Cancel::default());
        let Some(mut fine) = self.nearest(stack)? else { return Ok(None) };
        // One input needs only a part of most fixes, so those that get through the cut become tests too.
        for _ in 0..MOST_ROUNDS {
            let feeder = Feeder::new(session, red, (self.fix(&fine).edits(), &start.edits), &cancel)?;
            let gaps = feeder.as_ref().map(gaps).transpose()?.unwrap_or_default();
            if gaps.is_empty() {
                break;
            }
            let plan = self.plan.clone();
            for (path, input) in gaps {
                self.plan.select.get_or_insert_default().push(path.clone());
                self.plan.cpu_seconds_by_test.insert(path.clone(), CPU_SECONDS_ALONE);
                start.test_files.push(path.clone());
                start.edits.insert(path, Some(input));
            }
            self.bench = Bench::new(session, session.base, "base", start.clone(), &cancel);
            let Some(wider) = self.nearest(stack)? else {
                self.plan = plan;
                break;
            };
            fine = wider;
        }
        let is_needed = |group: &Vec<Piece>| group.iter().any(|piece| fine.contains(piece));
        let groups = self.by_definition(&self.all().collect::<Vec<_>>());
        let coarse = self.with_definitions(groups.into_iter().filter(is_needed).flatten().collect());
        let is_another = coarse.len() > fine.len() && self.is_green(&coarse)?;
        let cuts = [fine].into_iter().chain(is_another.then_some(coarse));
        cuts.map(|pieces| self.finish(pieces)).collect::<Result<_, _>>().map(Some)
    }

    /// Takes ever more hunks, the nearest first, and keeps those that are needed.
    fn nearest(&self, stack: &[Frame]) -> Result<Option<Vec<Piece>>, Error> {
        let mut near: Vec<(u32, Piece)> =
            self.all().filter_map(|piece| Some((self.distance(piece, stack)?, piece))).collect();
        near.sort();
        for size in std::iter::successors(Some(1), |size| (*size < near.len()).then_some(size * 2)) {
            let pieces = self.with_definitions(near.iter().take(size).map(|(_, piece)| *piece).collect());
            if self.is_green(&pieces)? {
                return self.minimise(pieces.into_iter().map(|piece| vec![piece]).collect()).map(Some);
            }
        }
        Ok(None)
    }

    /// In lines, from a hunk to the nearest frame in the function that it changes.
    fn distance(&self, (file, hunk): Piece, stack: &[Frame]) -> Option<u32> {
        let revision = &self.revisions[file];
        let hunk = revision.hunks.get(hunk).filter(|hunk| hunk.added.len() + hunk.removed.len() > 0)?;
        let function = revision.before.function_at(hunk.before.start)?;
        let inside = stack.iter().filter(|frame| frame.path == revision.path() && function.lines.contains(&frame.line));
        inside.map(|frame| frame.line.abs_diff(hunk.before.start)).min()
    }
}

/// Neighbours of the reproducer that fail on the cut and not on the fixed release, each with its place in the tree.
fn gaps(feeder: &Feeder<'_>) -> Result<Vec<(String, File)>, Error> {
    let mut inputs = vary::neighbours(&feeder.attack);
    for (side, must_fail) in [(Side::Patch, true), (Side::Oracle, false)] {
        let responses = feeder.screen(side, &inputs, MOST_GAPS)?.responses;
        let kept = inputs.into_iter().zip(responses).filter(|(_, own)| own.fault.is_some() == must_fail);
        inputs = kept.map(|(input, _)| input).take(MOST_GAPS).collect();
    }
    Ok(inputs.into_iter().map(|input| (feeder.path_of(&input), File::new(input))).collect())
}
