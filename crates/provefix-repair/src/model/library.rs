//! The source that a model is shown: the likeliest passages first, and then what it asks for.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use provefix_evidence::{Excerpt, Location};
use provefix_project::{Layout, Role};
use provefix_sandbox::Tree;
use provefix_syntax::Source;

use super::prompts;

const LARGEST_FILE: usize = 2 << 20;
const MOST_PARSED: usize = 30;
const LINES_OF_A_PASSAGE: u32 = 60;
const LONGEST_FUNCTION: u32 = 200;
const MOST_LISTED: usize = 60;
const MOST_REQUESTS: usize = 6;
const LONGEST_LINE: usize = 200;
/// A known place outweighs any number of matching words.
const WEIGHT_OF_A_PLACE: f64 = 1e6;

pub struct Library<'a> {
    tree: &'a Tree,
    layout: &'a dyn Layout,
    /// How many characters of source one message may hold.
    room: usize,
}

impl<'a> Library<'a> {
    pub fn new(tree: &'a Tree, layout: &'a dyn Layout, room: usize) -> Self {
        Self { tree, layout, room }
    }

    fn text(&self, path: &str) -> Option<String> {
        let file = self.tree.read(path).ok()??;
        (file.bytes.len() <= LARGEST_FILE && !file.bytes.contains(&0))
            .then(|| String::from_utf8_lossy(&file.bytes).into())
    }

