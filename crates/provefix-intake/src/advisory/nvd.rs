//! The parts of an NVD record that provefix uses.

use provefix_evidence::{Affected, Bound, Finding};
use serde::Deserialize;
use serde_json::Value;

use super::{Entry, commits, first_cwe, summary};

/// The `target_sw` of products that are packages of a language, with OSV's names for those ecosystems.
const ECOSYSTEMS: [(&str, &str); 6] = [
    ("python", "PyPI"),
    ("node.js", "npm"),
    ("ruby", "RubyGems"),
    ("rust", "crates.io"),
    ("go", "Go"),
    ("wordpress", "WordPress"),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    id: String,
    vuln_status: Option<String>,
    descriptions: Vec<Description>,
    #[serde(default)]
    metrics: Value,
    weaknesses: Option<Vec<Weakness>>,
    configurations: Option<Vec<Configuration>>,
    references: Option<Vec<Reference>>,
}

#[derive(Deserialize)]
struct Description {
    lang: String,
    value: String,
}

#[derive(Deserialize)]
struct Weakness {
    #[serde(rename = "type")]
    rank: Option<String>,
    description: Vec<Description>,
}

#[derive(Deserialize)]
struct Configuration {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    negate: Option<bool>,
    cpe_match: Option<Vec<Match>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Match {
    vulnerable: bool,
    criteria: String,
    version_start_including: Option<String>,
    version_start_excluding: Option<String>,
    version_end_including: Option<String>,
    version_end_excluding: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    url: String,
}

impl Record {
    pub(super) fn into_entry(self) -> Entry {
        let mut weaknesses = self.weaknesses.unwrap_or_default();
        weaknesses.sort_by_key(|weakness| weakness.rank.as_deref() != Some("Primary"));
        let mut scores =
            ["cvssMetricV40", "cvssMetricV31", "cvssMetricV30"].into_iter().map(|key| &self.metrics[key][0]);
        let english = self.descriptions.iter().find(|description| description.lang.starts_with("en"));
        let nodes = self.configurations.into_iter().flatten().flat_map(|configuration| configuration.nodes);
        let matches = nodes.filter(|node| node.negate != Some(true)).flat_map(|node| node.cpe_match).flatten();
        let mut affected: Vec<Affected> = Vec::new();
        for new in matches.filter_map(Match::into_affected) {
            match affected.iter_mut().find(|old| (&old.package, &old.ecosystem) == (&new.package, &new.ecosystem)) {
                Some(old) => {
                    old.ranges.extend(new.ranges);
                    old.versions.extend(new.versions);
                }
                None => affected.push(new),
            }
        }
        let finding = Finding {
            advisory: Some(self.id),
            cwe: first_cwe(weaknesses.iter().flat_map(|weakness| &weakness.description).map(|id| id.value.as_str())),
            severity: scores.find_map(|score| score["cvssData"]["baseSeverity"].as_str()?.parse().ok()),
            summary: english.or(self.descriptions.first()).and_then(|description| summary(&description.value)),
            fix_commits: commits(self.references.into_iter().flatten().map(|reference| reference.url)),
            affected,
            ..Finding::default()
        };
        let description = english.map(|own| own.value.clone()).unwrap_or_default();
        Entry { finding, description, withdrawn: self.vuln_status.as_deref() == Some("Rejected") }
    }
}

impl Match {
    /// Only applications count: an operating system is listed for shipping one.
    fn into_affected(self) -> Option<Affected> {
        let criteria = self.criteria.replace("\\:", "\0").replace('\\', "");
        let parts: Vec<String> = criteria.split(':').map(|part| part.replace('\0', ":")).collect();
        let [_, _, kind, _, product, version, update, _, _, _, target, ..] = &parts[..] else { return None };
        let given = |part: &str| if ["*", "-"].contains(&part) { String::new() } else { part.to_owned() };
        let ecosystem = ECOSYSTEMS.iter().find(|(name, _)| name == target).map(|(_, name)| (*name).to_owned());
        let mut affected = Affected { ecosystem, package: product.clone(), ..Affected::default() };
        if given(version).is_empty() {
            let start = self.version_start_excluding.map(Bound::IntroducedAfter);
            let start = start.unwrap_or(Bound::Introduced(self.version_start_including.unwrap_or("0".to_owned())));
            let end =
                self.version_end_excluding.map(Bound::Fixed).or(self.version_end_including.map(Bound::LastAffected));
            affected.ranges.push([start].into_iter().chain(end).collect());
        } else {
            affected.versions.push(format!("{version}{}", given(update)));
        }
        (self.vulnerable && kind == "a").then_some(affected)
    }
}
