//! The brief that one record supports, with the record's own words for each field.

use std::sync::LazyLock;

use provefix_evidence::{Affected, Bound, Cited, Finding, Page, Research};
use regex::Regex;
use serde_json::Value;

use super::add_new;
use crate::pattern;

const MOST_REQUIREMENTS: usize = 6;
const LONGEST_DESCRIPTION: usize = 4000;

static FENCED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)```.*?(```|$)|(?m)^#[^\n]*"));
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\S.*?([.!?](\s|$)|\n\s*\n|\n\s*[-*>] |$)"));
static DEMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(attacker|allows?|leak|vulnerable|accepts?|bypass|inject|crafted|malicious|untrusted|must|should)")
});

/// A JSON record as one line for each value, so that a quotation has no escapes.
pub fn as_lines(record: &Value) -> String {
    fn lines(key: &str, value: &Value) -> String {
        match value {
            Value::Object(fields) => fields.iter().map(|(key, value)| lines(key, value)).collect(),
            Value::Array(items) => items.iter().map(|item| lines(key, item)).collect(),
            Value::String(text) => format!("{key}: {text}\n"),
            other => format!("{key}: {other}\n"),
        }
    }
    lines("", record)
}

/// The sentences of a text that say what an attack does, or what has to hold against it.
pub fn requirements(page: &Page, text: &str) -> Vec<Cited<String>> {
    let prose = FENCED.replace_all(text, "\n\n");
    let sentences = SENTENCE.find_iter(&prose).map(|found| found.as_str().trim_end_matches(['-', '*', '>', ' ']));
    let demands = sentences.filter(|sentence| (20..500).contains(&sentence.len()) && DEMAND.is_match(sentence));
    let cited = demands.filter_map(|sentence| page.cite((), sentence)).take(MOST_REQUIREMENTS);
    cited
        .map(|Cited { source, quotation, page, .. }| Cited { value: quotation.clone(), source, quotation, page })
        .collect()
}

pub fn of(page: Page, finding: &Finding, description: &str) -> Research {
    let is_line_for = |line: &str, key: &str, value: &str| {
        let line = line.to_lowercase().replace("moderate", "medium");
        line.contains(key) && line.trim_end_matches(['"', '\'', ' ']).ends_with(&value.to_lowercase())
    };
    let line = |key: &str, value: &str| page.text.lines().find(|line| is_line_for(line, key, value));
    let versions = |affected: &Affected| {
        let end = affected.ranges.iter().flatten().next_back().map(Bound::version).filter(|version| *version != "0");
        let end =
            end.and_then(|end| ["fixed", "patched", "last_", "end", "range"].iter().find_map(|key| line(key, end)));
        let named = || page.text.lines().find(|line| line.contains(&affected.package));
        page.cite(affected.to_string(), end.or_else(named)?)
    };
    let prose = FENCED.replace_all(description, "");
    Research {
        class: finding.cwe.and_then(|cwe| page.cite(cwe, line("", &cwe.to_string())?)),
        severity: finding.severity.and_then(|severity| page.cite(severity, line("severity", &severity.to_string())?)),
        versions: finding.affected.iter().filter_map(versions).collect(),
        requirements: requirements(&page, description),
        description: prose.trim().chars().take(LONGEST_DESCRIPTION).collect(),
        pages: vec![page.clone()],
    }
}

/// The first to have a field keeps it, as with the findings that they belong to.
pub fn merged(mut first: Research, later: Research) -> Research {
    for (known, further) in [(&mut first.versions, later.versions), (&mut first.requirements, later.requirements)] {
        let new: Vec<_> = further.into_iter().filter(|new| known.iter().all(|old| old.value != new.value)).collect();
        known.extend(new);
    }
    first.requirements.truncate(MOST_REQUIREMENTS);
    add_new(&mut first.pages, later.pages);
    let description = [first.description, later.description].join("\n\n");
    let description = description.trim().chars().take(LONGEST_DESCRIPTION).collect();
    Research { class: first.class.or(later.class), severity: first.severity.or(later.severity), description, ..first }
}
