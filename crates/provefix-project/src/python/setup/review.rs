//! Installs what a patch asks for, and says how that differs from the base and from what its files promise.

use std::collections::BTreeSet;

use provefix_evidence::{ChangeSet, Edits, FileChange, Location};
use provefix_sandbox::Executor;

use super::declared::{Declarations, Declared, Form, Mention};
use super::environment::COMPROMISES;
use super::registry::{Registry, UserIndex};
use super::{Environment, alters_installation};
use crate::python::layout::MANIFEST;
use crate::python::pytest::PythonProject;
use crate::{Concern, Error, Reinstalled, Remark, Result};

const LAST_LINES: usize = 40;

pub fn reinstall(
    base: &Environment,
    executor: &dyn Executor,
    fix: &ChangeSet,
    refused: &dyn Fn(Concern) -> bool,
) -> Result<Option<Reinstalled>> {
    let is_manifest =
        |change: &&FileChange| MANIFEST.is_match(&change.path) || base.declarations().files.contains_key(&change.path);
    if !fix.files().iter().filter(is_manifest).any(alters_installation) {
        return Ok(None);
    }
    let mut tree = base.tree.edited(&fix.edits())?;
    let declared = Declarations::read(&tree, &base.plan.set.files);
    let mut remarks = before_installing(base, &declared);
    if remarks.iter().any(|remark| refused(remark.concern)) {
        return Ok(Some(Reinstalled { project: None, remarks }));
    }
    if remarks.iter().all(|remark| remark.concern != Concern::Packaging) {
        // A build may import the project. This way it runs none of the patch's code, which trials add later.
        let manifests =
            fix.files().iter().filter(|change| is_manifest(change) || declared.files.contains_key(&change.path));
        tree = base
            .tree
            .edited(&manifests.map(|change| (change.path.clone(), change.after.clone())).collect::<Edits>())?;
    }
    let project = match PythonProject::prepare(executor, &tree, &base.config, &|_| ()) {
        Ok(project) => project,
        Err(error @ (Error::Sandbox(_) | Error::Io { .. })) => return Err(error),
        Err(error) => {
            let failure = Concern::Broken.remark("the patched tree does not install", None);
            remarks.push(Remark { excerpt: Some(error.to_string()), ..failure });
            return Ok(Some(Reinstalled { project: None, remarks }));
        }
    };
    let patched = project.environment();
    remarks.extend(compromises(base, patched));
    remarks.extend(arrivals(base, patched));
    remarks.extend(unmet(base, patched));
    remarks.extend(wrong_hashes(base, patched, &UserIndex::new(executor, &base.packages))?);
    remarks.push(Concern::Note.remark(differences(base, patched), None));
    Ok(Some(Reinstalled { project: Some(Box::new(project)), remarks }))
}

fn is_known(base: &Environment, name: &str) -> bool {
    base.graph.packages.contains_key(name)
        || base.own_name.as_deref() == Some(name)
        || base.declarations().own_mentions().any(|(_, mention)| mention.name() == name)
}

fn is_new(base: &Environment, file: &Declared, mention: &Mention) -> bool {
    let old = base.declarations().files.get(&file.path).into_iter().flat_map(|old| &old.content.mentions);
    !old.into_iter().any(|old| old.asks_the_same(mention))
}

fn place(file: &Declared, mention: &Mention) -> Option<Location> {
    Some(file.location(mention.entry.start))
}

/// What the files alone show, so that nothing is fetched for a patch that will be refused.
fn before_installing(base: &Environment, declared: &Declarations) -> Vec<Remark> {
    let (old_files, mut remarks) = (&base.declarations().files, Vec::new());
    for (file, mention) in declared.mentions().filter(|(_, mention)| mention.form != Form::Lock) {
        let had = |old: &Declared| old.content.mentions.iter().any(|old| old.name() == mention.name());
        if !old_files.get(&file.path).is_some_and(had) && !is_known(base, mention.name()) {
            let text = format!("the patch adds the dependency `{}`", mention.name());
            remarks.push(Concern::NewCode.remark(text, place(file, mention)));
        }
    }
    for path in old_files.keys().chain(declared.files.keys()).collect::<BTreeSet<_>>() {
        let absent = Declared::read(path, None);
        let [old, new] = [old_files, &declared.files].map(|files| files.get(path).unwrap_or(&absent));
        for source in new.content.sources.difference(&old.content.sources) {
            let text = format!("the patch takes code from a new place, `{}`", source.escape_debug());
            let written = source.rsplit(" = ").next().and_then(|written| new.text.text.find(written));
            remarks.push(Concern::NewCode.remark(text, Some(new.location(written.unwrap_or_default()))));
        }
        if old.content.packaging != new.content.packaging {
            let text = format!("the patch changes more of `{path}` than its requirements");
            remarks.push(Concern::Packaging.remark(text, Some(new.location(0))));
        }
    }
    remarks
}

