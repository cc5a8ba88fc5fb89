//! Against scripted doubles of the services. Every record here is made up.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use provefix_evidence::{Cwe, Finding, Severity, Sha256};
use provefix_http::double::{Double, Reply, Seen};
use provefix_http::{Client, Mode, Secret, Service};
use provefix_research::{Error, Researched, Researcher, Sources};
use serde_json::{Value, json};
use tempfile::tempdir;

const CVE: &str = "CVE-2099-1";
const GHSA: &str = "GHSA-2222-3333-4444";
const KEY: &str = "tvly-0123456789";

fn bare_record() -> Value {
    let ranges = json!([{ "type": "ECOSYSTEM", "events": [{ "introduced": "1.0" }, { "fixed": "1.4" }] }]);
    let affected = json!([{ "package": { "ecosystem": "PyPI", "name": "shelf" }, "ranges": ranges }]);
    let details =
        "### Impact\n\nShelf reads files. A \"crafted\" name allows\nreading any file.\n```\nallows code\n```";
    json!({ "id": "PYSEC-2099-1", "aliases": [CVE, GHSA], "details": details, "affected": affected })
}

fn reviewed_record() -> Value {
    let specific = json!({ "cwe_ids": ["CWE-22"], "severity": "MODERATE" });
    json!({ "id": GHSA, "modified": "", "aliases": [CVE], "summary": "Traversal", "database_specific": specific })
}

fn osv(seen: &Seen) -> Reply {
    match seen.path.strip_prefix("/osv/vulns/") {
        Some(CVE) => Reply::json(404, &json!({ "code": 5, "message": "Not found, but aliases were: PYSEC-2099-1" })),
        Some("PYSEC-2099-1") => Reply::json(200, &bare_record()),
        Some(GHSA) => Reply::json(200, &reviewed_record()),
        _ => Reply::new(404, ""),
    }
}

fn sources(double: &Double) -> Sources {
    let service = |name: &str| Service::new(name, &format!("{}/{name}", double.url())).unwrap();
    let tavily = Some(service("tavily").bearer(Some(Secret::new(KEY))));
    Sources { dumps: Vec::new(), osv: service("osv"), github: service("github"), nvd: service("nvd"), tavily }
}

fn asked() -> Finding {
    Finding { advisory: Some(CVE.to_lowercase()), ..Finding::default() }
}

fn research(sources: Sources, mode: Mode, cache: &Path, finding: Finding) -> Result<Researched, Error> {
    Researcher::new(sources, Client::new(mode), cache.to_owned()).research(finding)
}

fn live(double: &Double, finding: Finding) -> Researched {
    research(sources(double), Mode::Live, tempdir().unwrap().path(), finding).unwrap()
}

#[test]
fn aliases_are_followed_and_each_field_quotes_its_record() {
    let double = Double::start(osv);
    let finding = live(&double, asked()).finding;
    assert_eq!((finding.advisory.as_deref(), finding.cwe), (Some(CVE), Some(Cwe(22))));
    let brief = finding.research.unwrap();
    let quotations: Vec<String> = brief.fields().into_iter().map(|(_, cited)| cited.quotation).collect();
    let expected =
        ["cwe_ids: CWE-22", "severity: MODERATE", "fixed: 1.4", "A \"crafted\" name allows reading any file."];
    assert_eq!(quotations, expected);
    for (_, cited) in brief.fields() {
        let page = brief.pages.iter().find(|page| Sha256::of(&page.text) == cited.page).unwrap();
        assert!(page.cite((), &cited.quotation).is_some() && page.cite((), "not in it").is_none());
    }
    assert!(double.seen().iter().all(|seen| !seen.path.starts_with("/github") && !seen.path.starts_with("/nvd")));
}

#[test]
fn github_and_nvd_stand_in_for_a_failing_osv() {
    let double = Double::start(|seen| match seen.path.as_str() {
        "/github/advisories?cve_id=CVE-2099-1&type=reviewed" => Reply::json(200, &json!([])),
        "/github/advisories?cve_id=CVE-2099-1&type=unreviewed" => {
            let package = json!({ "ecosystem": "pip", "name": "shelf" });
            let range = json!([{ "package": package, "vulnerable_version_range": ">= 1.0, <= 1.3", "first_patched_version": "1.4" }]);
            Reply::json(
                200,
                &json!([{ "ghsa_id": GHSA, "cve_id": CVE, "severity": "high", "cwes": null, "vulnerabilities": range }]),
            )
        }
        "/nvd/cves/2.0?cveId=CVE-2099-1" => {
            let weaknesses = json!([{ "description": [{ "lang": "en", "value": "CWE-23" }] }]);
            Reply::json(
                200,
                &json!({ "vulnerabilities": [{ "cve": { "id": CVE, "descriptions": [], "weaknesses": weaknesses } }] }),
            )
        }
        _ => Reply::new(400, "out of order"),
    });
    let Researched { finding, notes, .. } = live(&double, asked());
    assert_eq!((finding.cwe, finding.severity), (Some(Cwe(23)), Some(Severity::High)));
    assert_eq!(finding.affected[0].to_string(), "shelf >=1.0 <1.4");
    assert_eq!(finding.affected[0].ecosystem.as_deref(), Some("PyPI"));
    assert!(notes.concat().contains("Went on without osv"), "{notes:?}");
}

