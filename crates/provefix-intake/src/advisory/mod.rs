//! Advisories: OSV as JSON or YAML, NVD's JSON 2.0, and GitHub's own.

mod brief;
mod github;
mod nvd;
mod osv;
mod records;

use std::sync::LazyLock;

use provefix_evidence::{Cwe, Finding, Page};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

pub use self::brief::requirements;
pub use self::records::Records;
use crate::{Error, pattern};

const LONGEST_SUMMARY: usize = 200;

static YAML_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^["']?id["']?:\s"#));
static YAML_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^["']?(affected|modified|schema_version)["']?:"#));
static COMMIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(/commits?/|[?;&](id|h)=)[[:xdigit:]]{7,64}\b"));

/// A finding, and whether its database has taken it back.
#[derive(Clone)]
struct Entry {
    finding: Finding,
    description: String,
    withdrawn: bool,
}

impl Entry {
    fn citing(mut self, database: &str, text: String) -> Self {
        let source = format!("{database} record {}", self.finding.advisory.as_deref().unwrap_or_default());
        self.finding.research = Some(Box::new(brief::of(Page { source, text }, &self.finding, &self.description)));
        self
    }
}

/// One finding for each flaw, or `None` when the file is no advisory. Records that are aliases become one finding.
pub fn read(text: &str) -> Option<Result<Vec<Finding>, Error>> {
    Some(entries(text)?.and_then(merge))
}

fn entries(text: &str) -> Option<Result<Vec<Entry>, Error>> {
    let entries = match serde_json::from_str::<Value>(text) {
        Ok(document) => records(&document)?.into_iter().map(read_record).collect(),
        Err(_) if YAML_ID.is_match(text) && YAML_KEY.is_match(text) => {
            let record = serde_saphyr::from_str::<osv::Record>(text).map_err(|error| error.to_string());
            record.map(|record| vec![record.into_entry().citing("OSV", text.trim_end().replace("\r\n", "\n"))])
        }
        Err(_) => return None,
    };
    Some(entries.map_err(Error::NotAnAdvisory))
}

/// A record, a list of them, or the reply of OSV's or NVD's service.
fn records(document: &Value) -> Option<Vec<&Value>> {
    let list = [document, &document["vulns"], &document["vulnerabilities"]].into_iter().find_map(Value::as_array);
    let list = list.filter(|_| document.get("ghsa_id").is_none());
    let records = list.map_or_else(|| vec![document], |list| list.iter().collect());
    let records: Vec<&Value> = records.into_iter().map(|record| record.get("cve").unwrap_or(record)).collect();
    let is_record = |record: &&Value| {
        let has = |key: &&str| record.get(key).is_some();
        has(&"ghsa_id") || (has(&"id") && ["affected", "modified", "schema_version", "descriptions"].iter().any(has))
    };
    (document["format"] == "NVD_CVE" || records.iter().any(is_record)).then_some(records)
}

fn read_record(record: &Value) -> Result<Entry, String> {
    let (database, entry) = match (record.get("descriptions"), record.get("ghsa_id")) {
        (Some(_), _) => ("NVD", nvd::Record::deserialize(record).map(nvd::Record::into_entry)),
        (_, Some(_)) => ("GitHub", github::Record::deserialize(record).map(github::Record::into_entry)),
        _ => ("OSV", osv::Record::deserialize(record).map(osv::Record::into_entry)),
    };
    let entry = entry.map(|entry| entry.citing(database, brief::as_lines(record)));
    entry.map_err(|error| format!("{error}, in {}", record["id"].as_str().unwrap_or("a record")))
}

fn merge(entries: Vec<Entry>) -> Result<Vec<Finding>, Error> {
    let (withdrawn, standing): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.withdrawn);
    if let Some(entry) = withdrawn.into_iter().next().filter(|_| standing.is_empty()) {
        return Err(Error::Withdrawn(entry.finding.advisory.unwrap_or_default()));
    }
    let mut findings: Vec<Finding> = Vec::new();
    for Entry { finding, .. } in standing {
        let own = names(&finding);
        let same: Vec<Finding> = findings
            .extract_if(.., |other| other.advisory.iter().chain(&other.aliases).any(|name| own.contains(name)))
            .collect();
        findings.extend(same.into_iter().chain([finding]).reduce(|mut first, later| {
            let further = names(&later).into_iter().filter(|name| Some(name) != first.advisory.as_ref());
            add_new(&mut first.aliases, further);
            add_new(&mut first.affected, later.affected);
            add_new(&mut first.fix_commits, later.fix_commits);
            let (cwe, severity) = (first.cwe.or(later.cwe), first.severity.or(later.severity));
            let research =
                first.research.zip(later.research).map(|(first, later)| brief::merged(*first, *later).into());
            Finding { cwe, severity, summary: first.summary.or(later.summary), research, ..first }
        }));
    }
    Ok(findings)
}

fn names(finding: &Finding) -> Vec<String> {
    finding.advisory.iter().chain(&finding.aliases).cloned().collect()
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// Databases label most fix commits as mere web pages, so the address decides.
fn commits(addresses: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut commits = Vec::new();
    add_new(&mut commits, addresses.into_iter().filter(|address| COMMIT.is_match(address)));
    commits
}

fn first_cwe<'a>(ids: impl IntoIterator<Item = &'a str>) -> Option<Cwe> {
    ids.into_iter().find_map(|id| id.parse().ok())
}

/// The start of a description, on one line.
fn summary(text: &str) -> Option<String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(LONGEST_SUMMARY) {
        Some((end, _)) => Some(format!("{}…", &text[..end])),
        None => (!text.is_empty()).then_some(text),
    }
}
