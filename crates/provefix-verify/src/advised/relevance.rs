//! How well a test or a function answers to an advisory's own words.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::Finding;

/// A word of the advisory's title that no old test is named with reaches it, and so do several commoner words.
pub const ENOUGH: f64 = 1.0;
const NAMES_THE_ADVISORY: f64 = 100.0;
const WEIGHT_OUTSIDE_TITLE: f64 = 0.6;
/// What any advisory or test might say, after stemming.
const EMPTY_WORDS: &str = "test the and for with without not when from into that this are has have can could may should \
    doe does use used using via all any new old get set non only other same than then but its which will was been \
    allow issue version fix fixed user error raise exception fail return value data default support python \
    valid invalid input case check work more some also such each through while where after before";

pub struct Relevance {
    ids: Vec<String>,
    /// Each word of the advisory, by how much it tells.
    weights: BTreeMap<String, f64>,
    identifiers: BTreeSet<String>,
}

impl Relevance {
    /// `None` unless the finding has an advisory's record. A word counts for less the more of `old_names` have it.
    pub fn new(finding: &Finding, old_names: &[String]) -> Option<Self> {
        let (id, research) = finding.advisory.as_ref().zip(finding.research.as_ref())?;
        let title = finding.summary.as_deref().unwrap_or_default();
        let old: Vec<_> = old_names.iter().map(|name| words(name)).collect();
        let packages: BTreeSet<_> = finding.affected.iter().flat_map(|affected| words(&affected.package)).collect();
        let rarity = |word: &String| {
            let uses = old.iter().filter(|name| name.contains(word)).count();
            1.0 - (uses as f64).ln_1p() / (old.len().max(20) as f64).ln_1p()
        };
        let weighed = [(research.description.as_str(), WEIGHT_OUTSIDE_TITLE), (title, 1.0)]
            .into_iter()
            .flat_map(|(text, weight)| words(text).into_iter().map(move |word| (word, weight)))
            .filter(|(word, _)| !packages.contains(word))
            .map(|(word, weight)| (word.clone(), weight * rarity(&word)));
        Some(Self {
            ids: [id].into_iter().chain(&finding.aliases).map(|id| squeezed(id)).collect(),
            weights: weighed.collect(),
            identifiers: identifiers(&format!("{title} {}", research.description)),
        })
    }

    pub fn of_test(&self, name: &str, source: &str) -> f64 {
        let source = squeezed(source);
        if self.ids.iter().any(|id| source.contains(id)) {
            return NAMES_THE_ADVISORY;
        }
        words(name).iter().filter_map(|word| self.weights.get(word)).sum()
    }

    pub fn names(&self, function: &str) -> bool {
        self.identifiers.contains(function)
    }
}

fn squeezed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

/// The names that stand in backticks, before a bracket, or have an underscore.
fn identifiers(text: &str) -> BTreeSet<String> {
    let is_break = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let quoted = text.split('`').skip(1).step_by(2).flat_map(|code| code.split(is_break));
    let marked = text.split_inclusive(is_break).filter(|word| word.ends_with('(') || word.contains('_'));
    quoted.chain(marked.map(|word| word.trim_end_matches(is_break))).map(String::from).collect()
}

/// Split at marks and capitals, and without a plural's ending.
fn words(text: &str) -> BTreeSet<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for letter in text.chars() {
        spaced.extend((letter.is_uppercase() && last.is_lowercase()).then_some(' '));
        spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
        last = letter;
    }
    let is_telling = |word: &&str| word.len() > 2 && !EMPTY_WORDS.split_whitespace().any(|empty| empty == *word);
    let stems = spaced.split_whitespace().filter(is_telling).map(|word| word.strip_suffix('s').unwrap_or(word));
    stems.filter(is_telling).map(String::from).collect()
}
