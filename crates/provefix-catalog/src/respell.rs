//! Other ways to write a hostile input. Whether one is still hostile is for a trial to say.

use regex::Regex;

use crate::shape::{punctuation, replaced, values, with_runs, words};
use crate::{Class, Marks, Probe};

/// Longer inputs are not lengthened, since a fix may rightly take time that grows faster than their size.
const LONGEST_TO_SCALE: usize = 4000;

/// What new inputs are made from, besides the hostile input itself.
pub struct Material<'a> {
    pub class: Option<&'a Class>,
    pub marks: &'a Marks,
    /// The texts that the patch compares with.
    pub literals: &'a [String],
    /// Legitimate inputs of the same code.
    pub carriers: &'a [String],
}

pub fn respellings(input: &[u8], material: &Material<'_>) -> Vec<Probe> {
    let Ok(text) = str::from_utf8(input) else { return Vec::new() };
    let mut probes = material.class.map(|class| by_class(text, class, material)).unwrap_or_default();
    let mut add = |technique: &str, data: Option<String>| probes.extend(data.map(|data| Probe::new(technique, data)));
    if text.len() <= LONGEST_TO_SCALE {
        add("longer", with_runs(text, |unit, count| unit.repeat(count * 5)));
    }
    for (technique, filler) in [("letters between the repeats", "a"), ("spaces between the repeats", " ")] {
        add(technique, with_runs(text, |unit, count| format!("{unit}{filler}").repeat(count)));
    }
    // What makes a slow match fail comes after the run.
    if let Some(ended) = with_runs(text, |unit, count| unit.repeat(count) + "\0") {
        let start = ended.rsplit_once('\0').map_or("", |(start, _)| start).replace('\0', "");
        for ending in ["", "%", "!", ":x", "\"", "\\", " x", "(", "\n\n"] {
            add("another ending", Some(format!("{start}{ending}")));
        }
    }
    for (technique, separator) in [("tabs", "\t"), ("newlines", "\n"), ("two spaces", "  ")] {
        add(&format!("{technique} for spaces"), Some(text.replace(' ', separator)));
    }
    // A filter that takes one separator out, or one pair, leaves a longer run working.
    for run in punctuation(text).into_iter().take(3) {
        let (whole, last) = (&text[run.clone()], &text[run.start..=run.start]);
        add("one more separator", Some(replaced(text, &run, &format!("{last}{whole}"))));
        add("separators twice over", Some(replaced(text, &run, &whole.repeat(2))));
    }
    add("a leading space", Some(format!(" {text}")));
    add("a closing newline", Some(format!("{text}\n")));
    for literal in material.literals.iter().filter(|literal| text.contains(*literal)).take(4) {
        let (start, end) = literal.split_at(literal.floor_char_boundary(literal.len() / 2));
        let encoded: String = literal.bytes().map(|byte| format!("%{byte:02x}")).collect();
        add("a filtered text inside itself", Some(text.replace(literal, &format!("{start}{literal}{end}"))));
        add("a filtered text with a letter inside", Some(text.replacen(literal, &format!("{start}v{end}"), 1)));
        add("a filtered text percent-encoded", Some(text.replace(literal, &encoded)));
        add("a filtered text in other case", Some(text.replace(literal, &other_case(literal))));
        let field_end = text.find([';', ',', '&', '\n']).map(|end| (end, &text[end..=end]));
        add(
            "a stray filtered text in an earlier field",
            field_end.map(|(end, mark)| replaced(text, &(end..end), &format!("{mark}{literal}"))),
        );
    }
    for carrier in material.carriers.iter().take(1) {
        let core = without_shared_ends(text, carrier);
        for word in words(carrier).iter().take(5).filter(|_| !core.is_empty() && core != text) {
            add("in another field of a legitimate input", Some(replaced(carrier, word, core)));
        }
    }
    // The words that the patch knows come first, since it may do no more than recognise them.
    let mut places = words(text);
    places
        .retain(|word| !text[..word.start].rsplit(['"', '\'', ' ']).next().is_some_and(|start| start.contains("/tmp")));
    places.sort_by_key(|word| !material.literals.iter().any(|literal| literal.contains(&text[word.clone()])));
    for word in places.iter().take(3) {
        add("another word", Some(replaced(text, word, &material.marks.twin)));
        add("other case", Some(replaced(text, word, &other_case(&text[word.clone()]))));
    }
    probes.retain(|probe| probe.data != input);
    probes
}

fn by_class(text: &str, class: &Class, material: &Material<'_>) -> Vec<Probe> {
    let mut probes = Vec::new();
    let mut combined = text.to_owned();
    for (pattern, replacement) in &class.rewrites {
        let Ok(compiled) = Regex::new(pattern) else { continue };
        let filled = replacement.replace("{padding}", &" ".repeat(10_000));
        let probe =
            Probe::new(format!("rewritten as {replacement:?}"), compiled.replace_all(text, &filled).into_owned());
        probes.push(Probe { hostile_by_design: class.rewrites_are_hostile, ..probe });
        // Rewrites of single spellings also work together; those of the whole input do not.
        if !pattern.contains('^') && !class.joiners.is_empty() {
            combined = compiled.replace_all(&combined, &filled).into_owned();
        }
    }
    probes.push(Probe::new("all spellings changed", combined));
    if class.encodings.iter().any(|encoding| encoding == "utf-16") {
        let declared = format!("\u{feff}{}", text.replace("utf-8", "utf-16").replace("UTF-8", "UTF-16"));
        let probe = Probe::new("UTF-16", declared.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        probes.push(Probe { description: Some(format!("in UTF-16: {text}")), ..probe });
    }
    for carrier in material.carriers.iter().filter(|_| !class.joiners.is_empty()).take(2) {
        let inside = values(carrier).into_iter().rev().take(2).map(|value| replaced(carrier, &value, text));
        probes.extend(inside.map(|data| Probe::new("inside a legitimate input", data)));
        let after = class.joiners.iter().map(|joiner| format!("{carrier}{joiner}{text}"));
        probes.extend(after.map(|data| Probe::new("after a legitimate input", data)));
    }
    probes
}

/// The input with one of its words replaced by a word of another input of the same test. The result may
/// well be legitimate, so only a comparison with a fixed tree can show it to be hostile.
pub fn with_words_of(input: &[u8], others: &[&[u8]]) -> Vec<Probe> {
    let Ok(text) = str::from_utf8(input) else { return Vec::new() };
    let mut probes = Vec::new();
    for other in others.iter().filter_map(|other| str::from_utf8(other).ok()) {
        let (own, theirs) = (words(text), words(other));
        if own.len() == theirs.len() && own.len() > 1 {
            let swapped = own.iter().zip(theirs).map(|(word, new)| replaced(text, word, &other[new]));
            probes.extend(swapped.filter(|data| data != text).map(|data| Probe::new("a word of another input", data)));
        }
    }
    probes.truncate(8);
    probes
}

/// What an attack has of its own, between the fields that a legitimate input has too.
fn without_shared_ends<'a>(attack: &'a str, legitimate: &str) -> &'a str {
    let separators = || attack.match_indices(|letter: char| letter.is_ascii_punctuation()).map(|(place, _)| place);
    let end = separators().find(|place| legitimate.ends_with(&attack[*place..])).unwrap_or(attack.len());
    let start =
        separators().map(|place| place + 1).rfind(|place| *place <= end && legitimate.starts_with(&attack[..*place]));
    &attack[start.unwrap_or(0)..end]
}

fn other_case(text: &str) -> String {
    let swap =
        |letter: char| if letter.is_lowercase() { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() };
    text.chars().map(swap).collect()
}
