use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use provefix_evidence::{Finding, Page};
use provefix_http::{Call, Client, Mode, Response};
use provefix_intake::Records;

use crate::cache::Kept;
use crate::databases::Lookup;
use crate::{Error, Sources, dump, web};

/// Serves all findings of one command.
pub struct Researcher {
    sources: Sources,
    cache: PathBuf,
    caller: Caller,
    /// By the advisory or class, which many findings of a scan share.
    pages: BTreeMap<String, Vec<Page>>,
}

pub struct Researched {
    pub finding: Finding,
    /// Whether it has an advisory's id, and no record of that was found.
    pub is_unknown: bool,
    /// What could not be asked, and why.
    pub notes: Vec<String>,
}

/// Goes on without a service that fails, and asks it no more.
pub struct Caller {
    client: Client,
    /// Why each service was given up.
    failures: BTreeMap<String, String>,
}

impl Caller {
    /// A success or a 404.
    pub fn send(&mut self, call: Call) -> Result<Option<Response>, Error> {
        if self.failures.contains_key(call.service_name()) {
            return Ok(None);
        }
        let call = call.timeout(Duration::from_secs(30));
        match self
            .client
            .send(&call)
            .and_then(|answer| if answer.status == 404 { Ok(answer) } else { answer.success() })
        {
            Err(error) if error.is_of_recording() => Err(error.into()),
            outcome => Ok(outcome.inspect_err(|error| self.give_up(&call, error.to_string())).ok()),
        }
    }

    pub fn give_up(&mut self, call: &Call, reason: String) {
        self.failures.insert(call.service_name().to_owned(), reason);
    }
}

impl Researcher {
    pub fn new(sources: Sources, client: Client, cache: PathBuf) -> Self {
        Self { sources, cache, caller: Caller { client, failures: BTreeMap::new() }, pages: BTreeMap::new() }
    }

    /// What the finding says already stands. Nothing about one under embargo leaves this machine.
    pub fn research(&mut self, mut finding: Finding) -> Result<Researched, Error> {
        let barrier = match self.caller.client.mode() {
            _ if finding.embargo => Some("the finding is under embargo"),
            Mode::Offline => Some("provefix is offline"),
            _ => None,
        };
        let (mut notes, mut is_unknown) = (Vec::new(), false);
        if let Some(id) =
            finding.advisory.as_deref().filter(|_| finding.research.is_none() && finding.affected.is_empty())
        {
            let id = canonical(id);
            match self.records(&id, barrier.is_none(), &mut notes)?.finding()? {
                Some(found) => finding = completed(finding, found),
                None => {
                    is_unknown = true;
                    notes.extend(barrier.map(|reason| format!("No service was asked about {id}, since {reason}.")));
                }
            }
        }
        if let Some(tavily) = self.sources.tavily.as_ref().filter(|_| barrier.is_none()) {
            let topic = finding.advisory.clone().or(finding.cwe.map(String::from)).unwrap_or_default();
            if !self.pages.contains_key(&topic) {
                self.pages.insert(topic.clone(), web::search(tavily, &mut self.caller, &finding)?);
            }
            for page in &self.pages[&topic] {
                web::add(finding.research.get_or_insert_default(), finding.cwe, page.clone());
            }
        }
        notes.extend(self.caller.failures.iter().map(|(service, why)| format!("Went on without {service}: {why}.")));
        Ok(Researched { finding, is_unknown, notes })
    }

    fn records(&mut self, id: &str, may_ask: bool, notes: &mut Vec<String>) -> Result<Records, Error> {
        let mut records = Records::about(id);
        dump::search(&self.sources.dumps, &mut records)?;
        if !records.is_empty() {
            return Ok(records);
        }
        // A recording has to hold every answer, and a replay to use no other.
        let is_cached = matches!(self.caller.client.mode(), Mode::Live | Mode::Offline);
        let kept = is_cached.then(|| Kept::new(&self.cache, &self.sources, id));
        let is_fresh = kept.as_ref().is_some_and(Kept::is_fresh);
        if may_ask && !is_fresh {
            let (sources, caller) = (&self.sources, &mut self.caller);
            let documents = Lookup { sources, caller, records: &mut records, documents: Vec::new() }.run()?;
            if let Some(kept) = kept.as_ref().filter(|_| !records.is_empty() && self.caller.failures.is_empty()) {
                kept.keep(&documents);
            }
        }
        if records.is_empty() {
            for document in kept.iter().flat_map(Kept::documents) {
                records.add(document.as_bytes())?;
            }
            if !records.is_empty() && !is_fresh {
                notes.push(format!("The records of {id} come from the cache, and are more than a day old."));
            }
        }
        Ok(records)
    }
}

/// Databases mind the case of an id, and users do not.
fn canonical(id: &str) -> String {
    match id.split_once('-') {
        Some((database, rest)) if database.eq_ignore_ascii_case("GHSA") => format!("GHSA-{}", rest.to_lowercase()),
        Some((database, rest)) => format!("{}-{rest}", database.to_uppercase()),
        None => id.to_owned(),
    }
}

fn completed(given: Finding, found: Finding) -> Finding {
    let Finding { advisory, aliases, affected, fix_commits, research, cwe, severity, summary, .. } = found;
    let (cwe, severity, summary) = (given.cwe.or(cwe), given.severity.or(severity), given.summary.or(summary));
    Finding { advisory, aliases, affected, fix_commits, research, cwe, severity, summary, ..given }
}
