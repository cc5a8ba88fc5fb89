//! The findings of several files as one list, without repeats, and filtered.

use std::collections::HashMap;
use std::path::Path;

use provefix_catalog::Class;
use provefix_evidence::{Cwe, Finding, Severity};
use provefix_intake::{Findings, LeftOut, Repository};
use provefix_project::covers;

use crate::{Error, Request};

/// What is empty lets everything through.
#[derive(Default)]
pub struct Filter {
    /// Each stands for its whole class.
    pub cwes: Vec<Cwe>,
    pub severity: Option<Severity>,
    pub paths: Vec<String>,
    pub excluded_paths: Vec<String>,
}

#[derive(Default)]
pub struct Alerts {
    pub findings: Vec<Finding>,
    pub left_out: LeftOut,
    pub filtered: usize,
}

impl Alerts {
    /// Each of `sources` is a file of findings, as `file` is, or a CWE id or an advisory id. With none, the flaw has no name.
    pub fn read(file: Option<&Path>, sources: &[String], directory: &Path, filter: &Filter) -> Result<Self, Error> {
        let (mut all, mut left_out, repository) = (Vec::new(), LeftOut::default(), Repository::open(directory));
        let (files, ids): (Vec<_>, Vec<_>) = sources.iter().partition(|source| Path::new(source).is_file());
        for path in file.into_iter().chain(files.into_iter().map(Path::new)) {
            let read = Findings::load(path, &repository)?;
            all.extend(read.findings);
            left_out += read.left_out;
        }
        all.extend((file.is_none() && sources.is_empty()).then(Finding::default));
        for id in ids {
            all.extend(Request::read_flaw(id, directory)?);
        }
        let count = all.len();
        let merged = merged(all);
        left_out.duplicates += count - merged.len();
        let (findings, filtered): (Vec<_>, Vec<_>) = merged.into_iter().partition(|finding| filter.passes(finding));
        Ok(Self { findings, left_out, filtered: filtered.len() })
    }

    /// The findings, of which `fix` needs at least one.
    pub fn to_fix(&self) -> Result<Vec<Finding>, Error> {
        if self.findings.is_empty() && self.filtered > 0 {
            return Err(Error::AllFiltered(self.filtered));
        }
        Ok(Findings { findings: self.findings.clone(), left_out: self.left_out }.at_least_one()?)
    }
}

/// Scanners give one flaw different ids of its class.
fn kind(cwe: Cwe) -> u32 {
    Class::of(cwe.0).map_or(cwe.0, |class| class.cwes[0])
}

/// Scanners' alerts about one class on one line are one. Any other finding repeats only itself.
fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let (mut distinct, mut positions) = (Vec::<Finding>::new(), HashMap::new());
    let source = |finding: &Finding| finding.tool.iter().chain(&finding.rule).cloned().collect::<Vec<_>>().join(" ");
    for finding in findings {
        let identity = match (finding.cwe, &finding.location) {
            (Some(cwe), Some(place)) if finding.rule.is_some() && finding.advisory.is_none() => {
                format!("{} {place}", kind(cwe))
            }
            _ => format!("{finding:?}"),
        };
        let position = *positions.entry(identity).or_insert(distinct.len());
        let Some(known) = distinct.get_mut(position) else {
            distinct.push(finding);
            continue;
        };
        known.severity = known.severity.max(finding.severity);
        known.embargo |= finding.embargo;
        let other = source(&finding);
        if other != source(known) && !known.also_reported_by.contains(&other) {
            known.also_reported_by.push(other);
        }
    }
    distinct
}

impl Filter {
    /// A finding without a severity is not taken for a mild one.
    fn passes(&self, finding: &Finding) -> bool {
        let is_in = |parts: &[String]| {
            finding.location.as_ref().is_some_and(|place| parts.iter().any(|part| covers(part, &place.path)))
        };
        (self.cwes.is_empty() || self.cwes.iter().any(|cwe| finding.cwe.map(kind) == Some(kind(*cwe))))
            && (finding.severity.is_none() || finding.severity >= self.severity)
            && (self.paths.is_empty() || is_in(&self.paths))
            && !is_in(&self.excluded_paths)
    }
}
