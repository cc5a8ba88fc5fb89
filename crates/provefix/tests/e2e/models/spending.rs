use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn a_spent_budget_ends_the_search_and_a_larger_one_takes_it_up() {
    let (case, endpoint) = (traversal(), scripted(|asked, _| refusing(LEAVES_ROOT).filter(|_| asked == Asked::Patch)));
    // Enough for patches, and not for the most that an audit could cost.
    let stopped = fix(&case, &endpoint, &["--budget", "0.002"]);
    stopped.is("no-patch").says("headline", "the budget is spent");
    assert_eq!((stopped.json["usage"]["microdollars"].as_u64(), endpoint.seen().len()), (Some(4 * 84), 4));
    assert_eq!(fix(&case, &endpoint, &["--budget", "1"]).is("verified").json["usage"]["reused"], 4);
    assert_eq!(endpoint.seen().len(), 5);
}

#[test]
fn a_stopped_run_resumes_without_paying_again() {
    let is_down = AtomicBool::new(true);
    let endpoint = Double::start(move |request| match asked(request) {
        Asked::Audit if is_down.swap(false, Ordering::Relaxed) => Reply::json(402, &json!({ "detail": "no credit" })),
        asked @ Asked::Patch => completion(asked, refusing("not name")),
        asked @ Asked::Repair => completion(asked, refusing(LEAVES_ROOT)),
        asked => completion(asked, None),
    });
    fix(&traversal(), &endpoint, &[]).is_error("402: no credit");
    let paid = endpoint.seen().len();
    assert_eq!(fix(&traversal(), &endpoint, &[]).is("verified").json["usage"]["reused"], paid - 1);
    assert_eq!(Vec::from_iter(endpoint.seen()[paid..].iter().map(asked)), [Asked::Audit]);
}

#[test]
fn no_model_is_asked_offline_under_embargo_or_at_the_word_of_the_repository() {
    let (case, endpoint) = (traversal(), scripted(|_, _| None));
    let words = ["fix", "CWE-20", "--models-only"];
    run(&case, &endpoint, &[&words[..], &["--offline"]].concat()).says("notes", "because of --offline");
    run(&case, &endpoint, &[&words[..], &["--embargo"]].concat())
        .is("no-patch")
        .says("notes", "because of the embargo");
    case.folder.write("finding.json", r#"{"cwe": "CWE-20", "embargo": true}"#);
    run(&case, &endpoint, &["fix", "finding.json"]).is("no-patch").says("notes", "under embargo");
    case.project.write("target.toml", format!("[models]\nurl = \"{}\"\nmodel = \"any\"\n", endpoint.url()));
    Outcome::of(&mut case.job(&["fix", "CWE-20", "--json"])).is("no-patch").says("notes", "Ignored `models`");
    assert!(endpoint.seen().is_empty());

    Outcome::of(&mut case.job(&["fix", "CWE-20", "--json", "--config", "project/target.toml"])).is("no-patch");
    assert!(endpoint.seen()[0].header("authorization").is_none());
    let with_budget = ["fix", "CWE-20", "--json", "--config", "project/target.toml", "--budget", "1"];
    Outcome::of(&mut case.job(&with_budget)).is_error("without the prices of `any`");
}

#[test]
fn measure_gives_the_rate_and_the_cost_of_a_folder_of_cases() {
    let (case, endpoint) = (traversal(), scripted(|asked, _| refusing(LEAVES_ROOT).filter(|_| asked == Asked::Patch)));
    let text = "\u{feff}what = \"CWE-22\"\r\nproject = \"../../project\"\r\ntests = [\"../../test_flaw.py\"]";
    case.folder.write("cases/fixable/case.toml", text);
    case.folder.write("cases/missing/case.toml", "what = \"CWE-22\"\nproject = \"nowhere\"\n");
    let outcome = run(&case, &endpoint, &["measure", "cases", "--models-only", "--artifacts", "runs"]);
    assert!(outcome.json["fix_rate"] == 0.5 && outcome.json["dollars_per_fix"] == 0.000726, "{outcome}");
    outcome.says("results", "nowhere");
}
