//! OSV, and then GitHub and NVD for what it lacks.

use std::time::Duration;

use provefix_http::{Call, Response, Retry};
use provefix_intake::Records;
use serde_json::Value;

use crate::researcher::Caller;
use crate::{Error, Sources};

const MOST_NAMES: usize = 8;

pub struct Lookup<'a> {
    pub sources: &'a Sources,
    pub caller: &'a mut Caller,
    pub records: &'a mut Records,
    /// The answers that held a record of the flaw.
    pub documents: Vec<String>,
}

impl Lookup<'_> {
    pub fn run(mut self) -> Result<Vec<String>, Error> {
        self.ask_osv()?;
        if self.lacks_something()? {
            self.ask_github()?;
        }
        if let (true, Some(id)) = (self.lacks_something()?, self.name_in("CVE-")) {
            // NVD throttles with 403, and allows five calls in 30 seconds without a key.
            let retry = Retry {
                attempts: 2,
                first_pause: Duration::from_secs(8),
                statuses: &[403, 429, 503],
                ..Retry::default()
            };
            self.fetch(self.sources.nvd.get("/cves/2.0").query("cveId", &id).retry(retry))?;
        }
        Ok(self.documents)
    }

    /// A lookup follows no alias by itself: they are in each record, or in the message of a 404.
    fn ask_osv(&mut self) -> Result<(), Error> {
        let (mut asked, mut hinted) = (Vec::new(), Vec::new());
        while asked.len() < MOST_NAMES {
            let next = self.records.names().iter().chain(&hinted).find(|name| !asked.contains(*name)).cloned();
            let Some(name) = next else { break };
            let answer = self.fetch(self.sources.osv.get("/vulns").segment(&name))?;
            let refusal = answer.filter(|answer| answer.status == 404).and_then(|answer| answer.json::<Value>().ok());
            let message = refusal.as_ref().and_then(|body| body["message"].as_str()).unwrap_or_default();
            hinted.extend(message.split("aliases were:").skip(1).flat_map(str::split_whitespace).map(String::from));
            asked.push(name);
        }
        Ok(())
    }

    fn ask_github(&mut self) -> Result<(), Error> {
        let all = self.sources.github.get("/advisories");
        if let Some(id) = self.name_in("GHSA-") {
            self.fetch(all.segment(&id))?;
        } else if let Some(id) = self.name_in("CVE-") {
            let known = self.documents.len();
            for kind in ["reviewed", "unreviewed"] {
                if self.documents.len() == known {
                    self.fetch(all.clone().query("cve_id", &id).query("type", kind))?;
                }
            }
        }
        Ok(())
    }

    fn lacks_something(&self) -> Result<bool, Error> {
        let finding = self.records.finding()?;
        Ok(finding.is_none_or(|own| own.cwe.is_none() || own.severity.is_none() || own.affected.is_empty()))
    }

    fn name_in(&self, database: &str) -> Option<String> {
        self.records.names().iter().find(|name| name.starts_with(database)).cloned()
    }

    fn fetch(&mut self, call: Call) -> Result<Option<Response>, Error> {
        let answer = self.caller.send(call.clone())?;
        if let Some(answer) = answer.as_ref().filter(|answer| answer.status != 404) {
            match self.records.add(&answer.body) {
                Ok(found) => self.documents.extend(found.then(|| answer.text().into_owned())),
                Err(error) => self.caller.give_up(&call, format!("an answer was left out, since {error}")),
            }
        }
        Ok(answer)
    }
}
