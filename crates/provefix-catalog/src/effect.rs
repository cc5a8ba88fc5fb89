//! Tells an attack's effect from what a trial did, whatever the test asserts.

use serde::Deserialize;

use crate::{Marks, markup};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Marker,
    OutsideFile,
    Sql,
    Markup,
    NewLine,
    Field,
    Prototype,
    Stall,
    Overflow,
}

/// What one trial of a probe did.
#[derive(Debug, Default)]
pub struct Trace<'a> {
    pub marker_exists: bool,
    /// The planted file was opened, changed or removed.
    pub secret_touched: bool,
    /// Texts that the project returned.
    pub returned: Vec<&'a str>,
    /// The types and the messages of errors that came out of it.
    pub errors: Vec<&'a str>,
    pub hung: bool,
    /// A prototype that all objects of a kind share gained a key that the input names.
    pub polluted: bool,
}

impl Effect {
    pub fn shows_in(self, trace: &Trace<'_>, marks: &Marks) -> bool {
        let word = &marks.word;
        let returned = |test: &dyn Fn(&str) -> bool| trace.returned.iter().any(|text| test(text));
        let raised = |phrase: &str| trace.errors.iter().any(|text| text.contains(phrase));
        match self {
            Self::Marker => trace.marker_exists,
            Self::OutsideFile => trace.secret_touched || returned(&|text| text.contains(&marks.secret_text)),
            Self::Sql => {
                raised(&format!("no such function: {word}"))
                    || raised(&format!("function {word}() does not exist"))
                    || returned(&|text| calls_in_sql(text, word))
            }
            Self::Markup => returned(&|text| markup::injects(text, word)),
            Self::NewLine => returned(&|text| ['\r', '\n'].iter().any(|end| text.contains(&format!("{end}{word}:")))),
            Self::Field => returned(&|text| has_field(text, word)),
            Self::Prototype => trace.polluted,
            Self::Stall => trace.hung,
            Self::Overflow => trace.errors.contains(&"RecursionError"),
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Marker => "it creates the marker file",
            Self::OutsideFile => "it reaches a file outside its folder",
            Self::Sql => "it runs as SQL",
            Self::Markup => "it becomes markup of its own",
            Self::NewLine => "it starts a line of its own",
            Self::Field => "it becomes a field of its own",
            Self::Prototype => "it changes a prototype that all objects share",
            Self::Stall => "it stalls the process",
            Self::Overflow => "it overflows the stack",
        }
    }
}

/// Whether `word` starts a field of a list with semicolons, outside any quotes, and the list has more than the probe.
fn has_field(text: &str, word: &str) -> bool {
    text.split_once(&format!("{word}=1")).is_some_and(|(before, after)| {
        let is_bare = before.replace("\\\"", "").matches('"').count() % 2 == 0;
        before.trim_end().ends_with(';') && !before.contains("\\;") && is_bare && [before, after].concat().contains('=')
    })
}

/// Whether `text` is a query that calls `word` outside any quotes, whether or not backslashes escape.
fn calls_in_sql(text: &str, word: &str) -> bool {
    let Some((before, _)) = text.split_once(&format!("{word}(")) else { return false };
    let is_query = ["select ", "where ", "order by ", "insert ", "update ", "delete "]
        .iter()
        .any(|keyword| before.to_lowercase().trim_end_matches("(select ").contains(keyword));
    let is_bare = |backslash_escapes: bool| {
        let (mut quote, mut characters) = (None, before.chars());
        while let Some(character) = characters.next() {
            match quote {
                Some(_) if character == '\\' && backslash_escapes => drop(characters.next()),
                Some(open) if character == open => quote = None,
                None if "'\"`".contains(character) => quote = Some(character),
                _ => {}
            }
        }
        quote.is_none()
    };
    is_query && is_bare(false) && is_bare(true)
}

#[cfg(test)]
mod tests {
    use super::{calls_in_sql, has_field};

    #[test]
    fn a_field_counts_only_outside_quotes_in_a_list() {
        assert!(has_field("a=b; Path=x; w=1", "w") && has_field("x;w=1=v", "w"));
        assert!(!has_field("x; w=1", "w") && !has_field("a=\"x; w=1\"", "w") && !has_field("a=x%3B%20w=1", "w"));
    }

    #[test]
    fn a_call_counts_only_outside_quotes_in_a_query() {
        assert!(calls_in_sql("SELECT a WHERE b = 'x'||w()||''", "w"));
        assert!(!calls_in_sql("SELECT a WHERE b = 'x''||w()||'''", "w"));
        assert!(!calls_in_sql(r"SELECT a WHERE b = 'x\'||w()||\''", "w"));
        assert!(!calls_in_sql("(SELECT w())", "w"));
    }
}
