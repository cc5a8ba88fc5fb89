//! The parts of a global advisory of GitHub's REST API that provefix uses.

use provefix_evidence::{Affected, Bound, Finding};
use serde::Deserialize;

use super::{Entry, commits, first_cwe, summary};

/// GitHub's names for ecosystems, where OSV has others.
const ECOSYSTEMS: [(&str, &str); 7] = [
    ("pip", "PyPI"),
    ("rust", "crates.io"),
    ("composer", "Packagist"),
    ("go", "Go"),
    ("maven", "Maven"),
    ("nuget", "NuGet"),
    ("rubygems", "RubyGems"),
];

#[derive(Deserialize)]
pub struct Record {
    ghsa_id: String,
    cve_id: Option<String>,
    summary: Option<String>,
    description: Option<String>,
    withdrawn_at: Option<String>,
    severity: Option<String>,
    cwes: Option<Vec<Weakness>>,
    references: Option<Vec<String>>,
    vulnerabilities: Option<Vec<Vulnerability>>,
}

#[derive(Deserialize)]
struct Weakness {
    cwe_id: String,
}

#[derive(Deserialize)]
struct Vulnerability {
    package: Option<Package>,
    vulnerable_version_range: Option<String>,
    first_patched_version: Option<String>,
}

#[derive(Deserialize)]
struct Package {
    ecosystem: String,
    name: Option<String>,
}

impl Record {
    pub(super) fn into_entry(self) -> Entry {
        let finding = Finding {
            advisory: Some(self.ghsa_id),
            aliases: Vec::from_iter(self.cve_id),
            cwe: first_cwe(self.cwes.iter().flatten().map(|weakness| weakness.cwe_id.as_str())),
            severity: self.severity.and_then(|word| word.parse().ok()),
            summary: self.summary.iter().chain(&self.description).find_map(|text| summary(text)),
            fix_commits: commits(self.references.into_iter().flatten()),
            affected: self.vulnerabilities.into_iter().flatten().filter_map(Vulnerability::into_affected).collect(),
            ..Finding::default()
        };
        Entry { finding, description: self.description.unwrap_or_default(), withdrawn: self.withdrawn_at.is_some() }
    }
}

impl Vulnerability {
    fn into_affected(self) -> Option<Affected> {
        let Package { ecosystem, name } = self.package?;
        let renamed = ECOSYSTEMS.iter().find(|(own, _)| *own == ecosystem).map(|(_, name)| (*name).to_owned());
        let (mut start, mut end) = (Bound::Introduced("0".to_owned()), None);
        for clause in self.vulnerable_version_range.iter().flat_map(|range| range.split(',')).map(str::trim) {
            let version = clause.trim_start_matches(['<', '>', '=']);
            match (&clause[..clause.len() - version.len()], version.trim().to_owned()) {
                (">=", version) => start = Bound::Introduced(version),
                (">", version) => start = Bound::IntroducedAfter(version),
                ("<=", version) => end = Some(Bound::LastAffected(version)),
                ("<", version) => end = Some(Bound::Fixed(version)),
                (_, version) => (start, end) = (Bound::Introduced(version.clone()), Some(Bound::LastAffected(version))),
            }
        }
        let bounds = [start].into_iter().chain(self.first_patched_version.map(Bound::Fixed).or(end));
        let ecosystem = Some(renamed.unwrap_or(ecosystem));
        Some(Affected { ecosystem, package: name?, ranges: vec![bounds.collect()], versions: Vec::new() })
    }
}
