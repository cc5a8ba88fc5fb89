use provefix_evidence::{File, FileChange};
use toml::{Table, Value};

use super::Rust;
use crate::paths::{CI_SETTINGS, name, pattern};
use crate::{Layout, Role};

pattern!(SETTINGS, r"(^|/)(\.cargo/[^/]*|rust-toolchain(\.toml)?|nextest\.toml)$");
pattern!(BUILD_SCRIPT, r"(^|/)build\.rs$");
pattern!(TEST, r"(^|/)(tests|benches|fuzz|test_?data)/|(^|/)(tests?|[^/]*_tests?)\.rs$");
pattern!(
    PROSE,
    r"(?x)^(docs?|examples)/|\.(md|rst|adoc)$
      |(^|/)(Cargo\.toml\.orig|\.cargo_vcs_info\.json|\.gitignore|(?i:changelog|readme|licen[cs]e|copying)[^/.]*(\.txt)?)$"
);
const DEPENDENCIES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
/// The keys of `[package]` that no build depends on.
const DESCRIPTIVE: [&str; 13] = [
    "version",
    "authors",
    "description",
    "documentation",
    "readme",
    "homepage",
    "repository",
    "license",
    "keywords",
    "categories",
    "exclude",
    "include",
    "rust-version",
];

pub fn table(text: &str) -> Table {
    text.trim_start_matches('\u{feff}').parse().unwrap_or_default()
}

/// A manifest without what only describes the package.
fn meaning(file: &Option<File>) -> Table {
    let mut manifest = table(file.as_ref().and_then(File::text).unwrap_or_default());
    if let Some(Value::Table(package)) = manifest.get_mut("package") {
        package.retain(|key, _| !DESCRIPTIVE.contains(&key));
    }
    manifest
}

/// Leaves of each dependency only a source other than the registry.
fn without_versions(manifest: &mut Table) {
    for (key, value) in manifest.iter_mut() {
        match value {
            Value::Table(listed) if DEPENDENCIES.contains(&key.as_str()) => listed.retain(|_, dependency| {
                let Value::Table(keys) = dependency else { return false };
                keys.retain(|key, _| !matches!(key, "version" | "features" | "default-features" | "workspace"));
                !keys.is_empty()
            }),
            Value::Table(inner) if key != "patch" && key != "replace" => without_versions(inner),
            _ => {}
        }
    }
    manifest.retain(|_, value| value.as_table().is_none_or(|inner| !inner.is_empty()));
}

impl Layout for Rust {
    fn role(&self, path: &str) -> Role {
        let is_build_script = BUILD_SCRIPT.is_match(path) && !path.contains("src/");
        if matches!(name(path), "Cargo.toml" | "Cargo.lock") {
            Role::Manifest
        } else if CI_SETTINGS.is_match(path) || SETTINGS.is_match(path) || is_build_script {
            Role::Settings
        } else if TEST.is_match(path) {
            Role::Test
        } else if PROSE.is_match(path) {
            Role::Prose
        } else {
            Role::Source
        }
    }

    fn holds_tests(&self, path: &str) -> bool {
        path.ends_with(".rs") && !path.contains("benches/") && !path.contains("fuzz/")
    }

    fn test_folder(&self) -> Option<&'static str> {
        Some("tests/")
    }

    fn steers_runner(&self, change: &FileChange) -> Option<String> {
        let [mut before, mut after] = [&change.before, &change.after].map(meaning);
        [&mut before, &mut after].into_iter().for_each(without_versions);
        let key = before.keys().chain(after.keys()).find(|key| before.get(*key) != after.get(*key));
        key.filter(|_| name(&change.path) == "Cargo.toml")
            .map(|key| format!("`[{key}]` changes, and not only in versions"))
    }

    fn alters_installation(&self, change: &FileChange) -> bool {
        meaning(&change.before) != meaning(&change.after)
    }
}
