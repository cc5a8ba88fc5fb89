//! A small run, ready to be finished.

use std::fs;
use std::path::PathBuf;

use provefix_evidence::{
    Attempt, Candidate, Claim, Cwe, Event, Excerpt, FORMAT_VERSION, Finding, Gate, GateResult, Inputs, Isolation,
    Location, Origin, Record, Report, Result, Run, Sha256, Source, Status, Verdict, digest,
};

use crate::trees::{Tree, between, tree};

pub const CONFIGURATION: &[u8] = b"{\"jobs\":2}\n";

pub struct Fixture {
    pub run: Run,
    pub report: Report,
    pub candidate: Option<Candidate>,
    pub origin: Origin,
    _parent: tempfile::TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        let parent = tempfile::tempdir().unwrap();
        let run = Run::create(parent.path()).unwrap();
        let fix = between(&tree(&[("app.py", "run(name)\n")]), &tree(&[("app.py", "run(quote(name))\n")]));
        let tests =
            between(&Tree::new(), &tree(&[("tests/test_app.py", "assert safe\n"), ("tests/odd\\\nname", "data")]));
        let (log, earlier) = (run.store(b"1 passed\n").unwrap(), run.store(b"an earlier patch").unwrap());
        let inputs = Inputs {
            base_tree: Sha256::of("base"),
            oracle_tree: None,
            patch: Sha256::of(fix.to_patch()),
            tests: Sha256::of(tests.to_patch()),
            toolchain: vec!["python 3.13".into()],
            configuration: Sha256::of(CONFIGURATION),
        };
        run.record(Event::Candidate { proposer: "backport".into(), patch: inputs.patch }).unwrap();
        run.record(Event::Trial { purpose: "the suite".into(), log }).unwrap();
        let gate = |name, source| GateResult {
            name,
            status: Status::Passed,
            required: true,
            summary: "it holds".into(),
            claims: vec![Claim::new("`test_app` passes", [source]).at("app.py", 1).showing("1 passed")],
            settle: None,
            seconds: 0.25,
        };
        let report = Report {
            usage: None,
            format_version: FORMAT_VERSION,
            provefix_version: "0.1.0".into(),
            verdict: Verdict::Verified,
            reason: None,
            headline: "The patch stops the injection.".into(),
            gates: vec![gate(Gate::Policy, Source::Patch(inputs.patch)), gate(Gate::Reproducer, Source::Object(log))],
            trials: run.trials(),
            digest: Sha256::of(""),
            finding: Finding {
                cwe: Some(Cwe(78)),
                location: Some(Location { path: "app.py".into(), line: 1 }),
                ..Finding::default()
            },
            inputs,
            isolation: Isolation { executor: "native".into(), checks: vec![("no network".into(), true)] },
            seed: 7,
            attempts: vec![Attempt {
                proposer: "rules".into(),
                patch: earlier,
                verdict: Verdict::Rejected,
                headline: "It breaks a test.".into(),
            }],
            notes: vec!["One old failure was excused.".into()],
            not_checked: vec!["Other platforms.".into()],
            seconds: 1.5,
        };
        let candidate = Some(Candidate { proposer: "backport".into(), fix, tests, notes: Vec::new() });
        let origin = Origin { directory: "project".into(), base_commit: None, oracle: Some("1.1".into()) };
        let mut fixture = Self { run, report, candidate, origin, _parent: parent };
        fixture.judge();
        fixture
    }

    pub fn finished() -> Self {
        let fixture = Self::new();
        fixture.finish().unwrap();
        fixture
    }

    /// Brings the verdict and the digest in line with the rest of the report.
    pub fn judge(&mut self) {
        let report = &mut self.report;
        report.verdict = Verdict::of(&report.gates, report.reason);
        report.digest = digest(&report.inputs, &report.finding, &report.gates);
    }

    pub fn finish(&self) -> Result<()> {
        self.run.finish(&Record {
            report: &self.report,
            candidate: self.candidate.as_ref(),
            configuration: CONFIGURATION,
            origin: &self.origin,
            context: &[Excerpt { path: "app.py".into(), function: None, first_line: 1, text: "run(name)\n".into() }],
            evidence_input: None,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.run.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }
}