/// Set-up goes on without what does not install. A patch gets no more of that than the base did.
fn compromises(base: &Environment, patched: &Environment) -> Option<Remark> {
    let is_new = |note: &&String| COMPROMISES.contains(&note.as_str()) && !base.notes.contains(note);
    let note = patched.notes.iter().find(is_new)?;
    let logs = patched.logs.iter().filter(|log| !base.logs.contains(log));
    let failed_attempts = logs.flat_map(|log| log.lines()).take(LAST_LINES).collect::<Vec<_>>().join("\n");
    let failure = Concern::Broken.remark("the patched tree does not install as it is written", None);
    Some(Remark { excerpt: Some(format!("{failed_attempts}\n{note}")), ..failure })
}

/// A package that a known one now needs comes with the upgrade. Any other is the patch's own choice.
fn arrivals(base: &Environment, patched: &Environment) -> Vec<Remark> {
    let (edges, mut remarks) = (patched.graph.edges(), Vec::new());
    let is_brought = |name: &str| edges.iter().any(|(from, need)| from.is_some() && need.name == name);
    let is_told = |name: &str| {
        patched.declarations().mentions().any(|(_, mention)| mention.name() == name && mention.form != Form::Lock)
    };
    for (name, package) in &patched.graph.packages {
        if package.plugin && !base.graph.packages.get(name).is_some_and(|old| old.plugin) {
            remarks.push(Concern::Plugin.remark(format!("the patch brings in the pytest plug-in `{name}`"), None));
        }
        if !is_known(base, name) && !is_brought(name) && !is_told(name) {
            remarks.push(Concern::NewCode.remark(format!("the patch adds the dependency `{name}`"), None));
        }
    }
    for (file, mention) in patched.declarations().mentions().filter(|(_, mention)| mention.form == Form::Lock) {
        if !is_known(base, mention.name()) && !patched.graph.packages.contains_key(mention.name()) {
            let text = format!("the patch locks `{}`, which nothing needs here", mention.name());
            remarks.push(Concern::NewCode.remark(text, place(file, mention)));
        }
    }
    remarks
}

/// Lines that the patch wrote and the installation does not meet, and old lines that it no longer meets.
fn unmet(base: &Environment, patched: &Environment) -> Vec<Remark> {
    let declared = patched.declarations();
    let left_behind = declared.own_mentions().filter(|(file, mention)| {
        !is_new(base, file, mention) && base.graph.version(mention.name()).is_some_and(|old| mention.admits(&old))
    });
    let left_behind = left_behind.filter(|(_, mention)| patched.graph.packages.contains_key(mention.name()));
    let written = declared.mentions().filter(|(file, mention)| is_new(base, file, mention));
    let remark = |(file, mention): (&Declared, &Mention)| {
        let installed = match patched.graph.version(mention.name()) {
            Some(version) if mention.admits(&version) => return None,
            None if patched.own_name.as_deref() == Some(mention.name()) => return None,
            Some(version) => format!("run on {version}"),
            None => "do not install it".to_owned(),
        };
        let text = format!("`{}` asks for `{}`, and the trials {installed}", file.path, mention.requirement);
        Some(Concern::Untried.remark(text, place(file, mention)))
    };
    written.chain(left_behind).filter_map(remark).collect()
}

/// Set-up does not check hashes, but the user's installer will.
fn wrong_hashes(base: &Environment, patched: &Environment, index: &dyn Registry) -> Result<Vec<Remark>> {
    let mut remarks = Vec::new();
    for (file, mention) in patched.declarations().mentions().filter(|(file, mention)| is_new(base, file, mention)) {
        let name = mention.name();
        let others_have_hashes = file.content.mentions.iter().any(|other| !other.hash_options.is_empty());
        if mention.hashes.is_empty() && others_have_hashes {
            let text = format!("`{name}` has no hash in a file where pip requires one");
            remarks.push(Concern::Broken.remark(text, place(file, mention)));
        }
        let is_installed = |pin: &_| patched.graph.version(name).as_ref() == Some(pin);
        let Some(pin) = mention.pin().filter(|pin| !mention.hashes.is_empty() && is_installed(pin)) else { continue };
        let real = index.details(name, &pin)?.map(|details| details.hashes).unwrap_or_default();
        if !real.is_empty() && mention.hashes.is_disjoint(&real) {
            let text = format!("no hash of `{name}` is that of a file of {pin}");
            remarks.push(Concern::Broken.remark(text, place(file, mention)));
        } else if let Some(unknown) = mention.hashes.difference(&real).next() {
            let text = format!("your index has no file of `{name}` {pin} with the hash `{unknown}`");
            remarks.push(Concern::Untried.remark(text, place(file, mention)));
        }
    }
    Ok(remarks)
}

fn differences(base: &Environment, patched: &Environment) -> String {
    let [old, new] = [base, patched].map(|environment| &environment.graph.packages);
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let changes =
        names.into_iter().filter_map(|name| match [old, new].map(|side| side.get(name).map(|each| &each.version)) {
            [Some(old), Some(new)] if old != new => Some(format!("{name} {old} → {new}")),
            [None, Some(new)] => Some(format!("{name} {new} is new")),
            [Some(_), None] => Some(format!("{name} is gone")),
            _ => None,
        });
    let changes = Some(changes.collect::<Vec<_>>().join(", ")).filter(|changes| !changes.is_empty());
    format!("the patch was installed anew: {}", changes.as_deref().unwrap_or("every version is the same"))
}