#[test]
fn the_cache_serves_offline_and_an_embargo_asks_nobody() {
    let (double, cache) = (Double::start(osv), tempdir().unwrap());
    let secret = Finding { embargo: true, cwe: Some(Cwe(22)), ..asked() };
    assert!(research(sources(&double), Mode::Live, cache.path(), secret).unwrap().is_unknown);
    assert!(double.seen().is_empty());
    let first = research(sources(&double), Mode::Live, cache.path(), asked()).unwrap();
    let calls = double.seen().len();
    assert_eq!(research(sources(&double), Mode::Offline, cache.path(), asked()).unwrap().finding, first.finding);
    assert_eq!(double.seen().len(), calls);
}

#[test]
fn a_replay_gives_the_recorded_finding_and_a_miss_is_an_error() {
    let (double, other, folder) = (Double::start(osv), Double::scripted([]), tempdir().unwrap());
    let (recording, cache) = (folder.path().join("recording"), folder.path());
    research(sources(&double), Mode::Live, cache, asked()).unwrap();
    let recorded = research(sources(&double), Mode::Record(recording.clone()), cache, asked()).unwrap();
    let replay = |finding| research(sources(&other), Mode::Replay(recording.clone()), cache, finding);
    assert_eq!(replay(asked()).unwrap().finding, recorded.finding);
    let missed = replay(Finding { advisory: Some("CVE-2099-2".to_owned()), ..Finding::default() });
    assert!(missed.is_err_and(|error| error.to_string().contains("the recording has no answer")));
    assert!(other.seen().is_empty());
}

#[test]
fn a_folder_a_zip_file_and_files_as_editors_save_them_read_like_the_service() {
    let (double, folder) = (Double::start(osv), tempdir().unwrap());
    let expected = live(&double, asked()).finding;
    let [bare, reviewed] = [bare_record(), reviewed_record()].map(|record| format!("{record:#}"));
    let mut archive = zip::ZipWriter::new(fs::File::create(folder.path().join("all.zip")).unwrap());
    for (name, text) in [("a.json", bare.as_str()), ("b.json", &reviewed), ("other.json", "{ broken")] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    let saved = folder.path().join("saved");
    fs::create_dir(&saved).unwrap();
    fs::write(saved.join("a.json"), format!("\u{feff}{}", bare.replace('\n', "\r\n"))).unwrap();
    let wide: Vec<u8> = format!("\u{feff}{reviewed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(saved.join("b.json"), wide).unwrap();
    let offline = |dump: PathBuf| {
        research(Sources { dumps: vec![dump], ..sources(&double) }, Mode::Offline, folder.path(), asked())
    };
    assert_eq!(offline(folder.path().join("all.zip")).unwrap().finding, expected);
    assert_eq!(offline(saved.clone()).unwrap().finding, expected);
    assert!(matches!(offline(folder.path().join("missing")), Err(Error::Dump { .. })));
    for (text, dump) in [(format!("{bare},"), saved.clone()), (String::new(), saved.join("c.json"))] {
        fs::write(saved.join("c.json"), text).unwrap();
        assert!(matches!(offline(dump), Err(Error::Dump { path, .. }) if path.ends_with("c.json")));
    }
    fs::write(saved.join("c.json"), json!({ "id": CVE, "modified": "", "withdrawn": "2099" }).to_string()).unwrap();
    assert!(offline(saved).is_err_and(|error| error.to_string().contains("withdrawn")));
}

#[test]
fn for_a_class_pages_about_other_libraries_and_from_other_hosts_are_dropped() {
    const KEPT: &str = "https://cwe.mitre.org/data/definitions/22.html";
    let double = Double::start(|seen| {
        let result =
            |url: &str, title: &str| json!({ "url": url, "title": title, "content": "CWE-22. Severity: High" });
        let results = match seen.path.as_str() {
            "/tavily/search" => json!([
                result("https://owasp.org/news", "CVE-2099-7 in another library"),
                result("https://cwe.mitre.org.example.org/22", "CWE-22"),
                result(KEPT, "CWE-22"),
            ]),
            _ => json!([{ "url": KEPT, "raw_content": "CWE-22. A resolved path must stay inside its folder." }]),
        };
        Reply::json(200, &json!({ "results": results, "answer": "A model's words must not count." }))
    });
    let given = Finding { cwe: Some(Cwe(22)), summary: Some("private words".to_owned()), ..Finding::default() };
    let finding = live(&double, given.clone()).finding;
    let requirement = format!("- Requirement: A resolved path must stay inside its folder. ({KEPT})");
    assert_eq!(finding.research.as_ref().unwrap().to_string(), format!("- Class: CWE-22 ({KEPT})\n{requirement}\n"));
    assert_eq!(Finding { research: None, ..finding }, given);
    assert_eq!(double.seen()[1].json()["urls"], json!([KEPT]));
    assert!(!double.seen()[0].text().contains("private"));
}
