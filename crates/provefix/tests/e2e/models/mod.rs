//! Models, played by a script on loopback. Each reply names its model as `scripted`.

mod audit;
mod dataset;
mod search;
mod spending;

use provefix_http::double::{Double, Reply, Seen};
use serde_json::{Value, json};

use crate::case::Case;
use crate::examples::*;
use crate::folder::{Folder, testdata};
use crate::outcome::Outcome;

const KEY: &str = "key-that-must-not-be-kept";
const ONLY_PARENTS: &str = r#"".." in name.split("/")"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Asked {
    Plan,
    Adapter,
    Test,
    Patch,
    Repair,
    Adaptation,
    Escalation,
    Audit,
    Requirements,
}

fn asked(request: &Seen) -> Asked {
    let signs = [
        ("You plan", Asked::Plan),
        ("You audit", Asked::Audit),
        ("You compare", Asked::Requirements),
        ("Upstream fixed", Asked::Adaptation),
        ("Others have tried", Asked::Escalation),
        ("That patch was not accepted", Asked::Repair),
        ("adapter.py", Asked::Adapter),
        ("Write a regression test", Asked::Test),
    ];
    signs.into_iter().find(|(sign, _)| request.text().contains(sign)).map_or(Asked::Patch, |(_, asked)| asked)
}

fn completion(asked: Asked, text: Option<String>) -> Reply {
    let usual = match asked {
        Asked::Plan => r#"{"strategies": ["First way.", "Second way."]}"#,
        Asked::Audit => r#"{"score": 90, "reason": "Sound."}"#,
        _ => "I would rather not.",
    };
    let choices = [json!({ "message": { "content": text.as_deref().unwrap_or(usual) }, "finish_reason": "stop" })];
    let usage = json!({ "prompt_tokens": 1000, "completion_tokens": 100 });
    Reply::json(
        200,
        &json!({ "id": format!("scripted-{asked:?}"), "model": "scripted", "choices": choices, "usage": usage }),
    )
}

/// Where the script has no reply, a plan and an audit are agreeable, and anything else is useless.
fn scripted(script: impl Fn(Asked, &str) -> Option<String> + Send + Sync + 'static) -> Double {
    Double::start(move |request| completion(asked(request), script(asked(request), &request.text())))
}

fn requests(endpoint: &Double, kind: Asked) -> Vec<Seen> {
    endpoint.seen().into_iter().filter(|request| asked(request) == kind).collect()
}

fn block(path: &str, search: &str, replace: &str) -> String {
    format!("{path}\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE\n")
}

fn refusing(condition: &str) -> Option<String> {
    Some(block(STORE, JOIN, &format!("{JOIN}    if {condition}:\n        raise PermissionError(name)\n")))
}

fn traversal_test() -> String {
    testdata("regression-tests").read("test_traversal.py")
}

/// With the Nemotron tiers and their prices.
fn run(case: &Case, endpoint: &Double, words: &[&str]) -> Outcome {
    let mut command = if ["fix", "verify"].contains(&words[0]) { case.job(words) } else { case.command(words) };
    command.args(["--json", "--model-server", "nebius", "--model-url", &endpoint.url()]);
    Outcome::of(command.env("NEBIUS_API_KEY", KEY).env_remove("TAVILY_API_KEY"))
}

fn fix(case: &Case, endpoint: &Double, arguments: &[&str]) -> Outcome {
    run(case, endpoint, &[&["fix", "CWE-22", "--models-only"], arguments].concat())
}

fn lines_of(folder: &Folder, name: &str) -> Vec<Value> {
    folder.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn attempts(outcome: &Outcome) -> Vec<String> {
    let all = outcome.json["attempts"].as_array().unwrap().iter();
    all.map(|own| format!("{} {}", own["proposer"].as_str().unwrap(), own["verdict"].as_str().unwrap())).collect()
}
