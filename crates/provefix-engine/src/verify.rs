//! `verify` of one candidate, or of several side by side.

use std::path::PathBuf;

use provefix_evidence::ChangeSet;
use provefix_project::{Language, changed_links, changes_between, detect_layout, is_reproducer, snapshot};
use provefix_verify::{parallel, split_candidate};

use crate::inputs::{apply, read_file};
use crate::job::{Job, Task};
use crate::models::Models;
use crate::research::research;
use crate::workspace::Workspace;
use crate::{Error, Finished, Observer, PatchSource, Request};

/// One result for each patch, in order. Patches that make the same change share a run.
pub fn verify(request: &Request, source: &PatchSource, observer: Observer) -> Result<Vec<Finished>, Error> {
    let (mut workspace, patches) = open_patches(request, source)?;
    // Given an id and nothing else, the user asks about that advisory, and no verdict on another question will do.
    let is_needed =
        request.finding.cwe.is_none() && request.finding.location.is_none() && request.finding.summary.is_none();
    let finding = research(request, &mut workspace, vec![request.finding.clone()], is_needed)?.remove(0);
    let request = &Request { finding, ..request.clone() };
    Models::connect(request, &mut workspace)?;
    let mut distinct: Vec<&ChangeSet> = Vec::new();
    for patch in &patches {
        distinct.extend((!distinct.contains(&patch)).then_some(patch));
    }
    let judge = |patch: &&ChangeSet, workspace: Workspace| {
        let (mut job, tests) = Job::open(request, workspace)?;
        let Workspace { tree, config, .. } = &mut job.workspace;
        if Language::of(tree, config)? == Language::C && patch.files().iter().any(|own| is_reproducer(&own.path)) {
            config.c.needs_target = true;
        }
        let layout = detect_layout(tree, config)?;
        job.run(Task::Judge(split_candidate("user", patch, tests, &*layout)), observer.clone())
    };
    // One more than there are cores, so that a core has work while a run is between trials.
    let at_once = workspace.executor(request.jobs)?.0.jobs() + 1;
    let results = parallel::map_until(at_once, &distinct, |patch| Ok(judge(patch, workspace.clone())), Result::is_err)?;
    let results: Vec<Finished> = results.into_iter().collect::<Result<_, _>>()?;
    workspace.models.finish(request);
    let result = |patch| distinct.iter().zip(&results).find(|(own, _)| **own == patch).map(|(_, own)| own.clone());
    Ok(patches.iter().filter_map(result).collect())
}

pub fn open_patches(request: &Request, source: &PatchSource) -> Result<(Workspace, Vec<ChangeSet>), Error> {
    let reference = if let PatchSource::Since(reference) = source { Some(reference.as_str()) } else { None };
    let workspace = Workspace::open(request, reference)?;
    let patches = match source {
        PatchSource::Files(paths) => read_patches(&workspace, paths)?,
        PatchSource::Since(reference) => vec![changes_since(&workspace, reference)?],
    };
    Ok((workspace, patches))
}

fn read_patches(workspace: &Workspace, paths: &[PathBuf]) -> Result<Vec<ChangeSet>, Error> {
    let read = |path: &PathBuf| {
        let named = |error| Error::InPatch { path: path.clone(), source: Box::new(error) };
        apply(&read_file(path)?, &workspace.tree).map_err(|error| if paths.len() > 1 { named(error) } else { error })
    };
    paths.iter().map(read).collect()
}

fn changes_since(workspace: &Workspace, reference: &str) -> Result<ChangeSet, Error> {
    let head = snapshot(&workspace.store, &workspace.directory)?;
    if let Some(link) = changed_links(&workspace.tree, &head).into_iter().next() {
        return Err(Error::ChangedLink(link));
    }
    let patch = changes_between(&workspace.tree, &head)?;
    if patch.is_empty() { Err(Error::NoChanges(reference.to_owned())) } else { Ok(patch) }
}
