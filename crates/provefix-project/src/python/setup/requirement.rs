//! One requirement (PEP 508), split only as far as set-up needs. The installer judges the rest.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    /// Normalised.
    pub name: String,
    pub extras: Vec<String>,
    /// A version specifier, `@ URL`, or nothing.
    pub version: String,
    pub marker: Option<String>,
}

impl Requirement {
    /// `None` for anything else, so that no installer option can pass for a requirement.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = text.split(" --").next()?;
        let (text, marker) = text.split_once(';').map_or((text, None), |(text, marker)| (text, Some(marker.trim())));
        let name_end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter));
        let (name, rest) = text.split_at(name_end.unwrap_or(text.len()));
        let (extras, version) = split_extras(rest.trim());
        let is_url = version.starts_with('@');
        let is_version = version.is_empty() || version.starts_with(['<', '>', '=', '!', '~', '(']);
        (name.starts_with(|letter: char| letter.is_ascii_alphanumeric()) && (is_url || is_version)).then(|| Self {
            name: normalise(name),
            extras,
            version: if is_url { format!(" {version}") } else { version.replace([' ', '(', ')'], "") },
            marker: marker.filter(|marker| !marker.is_empty()).map(str::to_owned),
        })
    }

    pub fn url(&self) -> Option<&str> {
        self.version.strip_prefix(" @").map(str::trim)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        if !self.extras.is_empty() {
            write!(formatter, "[{}]", self.extras.join(","))?;
        }
        formatter.write_str(&self.version)?;
        self.marker.iter().try_for_each(|marker| write!(formatter, " ; {marker}"))
    }
}

/// Splits `[one,two]rest`.
pub fn split_extras(text: &str) -> (Vec<String>, &str) {
    match text.strip_prefix('[').and_then(|text| text.split_once(']')) {
        Some((extras, rest)) => {
            (extras.split(',').map(normalise).filter(|extra| !extra.is_empty()).collect(), rest.trim())
        }
        None => (Vec::new(), text),
    }
}

/// The form in which names of packages, extras and groups are compared (PEP 503).
pub fn normalise(name: &str) -> String {
    name.trim().to_lowercase().split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
}
