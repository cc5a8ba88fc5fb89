//! Installs what a patch asks for, and says how that differs from the base.

use std::collections::BTreeSet;

use provefix_evidence::{ChangeSet, Edits, FileChange, Location};
use provefix_sandbox::Executor;
use serde_json::Value;

use super::installation::Installation;
use super::manifest::{INSTALLED_FROM, asked, both_sides};
use super::{NodeLayout, NodeProject};
use crate::paths::pattern;
use crate::{Concern, Error, Layout, Reinstalled, Remark, Result, Role};

pattern!(RANGE, r"^(workspace:|catalog:)?[\w\s.*^~<>=|+$-]*$");
pattern!(PLACE, r#"(?:resolved|tarball|resolution)"?:?\s+"?[^\s"]*?((?:git\+)?\w+://[^/\s"]+|file:[^\s"]+)"#);
pattern!(PUBLIC_REGISTRY, r"^https://registry\.(npmjs\.org|yarnpkg\.com)$");

/// They say which of the project's files its users get.
const PACKAGING: [&str; 6] = ["main", "exports", "module", "browser", "type", "bin"];

pub fn reinstall(
    base: &Installation,
    executor: &dyn Executor,
    fix: &ChangeSet,
    refused: &dyn Fn(Concern) -> bool,
) -> Result<Option<Reinstalled>> {
    let changes: Vec<&FileChange> =
        fix.files().iter().filter(|change| NodeLayout.role(&change.path) == Role::Manifest).collect();
    let mut remarks: Vec<Remark> = changes.iter().flat_map(|change| before_installing(base, change)).collect();
    if remarks.iter().any(|remark| refused(remark.concern))
        || !changes.iter().any(|change| NodeLayout.alters_installation(change))
    {
        return Ok((!remarks.is_empty()).then_some(Reinstalled { project: None, remarks }));
    }
    let edits: Edits = changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect();
    let broken = |excerpt| Remark {
        excerpt: Some(excerpt),
        ..Concern::Broken.remark("the patched tree does not install as it is written", None)
    };
    let project = match NodeProject::prepare(executor, &base.tree.edited(&edits)?, &base.installer.config, &|_| ()) {
        Ok(project) => project,
        Err(error @ (Error::Sandbox(_) | Error::Io { .. })) => return Err(error),
        Err(error) => {
            return Ok(Some(Reinstalled {
                project: None,
                remarks: [remarks, vec![broken(error.to_string())]].concat(),
            }));
        }
    };
    let patched = project.installation();
    remarks.extend(
        patched
            .inventory
            .compromises
            .iter()
            .filter(|own| !base.inventory.compromises.contains(own))
            .cloned()
            .map(broken),
    );
    let names: BTreeSet<&String> =
        base.inventory.packages.iter().chain(&patched.inventory.packages).map(|package| &package.name).collect();
    let mut differences = Vec::new();
    for name in names.into_iter().filter(|name| base.versions(name) != patched.versions(name)) {
        // A package that a known one now needs comes with the upgrade. Any other is the patch's own choice.
        let is_wanted = patched.inventory.packages.iter().any(|package| package.needs.contains(name))
            || patched.manifests.0.values().flat_map(asked).any(|(own, _)| own == name);
        if base.versions(name).is_empty() && !is_wanted {
            remarks.push(Concern::NewCode.remark(format!("the patch locks `{name}`, which nothing needs here"), None));
        }
        let [old, new] = [base, patched]
            .map(|own| Some(Vec::from_iter(own.versions(name)).join(" and ")).filter(|own| !own.is_empty()));
        differences.push(format!("{name} {} → {}", old.as_deref().unwrap_or("none"), new.as_deref().unwrap_or("none")));
    }
    let differences =
        if differences.is_empty() { "every version is the same".to_owned() } else { differences.join(", ") };
    remarks.push(Concern::Note.remark(format!("the patch was installed anew: {differences}"), None));
    Ok(Some(Reinstalled { project: Some(Box::new(project)), remarks }))
}

fn texts(value: &Value) -> Vec<&str> {
    value.as_object().map_or_else(|| Vec::from_iter(value.as_str()), |object| object.values().flat_map(texts).collect())
}

/// What the files alone show, so that nothing is fetched for a patch that will be refused.
fn before_installing(base: &Installation, change: &FileChange) -> Vec<Remark> {
    let remark =
        |concern: Concern, text: String| concern.remark(text, Some(Location { path: change.path.clone(), line: 1 }));
    let mut remarks = Vec::new();
    let [old_places, new_places]: [BTreeSet<String>; 2] = if change.path.ends_with("package.json") {
        let [before, after] = both_sides(change);
        let is_known = |name: &String| asked(&before).any(|(own, _)| own == name) || !base.versions(name).is_empty();
        let added = asked(&after).filter(|(name, _)| !is_known(name));
        remarks
            .extend(added.map(|(name, _)| remark(Concern::NewCode, format!("the patch adds the dependency `{name}`"))));
        let repackaged = PACKAGING.iter().filter(|key| before[key] != after[key]);
        remarks.extend(
            repackaged.map(|key| remark(Concern::Packaging, format!("the patch changes `{key}` in `{}`", change.path))),
        );
        let places = |own: Value| {
            INSTALLED_FROM
                .iter()
                .flat_map(|key| texts(&own[key]))
                .filter(|range| !RANGE.is_match(range))
                .map(str::to_owned)
                .collect()
        };
        [before, after].map(places)
    } else {
        [&change.before, &change.after].map(|file| {
            let text: String = file.iter().map(|file| String::from_utf8_lossy(&file.bytes)).collect();
            PLACE
                .captures_iter(&text)
                .map(|found| found[1].to_owned())
                .filter(|place| !PUBLIC_REGISTRY.is_match(place))
                .collect()
        })
    };
    let new = new_places.difference(&old_places);
    remarks.extend(new.map(|place| {
        remark(Concern::NewCode, format!("the patch takes code from a new place, `{}`", place.escape_debug()))
    }));
    remarks
}
