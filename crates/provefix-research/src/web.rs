//! Pages of advisory sites, through Tavily. A query holds an advisory's id or a class's number, and nothing else.

use std::sync::LazyLock;

use provefix_evidence::{Cited, Cwe, Finding, Page, Research};
use provefix_http::Service;
use provefix_intake::requirements;
use regex::Regex;
use serde_json::{Value, json};
use url::Url;

use crate::Error;
use crate::researcher::Caller;

const ADVISORY_SITES: [&str; 5] = ["github.com", "nvd.nist.gov", "osv.dev", "cve.org", "security.snyk.io"];
const CLASS_SITES: [&str; 2] = ["cwe.mitre.org", "owasp.org"];
const MOST_PAGES: usize = 5;
const LONGEST_PAGE: usize = 50_000;
const MOST_REQUIREMENTS: usize = 10;

static ADVISORY_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(CVE-\d{4}-\d+|GHSA(-\w{4}){3}|SNYK-[A-Z]+-)"));
static CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bCWE-\d+\b"));
static SEVERITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:severity|base score)\W{1,6}(?:[\d.]+\s+)?(low|medium|moderate|high|critical)\b")
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub fn search(tavily: &Service, caller: &mut Caller, finding: &Finding) -> Result<Vec<Page>, Error> {
    let (query, sites) = match (&finding.advisory, finding.cwe) {
        (Some(id), _) => (format!("{id} security advisory"), &ADVISORY_SITES[..]),
        (None, Some(cwe)) => (format!("{cwe} weakness prevention"), &CLASS_SITES[..]),
        (None, None) => return Ok(Vec::new()),
    };
    let mut results = |path: &str, body: Value| {
        let answer = caller.send(tavily.post(path).json(&body))?.and_then(|answer| answer.json::<Value>().ok());
        Ok::<_, Error>(answer.and_then(|answer| answer["results"].as_array().cloned()).unwrap_or_default())
    };
    let text = |result: &Value, key: &str| result[key].as_str().unwrap_or_default().to_owned();
    let mut found = results("/search", json!({ "query": query, "include_domains": sites, "max_results": MOST_PAGES }))?;
    found.retain(|result| {
        is_on(sites, &text(result, "url")) && !is_about_another(finding, &[text(result, "url"), text(result, "title")])
    });
    found.truncate(MOST_PAGES);
    let addresses: Vec<String> = found.iter().map(|result| text(result, "url")).collect();
    let whole = if found.is_empty() { Vec::new() } else { results("/extract", json!({ "urls": addresses }))? };
    let page = |result: &Value| {
        let extracted = whole.iter().find(|own| own["url"] == result["url"]).map(|own| text(own, "raw_content"));
        let content = extracted.filter(|own| !own.is_empty()).unwrap_or_else(|| text(result, "content"));
        Page { source: text(result, "url"), text: content.chars().take(LONGEST_PAGE).collect() }
    };
    let names_it = |page: &Page| {
        let mut names = finding.advisory.iter().chain(&finding.aliases);
        finding.advisory.is_none() || names.any(|name| page.text.contains(name) || page.source.contains(name))
    };
    Ok(found.iter().map(page).filter(names_it).collect())
}

/// Anyone can write in a repository on GitHub, so only its advisories count.
fn is_on(sites: &[&str], address: &str) -> bool {
    let Ok(url) = Url::parse(address) else { return false };
    let host = url.host_str().unwrap_or_default();
    let parts: Vec<&str> = url.path().split('/').skip(1).collect();
    let is_advisory = matches!(parts[..], ["advisories", _] | [_, _, "security", "advisories", _]);
    let is_listed = sites.iter().any(|site| host == *site || host.ends_with(&format!(".{site}")));
    url.scheme() == "https" && is_listed && (is_advisory || !host.ends_with("github.com"))
}

/// For a class, that is each page about one library's own flaw.
fn is_about_another(finding: &Finding, headings: &[String]) -> bool {
    let heading = headings.join(" ").to_uppercase();
    let mut names = finding.advisory.iter().chain(&finding.aliases);
    let is_known_by_others = finding.advisory.is_some() && !heading.contains("CVE-");
    ADVISORY_ID.is_match(&heading) && !is_known_by_others && !names.any(|name| heading.contains(&name.to_uppercase()))
}

/// Fills what the databases left empty in the brief. The finding itself, which the gates read, takes nothing from a page.
pub fn add(research: &mut Research, known: Option<Cwe>, page: Page) {
    let class = CLASS.find_iter(&page.text).find_map(|found| {
        let cwe = found.as_str().parse().ok().filter(|cwe| known.is_none_or(|known| known == *cwe))?;
        page.cite(cwe, found.as_str())
    });
    let severity = SEVERITY.captures(&page.text).and_then(|found| page.cite(found[1].parse().ok()?, &found[0]));
    research.class = research.class.take().or(class);
    research.severity = research.severity.take().or(severity);
    let is_new = |new: &Cited<String>| research.requirements.iter().all(|old| old.value != new.value);
    let new: Vec<_> = requirements(&page, &page.text).into_iter().filter(is_new).take(3).collect();
    research.requirements.extend(new);
    research.requirements.truncate(MOST_REQUIREMENTS);
    research.pages.push(page);
}
