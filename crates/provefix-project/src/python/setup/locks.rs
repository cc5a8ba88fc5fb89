//! The versions that a lock file holds.

use std::collections::BTreeMap;

use provefix_sandbox::Tree;
use toml::Value;

use super::manifest::{read_text, read_toml};
use super::requirement::Requirement;
use crate::{Error, Result};

const TOML_LOCKS: [(&str, &str); 4] =
    [("uv.lock", "package"), ("poetry.lock", "package"), ("pdm.lock", "package"), ("pylock.toml", "packages")];

/// The pins of the first lock file. A package that is locked at several versions is left to the resolver.
pub fn constraints(tree: &Tree) -> Result<Vec<Requirement>> {
    let pins = match TOML_LOCKS.into_iter().find(|(file, _)| tree.contains(file)) {
        Some((file, key)) => {
            let lock = read_toml(tree, file)?;
            lock.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(index_pin).collect()
        }
        None if tree.contains("Pipfile.lock") => pipenv_pins(tree)?,
        None => Vec::new(),
    };
    let mut by_name: BTreeMap<String, Vec<Requirement>> = BTreeMap::new();
    for pin in pins.iter().filter_map(|pin| Requirement::parse(pin)) {
        by_name.entry(pin.name.clone()).or_default().push(pin);
    }
    let unanimous = by_name.into_values().filter(|pins| pins.iter().all(|pin| *pin == pins[0]));
    Ok(unanimous.filter_map(|mut pins| pins.pop()).collect())
}

/// The version of a package from a folder or a repository may never have been released.
fn index_pin(package: &Value) -> Option<String> {
    let elsewhere = ["path", "git", "vcs", "directory"].iter().any(|key| package.get(key).is_some())
        || package.get("source").is_some_and(|source| {
            source.get("registry").is_none() && source.get("type").and_then(Value::as_str) != Some("legacy")
        });
    let (name, version) = (package.get("name")?.as_str()?, package.get("version")?.as_str()?);
    (!elsewhere).then(|| format!("{name}=={version}"))
}

fn pipenv_pins(tree: &Tree) -> Result<Vec<String>> {
    let lock: serde_json::Value = serde_json::from_str(&read_text(tree, "Pipfile.lock")?)
        .map_err(|error| Error::Manifest { file: "Pipfile.lock".to_owned(), message: error.to_string() })?;
    let packages = ["default", "develop"].into_iter().filter_map(|section| lock[section].as_object()).flatten();
    Ok(packages.filter_map(|(name, entry)| Some(format!("{name}{}", entry["version"].as_str()?))).collect())
}
