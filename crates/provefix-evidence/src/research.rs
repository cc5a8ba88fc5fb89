//! What published sources say about a flaw. Of it, gates read only the description.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Cwe, Severity, Sha256};

/// A document as it was retrieved. Its text is untrusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// Its public address, or the id of a database's record.
    pub source: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cited<T> {
    pub value: T,
    pub source: String,
    pub quotation: String,
    /// The hash of the page's text, under which a run keeps it.
    pub page: Sha256,
}

impl Page {
    /// `None` unless the page has the quotation, word for word. Only white space may differ.
    pub fn cite<T>(&self, value: T, quotation: &str) -> Option<Cited<T>> {
        let on_one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let quotation = on_one_line(quotation);
        let is_there = !quotation.is_empty() && on_one_line(&self.text).contains(&quotation);
        is_there.then(|| Cited { value, source: self.source.clone(), quotation, page: Sha256::of(&self.text) })
    }
}

/// The brief on a flaw. A field that no page supports stays empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Research {
    pub class: Option<Cited<Cwe>>,
    pub severity: Option<Cited<Severity>>,
    /// One for each package, as in `sample >=1.0 <1.4`.
    pub versions: Vec<Cited<String>>,
    /// What a fix has to stop, or to keep working.
    pub requirements: Vec<Cited<String>>,
    /// The prose of the advisory's records, by which upstream's test for it is found. No web page adds to it.
    pub description: String,
    /// All that was retrieved. A run stores these as objects.
    #[serde(skip)]
    pub pages: Vec<Page>,
}

impl Research {
    /// Each field by name, with its value as text.
    pub fn fields(&self) -> Vec<(&'static str, Cited<String>)> {
        fn field<T: ToString>(name: &'static str, cited: &Cited<T>) -> (&'static str, Cited<String>) {
            let (source, quotation) = (cited.source.clone(), cited.quotation.clone());
            (name, Cited { value: cited.value.to_string(), source, quotation, page: cited.page })
        }
        let class = self.class.iter().map(|cited| field("Class", cited));
        let severity = self.severity.iter().map(|cited| field("Severity", cited));
        let versions = self.versions.iter().map(|cited| field("Affected", cited));
        let requirements = self.requirements.iter().map(|cited| field("Requirement", cited));
        class.chain(severity).chain(versions).chain(requirements).collect()
    }
}

/// One line for each field, as a prompt takes it.
impl fmt::Display for Research {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fields().iter().try_for_each(|(name, own)| writeln!(formatter, "- {name}: {} ({})", own.value, own.source))
    }
}