    fn paths(&self, role: Role) -> impl Iterator<Item = &'a str> {
        self.tree.paths().filter(move |path| self.layout.role(path) == role)
    }

    /// Passages at the `places`, the first the most, and then those with the rarest of the `words`.
    pub fn ranked(&self, places: &[Location], words: &str) -> Vec<Excerpt> {
        let words =
            words.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| word.len() > 3);
        let words: BTreeSet<String> = words.map(str::to_lowercase).collect();
        let found = |text: &str| {
            let text = text.to_lowercase();
            Vec::from_iter(words.iter().map(|word| text.contains(word)))
        };
        let files: Vec<(&str, Vec<bool>)> =
            self.paths(Role::Source).filter_map(|path| Some((path, found(&(self.text(path)? + path))))).collect();
        let rarity = |index| (1.0 + files.len() as f64 / files.iter().filter(|own| own.1[index]).count() as f64).ln();
        let weights = Vec::from_iter((0..words.len()).map(rarity));
        let score = |path: &str, lines: &RangeInclusive<u32>, found: &[bool]| {
            let rank = places.iter().position(|place| place.path == path && lines.contains(&place.line));
            let by_words: f64 = found.iter().zip(&weights).filter(|(found, _)| **found).map(|(_, weight)| weight).sum();
            rank.map_or(0.0, |rank| WEIGHT_OF_A_PLACE / (rank + 1) as f64) + by_words
        };
        let mut files = Vec::from_iter(files.iter().map(|(path, found)| (score(path, &(0..=u32::MAX), found), *path)));
        files.sort_by(|left, right| right.0.total_cmp(&left.0));

        let mut passages = Vec::new();
        for (of_file, path) in files.into_iter().take(MOST_PARSED) {
            let source = Source::parse(path, self.text(path).unwrap_or_default());
            for lines in passages_of(&source) {
                let text = source.excerpt(lines.clone());
                // A file's head has its imports, which a patch may have to add to.
                let share = if *lines.start() == 1 { 0.5 } else { 0.001 };
                let excerpt = Excerpt { path: path.to_owned(), function: None, first_line: *lines.start(), text };
                passages.push((score(path, &lines, &found(&excerpt.text)) + of_file * share, excerpt));
            }
        }
        passages.sort_by(|left, right| right.0.total_cmp(&left.0));
        let mut room = self.room;
        passages.retain(|(_, own)| room.checked_sub(own.text.len()).inspect(|left| room = *left).is_some());
        passages.into_iter().map(|(_, excerpt)| excerpt).collect()
    }

    /// The start of the test that has most to do with a source file, as a model of the project's style.
    pub fn sample_test(&self, source: &str) -> Option<Excerpt> {
        let stem = source.rsplit('/').next()?.split('.').next()?;
        let tests = self.paths(Role::Test).filter(|path| self.layout.holds_tests(path));
        let path = tests.min_by_key(|path| (!path.contains(stem), path.matches('/').count()))?;
        self.read(path, 1..=LINES_OF_A_PASSAGE / 2)
    }

    pub fn listing(&self) -> String {
        listed(self.paths(Role::Source).map(str::to_owned))
    }

    /// The answers to a reply's `READ` and `FIND` lines, if it has any.
    pub fn answer(&self, reply: &str) -> Option<String> {
        let one = |line: &str| {
            let (verb, what) = line.trim().trim_matches('`').split_once(' ')?;
            let what = what.trim().trim_matches(['`', '"']);
            match verb {
                "READ" => Some(self.read_request(what).unwrap_or_else(|| format!("There is no text at `{what}`."))),
                "FIND" => Some(format!("Paths and lines with `{what}`:\n{}", self.find(what))),
                _ => None,
            }
        };
        let answers: Vec<String> = reply.lines().filter_map(one).take(MOST_REQUESTS).collect();
        let share = self.room / answers.len().max(1);
        (!answers.is_empty()).then(|| answers.iter().map(|answer| prompts::within(answer, share) + "\n").collect())
    }

    fn read_request(&self, what: &str) -> Option<String> {
        let with_lines = what.rsplit_once(':').and_then(|(path, lines)| {
            let (first, last) = lines.split_once('-').unwrap_or((lines, ""));
            Some((path, first.parse::<u32>().ok()?.max(1)..=last.parse().unwrap_or(u32::MAX)))
        });
        let (path, lines) = with_lines.unwrap_or((what, 1..=u32::MAX));
        Some(prompts::source(&[self.read(path, lines)?]))
    }

    fn read(&self, path: &str, lines: RangeInclusive<u32>) -> Option<Excerpt> {
        let text = Source::parse("", self.tree.contains(path).then(|| self.text(path))??).excerpt(lines.clone());
        (!text.is_empty()).then(|| Excerpt { path: path.to_owned(), function: None, first_line: *lines.start(), text })
    }

    fn find(&self, wanted: &str) -> String {
        let in_file = |path: &str| {
            let text = self.text(path).unwrap_or_default();
            let lines = (1..).zip(text.lines()).filter(|(_, line)| line.contains(wanted));
            let lines = lines
                .map(|(number, line): (u32, _)| format!("{path}:{number}: {}", prompts::within(line, LONGEST_LINE)));
            Vec::from_iter(path.contains(wanted).then(|| path.to_owned()).into_iter().chain(lines))
        };
        listed(
            [Role::Source, Role::Test, Role::Manifest].into_iter().flat_map(|role| self.paths(role)).flat_map(in_file),
        )
    }
}

fn listed(mut lines: impl Iterator<Item = String>) -> String {
    let shown: String = lines.by_ref().take(MOST_LISTED).map(|line| line + "\n").collect();
    shown + if lines.next().is_some() { "… and more\n" } else { "" }
}

/// Runs of lines that cover the file, and that part no function unless it is very long.
fn passages_of(source: &Source) -> Vec<RangeInclusive<u32>> {
    let length = source.text().split_inclusive(|byte| *byte == b'\n').count() as u32;
    let (mut passages, mut first) = (Vec::new(), 1);
    while first <= length {
        let last = first + LINES_OF_A_PASSAGE - 1;
        let whole = source.function_at(last).map(|own| *own.lines.end()).filter(|end| end - last < LONGEST_FUNCTION);
        passages.push(first..=whole.unwrap_or(last));
        first = whole.unwrap_or(last) + 1;
    }
    passages
}
