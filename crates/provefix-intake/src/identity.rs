//! Fingerprints, and what makes two findings one.

use std::collections::{HashMap, HashSet};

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

/// Leaves out lines, addresses and every other number.
pub(crate) fn fingerprint(finding: &Finding) -> String {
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
    hex(Sha256::of_parts(parts))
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

fn hex(hash: Sha256) -> String {
    hash.to_string()[..16].to_owned()
}

/// Gives each finding a fingerprint of its own. Those that share one are numbered by line.
pub(crate) fn number(findings: &mut [&mut Finding]) {
    findings.sort_by_key(|finding| finding.location.as_ref().map(|location| location.line));
    let mut seen = HashMap::new();
    for finding in findings {
        let shared = finding.fingerprint.take().unwrap_or_else(|| fingerprint(finding));
        let count = seen.entry(shared.clone()).and_modify(|count| *count += 1).or_insert(1_usize);
        finding.fingerprint = Some(if *count == 1 { shared } else { format!("{shared}-{count}") });
    }
}

/// The findings of a later scan that an earlier one lacks. An alert that only moved is not among them.
pub fn new_findings<'f>(before: &[Finding], after: &'f [Finding]) -> Vec<&'f Finding> {
    let known: HashSet<_> = before.iter().map(|finding| &finding.fingerprint).collect();
    after.iter().filter(|finding| !known.contains(&finding.fingerprint)).collect()
}
