//! The versions that a lock file holds.

use std::collections::BTreeMap;

use provefix_sandbox::Tree;
use serde_json::{Value, json};

use super::manifest::read_text;
use super::requirement::Requirement;
use crate::{Error, Result};

pub const LOCKS: [&str; 5] = ["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock"];

/// A package that is locked at a release of an index.
pub struct Locked {
    pub pin: String,
    pub entry: Value,
}

/// The pins of the first lock file. A package that is locked at several versions is left to the resolver.
pub fn constraints(tree: &Tree) -> Result<Vec<Requirement>> {
    let Some(file) = LOCKS.into_iter().find(|file| tree.contains(file)) else { return Ok(Vec::new()) };
    let mut by_name: BTreeMap<String, Vec<Requirement>> = BTreeMap::new();
    for pin in packages(file, &read_text(tree, file)?)?.1.iter().filter_map(|each| Requirement::parse(&each.pin)) {
        by_name.entry(pin.name.clone()).or_default().push(pin);
    }
    let unanimous = by_name.into_values().filter(|pins| pins.iter().all(|pin| *pin == pins[0]));
    Ok(unanimous.filter_map(|mut pins| pins.pop()).collect())
}

/// The whole lock, and its packages.
pub fn packages(file: &str, text: &str) -> Result<(Value, Vec<Locked>)> {
    let lock = match file {
        "Pipfile.lock" => serde_json::from_str(text).map_err(|error| error.to_string()),
        _ => text.parse::<toml::Table>().map(|table| json!(table)).map_err(|error| error.to_string()),
    };
    let lock: Value = lock.map_err(|message| Error::Manifest { file: file.to_owned(), message })?;
    let listed = ["package", "packages"].into_iter().filter_map(|key| lock[key].as_array()).flatten();
    let listed = listed.filter_map(|entry| Some(Locked { pin: index_pin(entry)?, entry: entry.clone() }));
    let named = ["default", "develop"].into_iter().filter_map(|section| lock[section].as_object()).flatten();
    let named = named.filter_map(|(name, entry)| {
        Some(Locked { pin: format!("{name}{}", entry["version"].as_str()?), entry: entry.clone() })
    });
    let packages = listed.chain(named).collect();
    Ok((lock, packages))
}

/// The version of a package from a folder or a repository may never have been released.
fn index_pin(package: &Value) -> Option<String> {
    let elsewhere = ["path", "git", "vcs", "directory"].iter().any(|key| package.get(key).is_some())
        || package.get("source").is_some_and(|source| source.get("registry").is_none() && source["type"] != "legacy");
    let (name, version) = (package["name"].as_str()?, package["version"].as_str()?);
    (!elsewhere).then(|| format!("{name}=={version}"))
}
