//! The calls that each class suspects, and their repairs. A text has to be put together with `+` in the call itself.

use std::ops::Range;

use provefix_catalog::Class;
use regex::Regex;

const PART: &str = r#"(?:"(?:[^"\\\n]|\\.)*"|[\w.]+)"#;

#[derive(Clone, Copy)]
pub enum Rule {
    Path,
    Command,
    Query,
}

pub struct Site {
    pub line: u32,
    /// Of the argument that each repair replaces.
    pub bytes: Range<usize>,
    /// The variables in it.
    pub values: Vec<String>,
    pub repairs: Vec<String>,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl Rule {
    pub fn of(class: &Class) -> Option<Self> {
        let rules = [(22, Self::Path), (78, Self::Command), (89, Self::Query)];
        rules.into_iter().find(|(cwe, _)| class.cwes.contains(cwe)).map(|(_, rule)| rule)
    }

    pub fn sites(self, text: &str) -> Vec<Site> {
        let joined = format!(r"({PART}(?:\s*\+\s*{PART})+)\)");
        let call = match self {
            Self::Path => format!(r"\bfilepath\.Join\((?:{PART},\s*)+({PART}(?:\s*\+\s*{PART})*)\)"),
            Self::Command => format!(r#"\bexec\.Command(?:Context)?\((?:\w+,\s*)?"[\w/]*sh",\s*"-c",\s*{joined}"#),
            Self::Query => format!(r"\.(?:Query|QueryRow|Exec)(?:Context\(\w+,\s*|\(){joined}"),
        };
        let (call, part) = (pattern(&call), pattern(PART));
        let site = |argument: regex::Match<'_>| {
            let parts: Vec<&str> = part.find_iter(argument.as_str()).map(|own| own.as_str()).collect();
            let values: Vec<String> =
                parts.iter().filter(|own| !own.starts_with('"')).map(|own| (*own).to_owned()).collect();
            let apart = |placeholder: fn(usize) -> String, lead: &str| {
                format!("\"{}\", {lead}{}", with_placeholders(&parts, placeholder), values.join(", "))
            };
            let repairs = match self {
                Self::Path => vec![format!("filepath.Clean(\"/\"+{})", argument.as_str())],
                Self::Command => vec![apart(|number| format!("\\\"${{{number}}}\\\""), "\"sh\", ")],
                Self::Query => vec![apart(|_| "?".to_owned(), ""), apart(|number| format!("${number}"), "")],
            };
            let line = text[..argument.start()].matches('\n').count() as u32 + 1;
            (!values.is_empty()).then(|| Site { line, bytes: argument.range(), values, repairs })
        };
        call.captures_iter(text).filter_map(|own| site(own.get(1)?)).collect()
    }
}

/// The inside of one literal. Quotes that stood right around a value go with it.
fn with_placeholders(parts: &[&str], placeholder: fn(usize) -> String) -> String {
    let inside = |part: &&str| part.strip_prefix('"').and_then(|own| own.strip_suffix('"')).unwrap_or("\0").to_owned();
    let whole = parts.iter().map(inside).collect::<String>().replace("'\0'", "\0").replace("\\\"\0\\\"", "\0");
    let pieces = whole.split('\0').enumerate();
    pieces.map(|(number, piece)| if number == 0 { piece.to_owned() } else { placeholder(number) + piece }).collect()
}

#[cfg(test)]
mod tests {
    use super::Rule;

    #[test]
    fn values_leave_a_query_with_their_quotes() {
        let sites = Rule::Query.sites(r#"db.Query("SELECT a WHERE b = '" + b + "' AND c = " + c)"#);
        assert_eq!(
            sites[0].repairs,
            [r#""SELECT a WHERE b = ? AND c = ?", b, c"#, r#""SELECT a WHERE b = $1 AND c = $2", b, c"#]
        );
    }
}
