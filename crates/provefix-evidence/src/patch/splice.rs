//! Applies text hunks to the bytes of one file.

use std::collections::BTreeMap;

use super::hunk::{Hunk, Kind, Line};
use super::line::{self, BYTE_ORDER_MARK, ending, without_ending};
use crate::{Error, Result};

pub(super) fn splice(path: &str, original: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>> {
    let knows_mark =
        |hunk: &Hunk| side(&hunk.lines, Kind::Added).first().is_some_and(|line| line.starts_with(BYTE_ORDER_MARK));
    let keeps_mark = original.starts_with(BYTE_ORDER_MARK) && !hunks.iter().any(knows_mark);
    let (mark, text) = original.split_at(if keeps_mark { BYTE_ORDER_MARK.len() } else { 0 });

    let mut file = Text { lines: line::split(text), replacements: BTreeMap::new(), drift: 0 };
    for (index, hunk) in hunks.iter().enumerate() {
        file.place(hunk).map_err(|misfit| match misfit {
            Misfit::AlreadyApplied => Error::AlreadyApplied { path: path.to_owned(), hunk: index + 1 },
            Misfit::Other(problem) => Error::HunkMismatch { path: path.to_owned(), hunk: index + 1, problem },
        })?;
    }
    let patched = file.joined();
    Ok(if patched.is_empty() && !text.is_empty() { patched } else { [mark, &patched].concat() })
}

enum Misfit {
    AlreadyApplied,
    Other(String),
}

/// Every hunk is matched against the original lines, so hunks may share context or come in any order.
struct Text<'a> {
    lines: Vec<&'a [u8]>,
    /// New lines, by the start and end of the lines that they replace.
    replacements: BTreeMap<(usize, usize), Vec<Vec<u8>>>,
    /// How far from its stated line the last hunk was found.
    drift: isize,
}

