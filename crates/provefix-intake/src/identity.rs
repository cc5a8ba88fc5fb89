//! Fingerprints, and what makes two findings one.

use std::collections::HashSet;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use provefix_evidence::{Finding, Sha256};

use crate::repository::file_name;
use crate::sanitizer::kind::strikes_anywhere;

const FRAMES_IN_FINGERPRINT: usize = 3;

/// A frame, without what a patch, a compiler or another checkout would change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site<'f> {
    function: Option<String>,
    file: Option<&'f str>,
}

impl Site<'_> {
    pub fn may_be(&self, other: &Self) -> bool {
        // gcc leaves the scope out of the name of a function that it inlined.
        let [own, theirs] = [self, other].map(|site| site.function.as_deref().and_then(|name| name.rsplit(':').next()));
        own.zip(theirs).is_none_or(|(own, theirs)| own == theirs)
            && self.file.zip(other.file).is_none_or(|(own, theirs)| own == theirs)
    }

    pub fn is_entry(&self) -> bool {
        matches!(self.function.as_deref(), Some("main" | "LLVMFuzzerTestOneInput"))
    }
}

pub(crate) fn sites(finding: &Finding) -> Vec<Site<'_>> {
    let sites = finding.stack.iter().map(|frame| Site {
        function: frame.function.as_deref().map(short_name),
        file: frame.path.as_deref().map(file_name),
    });
    let mut sites: Vec<_> = sites.filter(|site| site.function.is_some() || site.file.is_some()).collect();
    if sites.is_empty() {
        sites.extend(finding.location.iter().map(|place| Site { function: None, file: Some(file_name(&place.path)) }));
    }
    sites
}

/// A function's name without its result type, template arguments, parameters and gcc's `.part.0`.
pub(crate) fn short_name(function: &str) -> String {
    let (mut name, mut depth) = (String::new(), 0_usize);
    for letter in function.replace("(anonymous namespace)::", "").chars() {
        let is_operator = depth == 0 && name.trim_end_matches(['<', '>', '-', '=']).ends_with("operator");
        match letter {
            '<' | '>' if is_operator => name.push(letter),
            '(' | '.' if depth == 0 => break,
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            ' ' if depth == 0 && !is_operator => name.clear(),
            _ if depth == 0 && name.len() < 500 => name.push(letter),
            _ => {}
        }
    }
    name
}

/// A hash that leaves out lines, addresses and every other number. Findings that share it are numbered by line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fingerprint {
    hash: [u8; 8],
    number: u32,
}

impl Fingerprint {
    pub fn of(finding: &Finding) -> Self {
        let hash = Sha256::of_parts(lasting_facts(finding));
        Self { hash: std::array::from_fn(|index| hash.as_ref()[index]), number: 1 }
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", u64::from_be_bytes(self.hash))?;
        if self.number == 1 { Ok(()) } else { write!(formatter, "-{}", self.number) }
    }
}

fn lasting_facts(finding: &Finding) -> Vec<String> {
    let mut parts = vec![finding.cwe.map(String::from).filter(|_| finding.rule.is_none()).unwrap_or_default()];
    if let Some(crash) = &finding.crash {
        let mut sites = sites(finding);
        if strikes_anywhere(finding) {
            sites = steady_sites(sites);
        }
        parts.push(crash.clone());
        for site in sites.into_iter().take(FRAMES_IN_FINGERPRINT) {
            parts.extend([site.function.unwrap_or_default(), site.file.unwrap_or_default().to_owned()]);
        }
        if parts.len() == 2 {
            let modules = finding.stack.iter().filter_map(|frame| frame.module.as_deref());
            parts.extend(modules.take(FRAMES_IN_FINGERPRINT).map(|module| file_name(module).to_owned()));
        }
    } else {
        let path = finding.location.as_ref().map(|location| location.path.clone());
        let words = finding.summary.as_ref().map(|summary| summary.replace(|letter: char| letter.is_ascii_digit(), ""));
        let facts = [finding.tool.clone(), finding.rule.clone(), finding.advisory.clone(), path, words];
        parts.extend(facts.map(Option::unwrap_or_default));
    }
    parts
}

/// The frames that do not depend on the moment: those that recur, or else the outermost.
fn steady_sites(mut sites: Vec<Site<'_>>) -> Vec<Site<'_>> {
    let mut recurring = sites.clone();
    recurring.retain(|site| sites.iter().filter(|other| *other == site).count() > 1);
    recurring.sort();
    recurring.dedup();
    sites.reverse();
    sites.truncate(2);
    if recurring.is_empty() { sites } else { recurring }
}

/// Tells the findings of one file apart, in a few bytes for each.
#[derive(Default)]
pub(crate) struct Roll(Vec<Mark>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    shared: Fingerprint,
    line: u32,
    /// The hash of all else by which two findings can differ.
    rest: u64,
    position: usize,
}

impl Roll {
    pub fn add(&mut self, finding: &Finding, columns: impl Hash) {
        let place = finding.location.as_ref().filter(|_| !strikes_anywhere(finding));
        let words = finding.summary.as_ref().filter(|_| finding.crash.is_none());
        let mut hasher = DefaultHasher::new();
        (place.map(|place| &place.path), words, columns).hash(&mut hasher);
        let line = place.map_or(0, |place| place.line);
        self.0.push(Mark { shared: Fingerprint::of(finding), line, rest: hasher.finish(), position: self.0.len() });
    }

    /// For each finding as it was added, its fingerprint, or `None` if it repeats an earlier one.
    pub fn fingerprints(mut self) -> Vec<Option<Fingerprint>> {
        let mut fingerprints = vec![None; self.0.len()];
        self.0.sort_unstable();
        self.0.dedup_by_key(|mark| (mark.shared, mark.line, mark.rest));
        self.0.sort_unstable_by_key(|mark| (mark.shared, mark.line, mark.position));
        for alike in self.0.chunk_by(|left, right| left.shared == right.shared) {
            for (mark, number) in alike.iter().zip(1..) {
                fingerprints[mark.position] = Some(Fingerprint { number, ..mark.shared });
            }
        }
        fingerprints
    }
}

/// The findings of a later scan that an earlier one lacks. An alert that only moved is not among them.
pub fn new_findings<'f>(before: &[Finding], after: &'f [Finding]) -> Vec<&'f Finding> {
    let known: HashSet<_> = before.iter().map(|finding| &finding.fingerprint).collect();
    after.iter().filter(|finding| !known.contains(&finding.fingerprint)).collect()
}
