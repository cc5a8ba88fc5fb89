use std::process::Command;
use std::sync::mpsc;

use provefix_evidence::{
    Error, Event, Gate, NotReproduced, Progress, Report, Run, Sha256, State, Status, Verdict, check, digest,
};
use serde_json::json;

use crate::fixtures::Fixture;
use crate::trees::mode;

#[test]
fn a_finished_run_is_private_and_holds_its_documents() {
    let fixture = Fixture::finished();
    assert_eq!(mode(fixture.run.path()), 0o700);
    assert_eq!(fixture.text("tests/tests/test_app.py"), "assert safe\n");
    assert_eq!(fixture.json("finding.input.json")["cwe"], "CWE-78");
    assert_eq!(
        fixture.json("patch-stats.json")["fix"]["files"]["app.py"],
        json!({"hunks": 1, "added": 1, "removed": 1})
    );
    assert_eq!(fixture.json("patch-proposal.json")["proposer"], "backport");
    let checked =
        Command::new("sha256sum").args(["--strict", "-c", "SHA256SUMS"]).current_dir(fixture.run.path()).output();
    assert!(checked.unwrap().status.success());
    assert!(matches!(fixture.run.store(b"late"), Err(Error::RunFinished)));
}

#[test]
fn threads_share_one_unbroken_ledger() {
    let fixture = Fixture::new();
    let run = &fixture.run;
    let trial =
        |number: u8| run.record(Event::Trial { purpose: "a mutant".into(), log: run.store(&[number]).unwrap() });
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50).try_for_each(trial).unwrap());
        }
    });
    assert_eq!(run.trials(), 201);
    fixture.finish().unwrap();
    assert_eq!(check(run.path()).unwrap().problems, [""; 0]);
}

#[test]
fn the_observer_sees_each_event() {
    let parent = tempfile::tempdir().unwrap();
    let (sender, seen) = mpsc::channel();
    let run = Run::create(parent.path()).unwrap().observed_by(move |event| sender.send(event.clone()).unwrap());
    run.record(Event::GateStarted { gate: Gate::Build }).unwrap();
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), [Event::GateStarted { gate: Gate::Build }]);
}

#[test]
fn the_ledger_ends_once_whoever_records_the_end() {
    let fixture = Fixture::new();
    fixture.run.record(Event::Finished { verdict: fixture.report.verdict, digest: fixture.report.digest }).unwrap();
    fixture.finish().unwrap();
    for fixture in [fixture, Fixture::finished()] {
        assert_eq!(fixture.text("ledger.jsonl").matches("\"finished\"").count(), 1);
    }
}

#[test]
fn the_digest_follows_inputs_finding_and_statuses_and_nothing_else() {
    let report = Fixture::new().report;
    let changes_digest = |change: fn(&mut Report)| {
        let mut changed = report.clone();
        change(&mut changed);
        digest(&changed.inputs, &changed.finding, &changed.gates) != report.digest
    };
    assert!(changes_digest(|report| report.inputs.base_tree = Sha256::of("other")));
    assert!(changes_digest(|report| report.inputs.oracle_tree = Some(Sha256::of("other"))));
    assert!(changes_digest(|report| report.inputs.toolchain.push("pytest 9".into())));
    assert!(changes_digest(|report| report.finding.cwe = None));
    assert!(changes_digest(|report| report.gates[0].status = Status::Undecided));
    assert!(changes_digest(|report| report.gates[0].required = false));
    assert!(!changes_digest(|report| report.gates[0].seconds = 9.0));
    assert!(!changes_digest(|report| report.gates[0].claims.clear()));
}

#[test]
fn the_digest_keeps_its_documented_encoding() {
    let Report { inputs, digest, .. } = Fixture::new().report;
    let documented = format!(
        "provefix-digest,1,base-tree,{},patch,{},tests,{},configuration,{},toolchain,python 3.13,\
         cwe,CWE-78,location,app.py:1,gate,policy passed required,gate,reproducer passed required",
        inputs.base_tree, inputs.patch, inputs.tests, inputs.configuration
    );
    assert_eq!(digest, Sha256::of_parts(documented.split(',')));
}

#[test]
fn the_final_state_is_as_far_as_the_gates_go() {
    let state = |change: fn(&mut Report)| {
        let mut fixture = Fixture::new();
        change(&mut fixture.report);
        fixture.judge();
        fixture.finish().unwrap();
        fixture.json("finding.final.json")["state"].clone()
    };
    assert_eq!(state(|_| {}), "verified");
    assert_eq!(state(|report| report.gates[0].status = Status::Undecided), "plausible");
    assert_eq!(state(|report| report.gates[1].status = Status::Failed), "proposed");
    assert_eq!(state(|report| report.reason = Some(NotReproduced::NotReached)), "detected");
}

#[test]
fn a_history_cannot_skip_a_state() {
    let read = |history| serde_json::from_value::<Progress>(history).ok().map(Progress::state);
    assert_eq!(read(json!(["detected", "reproducible"])), Some(State::Reproducible));
    assert_eq!(read(json!(["detected", "verified"])), None);
    assert_eq!(read(json!([])), None);
}

#[test]
fn a_run_without_a_candidate_has_an_empty_patch() {
    let mut fixture = Fixture::new();
    fixture.run.store(&fixture.candidate.take().unwrap().fix.to_patch()).unwrap();
    (fixture.report.inputs.patch, fixture.report.inputs.tests) = (Sha256::of(""), Sha256::of(""));
    fixture.report.gates.clear();
    fixture.judge();
    fixture.report.verdict = Verdict::NoPatch;
    fixture.finish().unwrap();
    assert_eq!(check(fixture.run.path()).unwrap().stored.unwrap().patch, b"");
}

#[test]
fn a_verdict_that_the_gates_do_not_give_is_not_sealed() {
    let mut fixture = Fixture::new();
    fixture.report.gates[0].status = Status::Failed;
    let error = fixture.finish().unwrap_err().to_string();
    assert!(error.contains("the gates give `rejected`") && error.contains("digest"), "{error}");
    assert!(!fixture.path("report.md").exists());
}
