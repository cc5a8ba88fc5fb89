//! Reads the commands of a package's `test` script. None of them is run.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::paths::{name, pattern};

pattern!(WORD, r#"(?:[^\s"';&|]|"[^"]*"|'[^']*')+|[;&|]+"#);
pattern!(SETTING, r"^([A-Z_][A-Z0-9_]*)=(.*)$");

const MANAGERS: [&str; 3] = ["npm", "pnpm", "yarn"];
const MOST_NESTED: usize = 4;

pub struct Command {
    pub words: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// The script that it is written in.
    pub script: String,
}

/// With the commands of the scripts that it calls, and of those that come before them.
pub fn commands(manifest: &Value, script: &str, depth: usize) -> Vec<Command> {
    let Some(text) = manifest["scripts"][script].as_str().filter(|_| depth < MOST_NESTED) else { return Vec::new() };
    let mut found = commands(manifest, &format!("pre{script}"), depth + 1);
    let words: Vec<&str> = WORD.find_iter(text).map(|word| word.as_str()).collect();
    for words in words.split(|word| word.starts_with([';', '&', '|'])) {
        let unquoted = words.iter().map(|word| word.replace(['"', '\''], ""));
        let (settings, words): (Vec<_>, Vec<_>) = unquoted.partition(|word| SETTING.is_match(word));
        let environment: BTreeMap<_, _> = settings
            .iter()
            .filter_map(|own| own.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let is_call = words
            .iter()
            .any(|word| MANAGERS.contains(&name(word)) || word.starts_with("run-") || word == "npm-run-all");
        let called =
            words.iter().filter(|word| is_call && *word != script).flat_map(|word| commands(manifest, word, depth + 1));
        let mut called: Vec<Command> = called.collect();
        called.iter_mut().for_each(|command| command.environment.extend(environment.clone()));
        found.extend(if called.is_empty() {
            vec![Command { words, environment, script: script.to_owned() }]
        } else {
            called
        });
    }
    found
}
