//! Pages of runs that are made up here, with hostile text wherever a stranger could put some.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::slice::from_ref;

use provefix_evidence::{
    Candidate, ChangeSet, Claim, Dossier, Event, FORMAT_VERSION, File, FileChange, Finding, Gate, GateResult, Inputs,
    Isolation, Location, MutantFate, Observation, Origin, ProbeFate, Record, Report, Run, Sha256, Source, Status,
    Verdict, causes, check, digest,
};
use provefix_pages::{report, write_site};
use tempfile::{TempDir, tempdir};

const HOSTILE: &str = "</pre></title>\"'><img src=x onerror=alert(1)>`<b>`\u{202e}";

struct Sample {
    text: String,
    candidates: usize,
    embargo: bool,
    has_page: bool,
}

impl Sample {
    fn of(text: &str) -> Self {
        Self { text: text.to_owned(), candidates: 2, embargo: false, has_page: true }
    }

    /// The first candidate is the verified one, and each puts `text` in every place.
    fn write(&self, parent: &TempDir) -> PathBuf {
        let run = Run::create(parent.path()).unwrap();
        let run = if self.has_page { run.with_page(report) } else { run };
        let (text, location) = (|| self.text.clone(), Location { path: "app.py".into(), line: 2 });
        let file = |text: String| Some(File { bytes: text.into_bytes(), executable: false });
        let tests = run.store(b"").unwrap();
        let judge = |number: usize| {
            let after = file(format!("first\nguard({number})\n{}\n", self.text));
            let fix =
                ChangeSet::from_iter([FileChange { path: "app.py".into(), before: file("first\n".into()), after }]);
            let patch = run.store(&fix.to_patch()).unwrap();
            let log = run.store(format!("{number} {}", self.text).as_bytes()).unwrap();
            run.record(Event::Candidate { proposer: text(), patch }).unwrap();
            run.record(Event::Trial { purpose: text() + ", on the base", log }).unwrap();
            let gates = vec![GateResult {
                name: Gate::Reproducer,
                status: Status::Passed,
                required: true,
                summary: text(),
                claims: vec![Claim::new(text(), [Source::Object(log)]).at(&self.text, 1).showing(text())],
                settle: Some(text()),
                seconds: number as f64,
            }];
            let observations = vec![
                Observation::Probe { technique: text(), input: text(), fate: ProbeFate::Stopped },
                Observation::Mutant { location: location.clone(), change: text(), fate: MutantFate::Survived },
            ];
            let dossier = Dossier { tests, verdict: Verdict::Verified, headline: text(), gates, observations };
            run.record(Event::Judged { dossier: run.store(&dossier.to_json().unwrap()).unwrap() }).unwrap();
            run.record(Event::PooledTest { patch, test: text(), passed: true }).unwrap();
            (fix, patch, dossier.gates)
        };
        let (fix, patch, gates) = Vec::from_iter((0..self.candidates).map(judge)).remove(0);
        let finding =
            Finding { advisory: Some(text()), summary: Some(text()), embargo: self.embargo, ..Finding::default() };
        let (base_tree, configuration) = (Sha256::of("base"), Sha256::of("{}"));
        let inputs = Inputs { base_tree, oracle_tree: None, patch, tests, toolchain: vec![text()], configuration };
        let report = Report {
            format_version: FORMAT_VERSION,
            provefix_version: text(),
            verdict: Verdict::Verified,
            reason: None,
            headline: text(),
            trials: run.trials(),
            digest: digest(&inputs, &finding, &gates),
            gates,
            finding,
            inputs,
            isolation: Isolation { executor: text(), checks: vec![(text(), true)] },
            seed: 7,
            attempts: Vec::new(),
            usage: None,
            notes: vec![text()],
            not_checked: vec![text()],
            seconds: 1.0,
        };
        let record = Record {
            report: &report,
            candidate: Some(&Candidate { proposer: text(), fix, tests: ChangeSet::default(), notes: Vec::new() }),
            configuration: b"{}",
            origin: &Origin { directory: "/private/place/project".into(), base_commit: None, oracle: None },
            context: &[],
            evidence_input: None,
        };
        run.finish(&record).unwrap();
        run.path().to_owned()
    }
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn hostile_text_stays_text_and_no_path_of_the_machine_is_shown() {
    let parent = tempdir().unwrap();
    let (run, site) = (Sample::of(HOSTILE).write(&parent), parent.path().join("site"));
    write_site(from_ref(&run), &[], &site).unwrap();
    for page in [read(&run, "report.html"), read(&site, "index.html"), read(&site, "run-1.html")] {
        assert!(page.contains("&lt;img src=x onerror=alert(1)&gt;") && page.contains("default-src 'none'"));
        for forbidden in ["<img", "<b>", "\u{202e}", "/private/place", "connect-src"] {
            assert!(!page.contains(forbidden), "{forbidden:?} is in the page");
        }
    }
}

#[test]
fn a_mutant_is_marked_on_its_line_and_only_the_proposed_candidate_reads_verified() {
    let parent = tempdir().unwrap();
    let page = read(&Sample::of("text").write(&parent), "report.html");
    let between = |start: &str, end: &str| page.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let marked = between("<summary class=\"line added\">", "</details>");
    assert!(marked.contains("guard") && marked.contains("0/1") && marked.contains("survived"), "{marked}");
    assert!(between("id=\"candidate-1\"", "</h2>").contains(">verified<"));
    assert!(between("id=\"candidate-2\"", "</h2>").contains(">not proposed<"));
}

#[test]
fn a_page_stops_growing() {
    let parent = tempdir().unwrap();
    let sample = Sample { candidates: 150, ..Sample::of(&"a line of a long text\n".repeat(1000)) };
    let page = read(&sample.write(&parent), "report.html");
    assert!(page.len() < 1_000_000, "{} bytes", page.len());
    assert!(page.contains("Left out here: 50 candidates"));
}

#[test]
fn a_run_checks_with_or_without_its_page_but_not_with_another_verdict_on_it() {
    let parent = tempdir().unwrap();
    let [old, new] = [false, true].map(|has_page| Sample { has_page, ..Sample::of("text") }.write(&parent));
    assert!(!old.join("report.html").exists() && report(&old).unwrap().contains("<title>verified: "));
    assert!([&old, &new].iter().all(|run| check(run).unwrap().problems.is_empty()));

    let page = read(&new, "report.html");
    let forged = page.replace("<title>verified", "<title>rejected");
    let sums = read(&new, "SHA256SUMS").replace(&Sha256::of(page).to_string(), &Sha256::of(&forged).to_string());
    fs::write(new.join("report.html"), forged).and_then(|()| fs::write(new.join("SHA256SUMS"), sums)).unwrap();
    assert!(check(&new).unwrap().problems[0].starts_with("report.html does not agree"));
}

#[test]
fn a_site_counts_its_results_and_takes_no_altered_or_embargoed_run() {
    let (parent, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
    let (results, site) = (elsewhere.path().join("corpus.json"), elsewhere.path().join("site"));
    let cases = r#"{"fixed": 99, "results": [{"case": "a", "verdict": "verified", "right": true},
        {"case": "b", "verdict": "rejected", "right": false}, {"case": "c", "verdict": null, "right": false}]}"#;
    fs::write(&results, format!("\u{feff}{}", cases.replace('\n', "\r\n"))).unwrap();
    let build = || write_site(&[parent.path().to_owned()], from_ref(&results), &site);
    let refusal = || causes(&build().unwrap_err()).join(": ");

    let [first, _] = [(); 2].map(|()| Sample::of("text").write(&parent));
    let secret = Sample { embargo: true, ..Sample::of("text") }.write(&parent);
    assert!(refusal().contains("under embargo"));
    fs::remove_dir_all(secret).unwrap();
    fs::write(first.join("added"), "").unwrap();
    assert!(refusal().contains("not intact") && !site.exists());
    fs::remove_file(first.join("added")).unwrap();

    assert_eq!(build().unwrap(), 2);
    assert!(read(&site, "index.html").contains("1 of 1 right one verified, 0 of 2 wrong ones verified"));
    assert!(refusal().contains("is not empty"));
}
