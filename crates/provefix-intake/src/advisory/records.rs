use provefix_evidence::Finding;

use super::{Entry, add_new, entries, merge, names};
use crate::{Error, Result};

/// Gathers the records of one flaw from any number of documents, by its id and that id's aliases.
pub struct Records {
    names: Vec<String>,
    entries: Vec<Entry>,
}

impl Records {
    pub fn about(id: &str) -> Self {
        Self { names: vec![id.to_owned()], entries: Vec::new() }
    }

    /// The id, and then the aliases known so far.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn can_read(document: &[u8]) -> bool {
        entries(&crate::findings::text(document)).is_some()
    }

    /// Keeps those of a document's records that are about the flaw, and says whether it had one.
    pub fn add(&mut self, document: &[u8]) -> Result<bool> {
        let mut found = false;
        for entry in entries(&crate::findings::text(document)).unwrap_or(Ok(Vec::new()))? {
            let own = names(&entry.finding);
            if !own.iter().any(|name| self.names.contains(name)) {
                continue;
            }
            found = true;
            if self.entries.iter().all(|known| known.finding != entry.finding) {
                add_new(&mut self.names, own);
                self.entries.push(entry);
            }
        }
        Ok(found)
    }

    /// The same whatever the order of the documents. `None` without a record.
    pub fn finding(&self) -> Result<Option<Finding>> {
        let (mut entries, id) = (self.entries.clone(), &self.names[0]);
        let is_asked = |entry: &&Entry| entry.finding.advisory.as_ref() == Some(id);
        if entries.iter().filter(is_asked).any(|entry| entry.withdrawn) {
            return Err(Error::Withdrawn(id.clone()));
        }
        // Reviewed records have both a class and packages, and the best summary.
        entries.sort_by_key(|Entry { finding, .. }| {
            (
                finding.cwe.is_none(),
                finding.affected.iter().all(|own| own.ecosystem.is_none()),
                finding.advisory.clone(),
            )
        });
        let mut aliases = self.names[1..].to_vec();
        aliases.sort();
        Ok(merge(entries)?.into_iter().next().map(|finding| Finding { advisory: Some(id.clone()), aliases, ..finding }))
    }
}
