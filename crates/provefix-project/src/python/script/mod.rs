//! A script as a pytest test. The test needs nothing of provefix, so it can stay in the project.

use serde_json::json;

use crate::Script;
use crate::paths::name;
use crate::script::BREAKAGE;

const TEMPLATE: &str = include_str!("run_script.py");
const SETTINGS: &str = "SCRIPT, INTERPRETER, SYMPTOM, BREAKAGE = \"\", [\"\"], \"\", \"\"\n";

pub fn test_for(script: &Script) -> String {
    let settings = [
        ("SCRIPT", json!(name(&script.path))),
        ("INTERPRETER", json!(script.interpreter)),
        ("SYMPTOM", json!(script.symptom.to_string())),
        ("BREAKAGE", json!(BREAKAGE.as_str())),
    ];
    TEMPLATE.replacen(SETTINGS, &settings.map(|(name, value)| format!("{name} = {value}\n")).concat(), 1)
}