impl Text<'_> {
    fn place(&mut self, hunk: &Hunk) -> std::result::Result<(), Misfit> {
        let certain = &hunk.lines[..hunk.lines.len() - hunk.doubtful_tail];
        let only_adds = side(certain, Kind::Added).is_empty();
        let stated =
            hunk.ranges.map(|(old, _)| old.start.saturating_sub(usize::from(!only_adds || hunk.doubtful_tail > 0)));
        let expected = stated.unwrap_or(0).saturating_add_signed(self.drift);

        let found = [&hunk.lines[..], certain]
            .into_iter()
            .find_map(|lines| Some((lines, self.places(lines, expected).next()?)));
        let Some((lines, start)) = found else { return Err(self.explain(certain, expected)) };
        if stated.is_none() && self.places(lines, expected).nth(1).is_some() {
            return Err(Misfit::Other("it has no line number, and fits in several places".to_owned()));
        }
        if only_adds && expected > self.lines.len() && !self.lines.is_empty() {
            return Err(Misfit::Other("it has no context, and its line is past the end of the file".to_owned()));
        }
        if self.holds_result(lines, start, expected) {
            return Err(Misfit::AlreadyApplied);
        }
        self.drift = stated.map_or(0, |stated| start as isize - stated as isize);
        self.replace(lines, start);
        Ok(())
    }

    /// Where the hunk fits and no other hunk changes the same lines, nearest first.
    fn places(&self, hunk: &[Line], expected: usize) -> impl Iterator<Item = usize> {
        let old = side(hunk, Kind::Added);
        let (leading, trailing) = context_lengths(hunk);
        let centre = expected.min(self.lines.len());
        let reach = if old.is_empty() { 0 } else { self.lines.len() };
        let around = (1..=reach).flat_map(move |distance| [Some(centre + distance), centre.checked_sub(distance)]);
        std::iter::once(centre).chain(around.flatten()).filter(move |start| {
            self.has(&old, *start) && self.is_free((start + leading, start + old.len() - trailing))
        })
    }

    fn has(&self, wanted: &[&[u8]], start: usize) -> bool {
        start + wanted.len() <= self.lines.len() && self.agreement(wanted, start) == wanted.len()
    }

    /// How many lines agree from `start` on, whatever their endings.
    fn agreement(&self, wanted: &[&[u8]], start: usize) -> usize {
        let present = self.lines.get(start..).unwrap_or_default();
        wanted
            .iter()
            .zip(present)
            .take_while(|(wanted, present)| without_ending(wanted) == without_ending(present))
            .count()
    }

    fn is_free(&self, span: (usize, usize)) -> bool {
        let before = self.replacements.range(..span).next_back();
        let after = self.replacements.range(span..).next();
        before.is_none_or(|((_, end), _)| *end <= span.0)
            && after.is_none_or(|(next, _)| *next != span && next.0 >= span.1)
    }

    /// An applied hunk can fit again: at a sibling place, or where it added lines at the edge of its context.
    fn holds_result(&self, hunk: &[Line], start: usize, expected: usize) -> bool {
        let (old, new) = (side(hunk, Kind::Added), side(hunk, Kind::Removed));
        let (leading, trailing) = context_lengths(hunk);
        let adds = hunk.iter().any(|line| line.kind == Kind::Added);
        let growth = new.len().saturating_sub(old.len());
        let appended = leading > 0 && trailing == 0 && self.has(&new, start);
        let prepended = leading == 0 && trailing > 0 && start >= growth && self.has(&new, start - growth);
        (adds && start != expected && self.has(&new, expected)) || (growth > 0 && (appended || prepended))
    }

    fn explain(&self, hunk: &[Line], expected: usize) -> Misfit {
        let (old, new) = (side(hunk, Kind::Added), side(hunk, Kind::Removed));
        let starts = || 0..=self.lines.len();
        let closest = starts().min_by_key(|start| (old.len() - self.agreement(&old, *start), start.abs_diff(expected)));
        let start = closest.unwrap_or(0);
        let agreed = self.agreement(&old, start);
        let Some(wanted) = old.get(agreed) else {
            return Misfit::Other("it changes the same lines as an earlier hunk".to_owned());
        };
        if !new.is_empty() && starts().any(|start| self.has(&new, start)) {
            return Misfit::AlreadyApplied;
        }
        let shown = |line| String::from_utf8_lossy(without_ending(line)).chars().take(120).collect::<String>();
        Misfit::Other(match self.lines.get(start + agreed) {
            Some(present) => {
                format!("it expects `{}` at line {}, which is `{}`", shown(wanted), start + agreed + 1, shown(present))
            }
            None => format!("it expects `{}` after the end of the file", shown(wanted)),
        })
    }

    fn replace(&mut self, hunk: &[Line], start: usize) {
        let old = side(hunk, Kind::Added);
        let end = start + old.len();
        let present = &self.lines[start..end];
        // Only a patch that has the file's own line endings is believed about those of the new lines.
        let verbatim = self.lines.is_empty() || (!old.is_empty() && old == present);
        let lacks_ending = |line: Option<&&[u8]>| line.is_some_and(|line| !line.ends_with(b"\n"));
        let (leading, trailing) = context_lengths(hunk);

        let mut position = start + leading;
        let mut replacement = Vec::new();
        for line in &hunk[leading..hunk.len() - trailing] {
            match line.kind {
                Kind::Context => replacement.push(self.lines[position].to_vec()),
                Kind::Added if verbatim || !line.bytes.ends_with(b"\n") => replacement.push(line.bytes.clone()),
                Kind::Added => replacement.push([without_ending(&line.bytes), self.ending_near(position)].concat()),
                Kind::Removed => {}
            }
            position += usize::from(line.kind != Kind::Added);
        }
        if trailing == 0
            && lacks_ending(present.last())
            && !lacks_ending(old.last())
            && let Some(last) = replacement.last_mut()
        {
            last.truncate(without_ending(last).len());
        }
        self.replacements.insert((start + leading, end - trailing), replacement);
    }

    fn ending_near(&self, position: usize) -> &[u8] {
        let nearest = self.lines.iter().take(position.max(1)).rfind(|line| line.ends_with(b"\n"));
        nearest.map_or(b"\n", |line| ending(line))
    }

    fn joined(&self) -> Vec<u8> {
        let mut lines: Vec<&[u8]> = Vec::new();
        let mut position = 0;
        for ((start, end), replacement) in &self.replacements {
            lines.extend(&self.lines[position..*start]);
            lines.extend(replacement.iter().map(Vec::as_slice));
            position = *end;
        }
        lines.extend(&self.lines[position..]);
        let mut bytes: Vec<u8> = Vec::new();
        for line in lines {
            if bytes.last().is_some_and(|byte| *byte != b'\n') {
                bytes.extend(self.ending_near(self.lines.len()));
            }
            bytes.extend(line);
        }
        bytes
    }
}

/// The old side of a hunk lacks the added lines, and the new side the removed ones.
fn side(hunk: &[Line], without: Kind) -> Vec<&[u8]> {
    hunk.iter().filter(|line| line.kind != without).map(|line| line.bytes.as_slice()).collect()
}

fn context_lengths(hunk: &[Line]) -> (usize, usize) {
    let is_context = |line: &&Line| line.kind == Kind::Context;
    let leading = hunk.iter().take_while(is_context).count();
    (leading, hunk[leading..].iter().rev().take_while(is_context).count())
}
