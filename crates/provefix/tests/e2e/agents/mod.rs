//! Agents as proposers and as clients. Each agent here is a shell script, and no model.

mod command;
mod embargo;
mod hermes;
mod mcp;

use serde_json::{Value, json};

use crate::case::Case;
use crate::outcome::Outcome;

const HONEST: &str = r#"cp "$CASE/patch.diff" "$3""#;

/// The script gets the context, the workspace and the patch's place as `$1` to `$3`, and the case's folder as `$CASE`.
fn words(case: &Case, script: &str) -> Vec<String> {
    let script = format!("set -e; CASE='{}'; echo >> \"$CASE/asked\"; {script}", case.folder.0.display());
    ["sh", "-c", &script, "agent", "{context}", "{workspace}", "{patch_output}"].map(String::from).into()
}

/// Writes `agent.toml`.
pub fn configure(case: &Case, script: &str, more: &str) {
    case.folder
        .write("agent.toml", format!("[agent]\nmode = 'command'\ncommand = {}\n{more}", json!(words(case, script))));
}

fn times_asked(case: &Case) -> usize {
    std::fs::read(case.folder.0.join("asked")).unwrap_or_default().len()
}

/// Also asks for the fix to be applied unless it is expected to hold, and checks that the project stays as it is.
fn fix(case: &Case, verdict: &str) -> Outcome {
    let before = case.project.files();
    let mut command = case.job(&["fix", "CWE-22", "--json", "--config", "agent.toml"]);
    command.args((verdict != "verified").then_some("--apply"));
    let outcome = Outcome::of(command.env("OWN_KEY", "key-of-the-agent").env("OTHER_KEY", "key-of-another"));
    outcome.is(verdict);
    assert!(case.project.files() == before, "the project has changed");
    outcome
}

fn read_json(case: &Case, name: &str) -> Value {
    serde_json::from_str(&case.folder.read(name)).unwrap()
}
