//! The parts of an OSV record that provefix uses. Any ecosystem is read, and any field may be null.

use provefix_evidence::{Affected, Bound, Finding};
use serde::Deserialize;
use serde_json::Value;

use super::{Entry, commits, first_cwe, summary};

#[derive(Deserialize)]
pub struct Record {
    id: String,
    withdrawn: Option<String>,
    aliases: Option<Vec<String>>,
    summary: Option<String>,
    details: Option<String>,
    affected: Option<Vec<Listing>>,
    references: Option<Vec<Reference>>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Deserialize)]
struct Listing {
    package: Option<Package>,
    ranges: Option<Vec<Range>>,
    versions: Option<Vec<String>>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Deserialize)]
struct Package {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    repo: Option<String>,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
    last_affected: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    url: Option<String>,
}

impl Record {
    pub(super) fn into_entry(self) -> Entry {
        let (listings, specific) = (self.affected.unwrap_or_default(), &self.database_specific);
        let in_ranges =
            listings.iter().flat_map(|listing| listing.ranges.iter().flatten()).flat_map(Range::fix_commits);
        let referenced = self.references.into_iter().flatten().filter_map(|reference| reference.url);
        let finding = Finding {
            advisory: Some(self.id),
            aliases: self.aliases.unwrap_or_default(),
            cwe: first_cwe(specific["cwe_ids"].as_array().into_iter().flatten().filter_map(Value::as_str)),
            severity: specific["severity"].as_str().and_then(|word| word.parse().ok()),
            summary: self.summary.iter().chain(&self.details).find_map(|text| summary(text)),
            fix_commits: commits(in_ranges.chain(referenced)),
            affected: listings.into_iter().filter_map(Listing::into_affected).collect(),
            ..Finding::default()
        };
        Entry { finding, description: self.details.unwrap_or_default(), withdrawn: self.withdrawn.is_some() }
    }
}

impl Listing {
    fn into_affected(self) -> Option<Affected> {
        // GitHub puts the end of a range here when no release is known to hold the fix.
        let last_known = self.database_specific["last_known_affected_version_range"].as_str().and_then(|range| {
            let inclusive = range.strip_prefix("<=").map(|version| Bound::LastAffected(version.trim().to_owned()));
            inclusive.or_else(|| Some(Bound::Fixed(range.strip_prefix('<')?.trim().to_owned())))
        });
        let bounds = |range: Range| {
            let mut bounds: Vec<Bound> = range.events.into_iter().flat_map(Event::into_bounds).collect();
            let is_open = bounds.iter().all(|bound| matches!(bound, Bound::Introduced(_)));
            bounds.extend(last_known.clone().filter(|_| is_open));
            bounds
        };
        let ranges = self.ranges.into_iter().flatten().filter(|range| range.kind != "GIT").map(bounds);
        let ranges: Vec<_> = ranges.filter(|bounds| !bounds.is_empty()).collect();
        let Package { ecosystem, name } = self.package?;
        Some(Affected {
            ecosystem: Some(ecosystem),
            package: name,
            ranges,
            versions: self.versions.unwrap_or_default(),
        })
    }
}

impl Range {
    fn fix_commits(&self) -> impl Iterator<Item = String> {
        let repository = self.repo.as_deref().filter(|_| self.kind == "GIT");
        let repository = repository.map(|address| address.trim_end_matches('/').trim_end_matches(".git"));
        self.events.iter().filter_map(move |event| Some(format!("{}/commit/{}", repository?, event.fixed.as_ref()?)))
    }
}

impl Event {
    fn into_bounds(self) -> impl Iterator<Item = Bound> {
        let Self { introduced, fixed, last_affected } = self;
        [introduced.map(Bound::Introduced), fixed.map(Bound::Fixed), last_affected.map(Bound::LastAffected)]
            .into_iter()
            .flatten()
    }
}
