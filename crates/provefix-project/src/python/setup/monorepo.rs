//! One project of a tree that holds several. The siblings that it needs come from the tree, never from an index.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::Edits;
use provefix_sandbox::Tree;

use super::manifest::Manifest;
use super::plan::Plan;
use super::requirement::Requirement;
use super::requirement_set::{Collector, RequirementSet, resolve, split_option};
use crate::paths::pattern;
use crate::{Error, PythonConfig, Result};

pattern!(DESCRIBES, r"^([^/]+/)?([^/]+\.(toml|cfg|ini|txt|in|lock)|setup\.py|Pipfile|PKG-INFO|\.python-version)$");
pattern!(SHARED, r"^([^/]+\.lock|\.python-version)$");

/// The files that describe the project in `folder`, as a tree of their own. A workspace's lock file is among them.
pub fn manifests(tree: &Tree, folder: &str) -> Result<Tree> {
    let prefix = format!("{folder}/");
    if !tree.paths().any(|path| path.starts_with(&prefix)) {
        let message = "`python.project` names it, and the project has no such folder".to_owned();
        return Err(Error::Manifest { file: folder.to_owned(), message });
    }
    let shared = tree.paths().filter(|path| SHARED.is_match(path)).map(|path| (path, path));
    let own = tree.paths().filter_map(|path| Some((path.strip_prefix(&prefix)?, path)));
    let mut edits: Edits = tree.paths().map(|path| (path.to_owned(), None)).collect();
    for (name, path) in shared.chain(own.filter(|(name, _)| DESCRIBES.is_match(name))) {
        edits.insert(name.to_owned(), tree.read(path).ok().flatten());
    }
    Ok(tree.edited(&edits)?)
}

/// `manifest` is that of the project in `folder`.
pub fn plan(tree: &Tree, folder: &str, manifest: &Manifest<'_>, config: &PythonConfig) -> Result<Plan> {
    let mut plan = Plan::detect(manifest, config)?;
    let packages = packages(tree);
    let mut open = take_siblings(&mut plan.set, folder, tree, &packages);
    plan.essential.retain(|requirement| !packages.contains_key(&requirement.name));
    plan.set.files = plan.set.files.iter().map(|file| format!("{folder}/{file}")).collect();
    plan.set.local_packages.insert(folder.to_owned());
    let mut seen = BTreeSet::new();
    while let Some((sibling, extras)) = open.pop() {
        if !seen.insert((sibling.clone(), extras.clone())) {
            continue;
        }
        let files = manifests(tree, &sibling)?;
        let manifest = Manifest::read(&files)?;
        let mut needs = Collector::new(&manifest)?;
        needs.add_lines(&manifest.dependencies())?;
        extras.iter().try_for_each(|extra| needs.add_extra(extra))?;
        open.extend(take_siblings(&mut needs.set, &sibling, tree, &packages));
        plan.essential.extend(needs.set.requirements.iter().cloned());
        plan.set.requirements.extend(needs.set.requirements);
        plan.set.left_out.extend(needs.set.left_out);
        plan.set.local_packages.insert(sibling);
    }
    Ok(plan)
}

/// The folder of each package by its name. Of two with one name, the one nearer to the root counts.
fn packages(tree: &Tree) -> BTreeMap<String, String> {
    let folders =
        tree.paths().filter_map(|path| path.strip_suffix("/pyproject.toml").or(path.strip_suffix("/setup.cfg")));
    let mut folders: Vec<&str> = folders.filter(|folder| !folder.split('/').any(|part| part == "tests")).collect();
    folders.sort_by_key(|folder| std::cmp::Reverse(folder.matches('/').count()));
    let named = |folder: &str| Some((Manifest::read_in(tree, &format!("{folder}/")).ok()?.name()?, folder.to_owned()));
    folders.into_iter().filter_map(named).collect()
}

/// Takes out what names a package of the tree, by its name or its path, and gives each one's folder and extras.
fn take_siblings(
    set: &mut RequirementSet,
    folder: &str,
    tree: &Tree,
    packages: &BTreeMap<String, String>,
) -> Vec<(String, Vec<String>)> {
    let by_name = |own: &Requirement| Some((packages.get(&own.name)?.clone(), own.extras.clone()));
    let by_line = |line: &String| {
        let target = split_option(line).map_or(line.as_str(), |(_, target)| target);
        let (path, extras) = target.split_at(target.find('[').unwrap_or(target.len()));
        let holds = |sibling: &String| {
            ["pyproject.toml", "setup.py"].iter().any(|name| tree.contains(&format!("{sibling}/{name}")))
        };
        let sibling = resolve(folder, path.trim().trim_start_matches("file:")).filter(holds);
        let by_path = sibling.map(|sibling| (sibling, super::requirement::split_extras(extras).0));
        by_path.or_else(|| by_name(&Requirement::parse(target)?))
    };
    let inside = std::mem::take(&mut set.local_packages).into_iter();
    let mut siblings: Vec<_> = inside.map(|own| (format!("{folder}/{own}"), Vec::new())).collect();
    siblings.extend(set.requirements.iter().filter_map(by_name).chain(set.left_out.iter().filter_map(by_line)));
    set.requirements.retain(|own| by_name(own).is_none());
    set.left_out.retain(|line| by_line(line).is_none());
    siblings
}
