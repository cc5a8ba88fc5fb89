//! Harmless inputs close to a legitimate one.

use std::sync::LazyLock;

use regex::Regex;

use crate::class::matches;
use crate::shape::{numbers, pattern, replaced, words};
use crate::{ArchiveKind, Material, Probe};

const CONTROL: &str = "the control";

pattern!(HOST_NAME, r"^\.?([a-z0-9-]+\.)+(com|org|net|io|dev|example|test|local|localhost)$");
pattern!(OUTSIDE_HOST_NAME, r"[^A-Za-z0-9.-]|[^.]{64}");

/// How sure it is that a fix has to treat an input as before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Legitimacy {
    /// A whole input that the class gives as a control.
    Certain,
    /// It has only what everyday inputs have.
    Ordinary,
    /// It is large. A fix may refuse it aloud, but may not treat it differently in silence.
    Large,
    /// A fix that lists what it allows may well leave it out.
    Unusual,
}

#[derive(Clone, Debug)]
pub struct NearMiss {
    pub probe: Probe,
    pub legitimacy: Legitimacy,
    /// The patch's own text that it was made with.
    pub literal: Option<String>,
    /// It is made with one of the class's controls.
    pub is_control: bool,
}

/// `hostile` are the reproducer's inputs: a fix may refuse what they have.
pub fn near_misses(input: &[u8], hostile: &[&[u8]], material: &Material<'_>) -> Vec<NearMiss> {
    if let Some(own) = ArchiveKind::of(input) {
        let controls = material.class.iter().flat_map(|class| &class.archive_controls);
        let probes = controls.flat_map(|(name, members)| {
            own.and_other().filter_map(move |kind| kind.probe(name, members, &str::to_owned, own))
        });
        return probes
            .map(|probe| NearMiss { probe, legitimacy: Legitimacy::Certain, literal: None, is_control: true })
            .collect();
    }
    let is_sealed = material.class.and_then(|class| class.sealed.as_ref()).is_some_and(|sealed| matches(sealed, input));
    let Some(text) = str::from_utf8(input).ok().filter(|_| !is_sealed) else { return Vec::new() };
    let is_hostile = |part: &str| hostile.iter().any(|input| String::from_utf8_lossy(input).contains(part));
    let mut found = Vec::new();
    let mut add = |technique: &str, legitimacy, data: String, literal: Option<&String>| {
        // A fix may hold a host's name to the rules for those.
        let is_no_host = HOST_NAME.is_match(text) && OUTSIDE_HOST_NAME.is_match(&data);
        let legitimacy = if is_no_host { Legitimacy::Unusual } else { legitimacy };
        let (probe, is_control) = (Probe::new(technique, data), technique.starts_with(CONTROL));
        found.push(NearMiss { probe, legitimacy, literal: literal.cloned(), is_control });
    };
    let (words, numbers) = (words(text), numbers(text));
    if let Some(number) = numbers.last() {
        let digits = &text[number.clone()];
        for (technique, new) in [
            ("a negative number", format!("-{digits}")),
            ("a fraction", format!("{digits}.5")),
            ("zero", "0".to_owned()),
        ] {
            add(technique, Legitimacy::Ordinary, replaced(text, number, &new), None);
        }
    }
    if let Some(last) = words.last() {
        let word = &text[last.clone()];
        let with = |new: &str| replaced(text, last, new);
        for (technique, addition) in
            [("a hyphen", "-b"), ("a dot", ".b"), ("an underscore", "_b"), ("a digit and a capital", "2B")]
        {
            add(technique, Legitimacy::Ordinary, with(&format!("{word}{addition}")), None);
        }
        for control in material.class.iter().flat_map(|class| &class.controls) {
            add(&format!("{CONTROL} {control:?}"), Legitimacy::Ordinary, with(control), None);
        }
        let longer =
            [(last, 200), (last, 3000)].into_iter().chain(words.iter().rev().skip(1).take(6).map(|word| (word, 1200)));
        for (number, (word, length)) in longer.enumerate() {
            let data = replaced(text, word, &format!("{}{}", &text[word.clone()], "ab".repeat(length / 2)));
            add(
                &format!("{length} more letters in word {} from the end", number.max(1)),
                Legitimacy::Large,
                data,
                None,
            );
        }
        for mark in [" ", "é", "+", "'", "&", ":", "/", ",", "@", "(", "%", "=", "\t"]
            .into_iter()
            .filter(|mark| !is_hostile(mark))
        {
            add(&format!("the character {mark:?}"), Legitimacy::Unusual, with(&format!("{word}{mark}b")), None);
        }
    }
    // An earlier word may be a scheme or a keyword, which a fix may rightly restrict.
    for word in words.iter().rev().skip(1).take(3) {
        for (technique, addition) in [("a hyphen further left", "-b"), ("an underscore further left", "_b")] {
            add(technique, Legitimacy::Unusual, replaced(text, &(word.end..word.end), addition), None);
        }
    }
    let last_value = words.last().into_iter().chain(numbers.last()).max_by_key(|value| value.start);
    for (fragment, value) in
        material.class.iter().flat_map(|class| &class.fragments).filter_map(|fragment| Some((fragment, last_value?)))
    {
        add(&format!("{CONTROL} {fragment:?}"), Legitimacy::Ordinary, replaced(text, value, fragment), None);
    }
    for literal in material
        .literals
        .iter()
        .filter(|literal| literal.chars().all(|letter| letter.is_alphanumeric() || letter == '_'))
    {
        let technique = format!("the patch's own {literal:?}");
        if words.len() + numbers.len() == 1 && !material.class.is_some_and(|class| class.suspects(literal.as_bytes())) {
            add(&technique, Legitimacy::Unusual, literal.clone(), Some(literal));
        }
        // Within a longer word, only a search for the bare text can take it for an attack.
        for word in words.iter().rev().take(if literal.len() < 3 { 4 } else { 1 }) {
            add(
                &technique,
                Legitimacy::Unusual,
                replaced(text, word, &format!("{literal}{}", &text[word.clone()])),
                Some(literal),
            );
        }
    }
    found.extend(repeated_group(text));
    found.retain(|miss| miss.probe.data != input);
    found
}

fn repeated_group(text: &str) -> Option<NearMiss> {
    let open = text.rfind(['(', '['])?;
    let group = open..open + text[open..].find([')', ']'])? + 1;
    let repeated = |times: usize| {
        Probe::new(
            format!("a group {times} times"),
            replaced(text, &group, &vec![&text[group.clone()]; times].join(", ")),
        )
    };
    let probe = Probe { contrast: Some(Box::new(repeated(2))), ..repeated(150) };
    Some(NearMiss { probe, legitimacy: Legitimacy::Large, literal: None, is_control: false })
}
