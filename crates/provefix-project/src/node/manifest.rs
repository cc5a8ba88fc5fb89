//! The `package.json` files of a tree.

use std::collections::BTreeMap;

use provefix_evidence::{File, FileChange};
use provefix_sandbox::Tree;
use serde_json::Value;

use super::NodeLayout;
use crate::{Error, Layout, Result, Role};

pub const SECTIONS: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
/// The keys that decide what is installed.
pub const INSTALLED_FROM: [&str; 9] = [
    SECTIONS[0],
    SECTIONS[1],
    SECTIONS[2],
    SECTIONS[3],
    "overrides",
    "resolutions",
    "pnpm",
    "workspaces",
    "packageManager",
];

pub fn text(tree: &Tree, path: &str) -> String {
    tree.read(path).ok().flatten().map(|file| String::from_utf8_lossy(&file.bytes).into_owned()).unwrap_or_default()
}

fn parse(file: &File) -> serde_json::Result<Value> {
    serde_json::from_slice(file.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&file.bytes))
}

/// A side that is missing, or is no JSON, is null.
pub fn both_sides(change: &FileChange) -> [Value; 2] {
    [&change.before, &change.after].map(|file| file.as_ref().and_then(|file| parse(file).ok()).unwrap_or_default())
}

/// Each package that a manifest asks for, with the versions that it takes.
pub fn asked(manifest: &Value) -> impl Iterator<Item = (&String, &str)> {
    let sections = SECTIONS.iter().filter_map(|section| manifest[section].as_object());
    sections.flatten().map(|(name, range)| (name, range.as_str().unwrap_or_default()))
}

/// The root's and each workspace's, by folder. A folder other than the root ends with a slash.
#[derive(Clone)]
pub struct Manifests(pub BTreeMap<String, Value>);

impl Manifests {
    pub fn read(tree: &Tree) -> Result<Self> {
        let read = |path: &str| {
            let failure = |message: String| Error::PackageManifest { file: path.to_owned(), message };
            let file = tree.read(path).map_err(|error| failure(error.to_string()))?.unwrap_or(File::new("{}"));
            let value = parse(&file).map_err(|error| failure(error.to_string()))?;
            if value.is_object() { Ok(value) } else { Err(failure("it holds no object".to_owned())) }
        };
        let mut all = BTreeMap::from([(String::new(), read("package.json")?)]);
        if !all[""]["workspaces"].is_null() || tree.contains("pnpm-workspace.yaml") {
            for path in
                tree.paths().filter(|path| path.ends_with("/package.json") && NodeLayout.role(path) == Role::Manifest)
            {
                all.insert(path.trim_end_matches("package.json").to_owned(), read(path)?);
            }
        }
        Ok(Self(all))
    }

    pub fn root(&self) -> &Value {
        &self.0[""]
    }
}
