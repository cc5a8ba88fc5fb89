use std::path::Path;
use std::time::Instant;

use provefix_evidence::{Candidate, ChangeSet, Gate, StoredRun};
use provefix_project::{Config, snapshot, snapshot_commit};
use provefix_sandbox::Store;

use crate::home::Home;
use crate::inputs::apply;
use crate::job::{Configuration, Job, Task};
use crate::models::Models;
use crate::workspace::Workspace;
use crate::{Error, Finished, Observer, Request};

/// Judges a stored run's candidate again, from the same trees, settings and seed.
/// `directory` and the request's oracle say where those trees are now, if the cache no longer has them.
pub fn rerun(
    stored: &StoredRun,
    directory: Option<&Path>,
    request: Request,
    observer: Observer,
) -> Result<Finished, Error> {
    let (started, inputs) = (Instant::now(), &stored.report.inputs);
    let home = Home::find()?;
    let store = Store::open(&home.cache)?;
    let Configuration { config, test_files, adapter } =
        serde_json::from_slice(&stored.configuration).map_err(Error::StoredConfiguration)?;
    // The run may be someone else's, so it gets no more of this machine than its user grants.
    let (own, _) = Config::load(None, None, Some(&home.config))?;
    let allow_local = own.allow_local || request.allow_local;
    let mut config = Config { allow_local, local: own.local, network: config.network && own.network, ..config };
    config.application.iter_mut().for_each(|application| application.config.network &= own.network);

    let directory = directory.unwrap_or(&stored.origin.directory).to_owned();
    let in_folder = || match &stored.origin.base_commit {
        Some(commit) => snapshot_commit(&store, &directory, commit),
        None => snapshot(&store, &directory),
    };
    let tree =
        store.tree(inputs.base_tree)?.or_else(|| in_folder().ok()).filter(|tree| tree.hash() == inputs.base_tree);
    let tree = tree.ok_or_else(|| Error::TreeGone("base tree", directory.display().to_string()))?;
    let changes = |patch: &[u8]| if patch.is_empty() { Ok(ChangeSet::default()) } else { apply(patch, &tree) };
    let candidate = Candidate {
        proposer: "rerun".to_owned(),
        fix: changes(&stored.patch)?,
        tests: changes(&stored.tests)?,
        notes: Vec::new(),
    };
    // A run that ended before it had a test or a patch can only be made anew.
    let is_bare = candidate.fix.is_empty() && candidate.tests.is_empty() && test_files.is_empty();
    let task = if is_bare { Task::Repair(candidate.tests) } else { Task::Judge(candidate) };

    let audit = stored.report.gates.iter().find(|gate| gate.name == Gate::Audit);
    let models = audit.cloned().map_or(Models::Absent, Models::KeptAudit);
    let base_commit = stored.origin.base_commit.clone();
    let mut workspace = Workspace {
        home,
        store,
        directory,
        tree,
        base_commit,
        config,
        notes: Vec::new(),
        started,
        models,
        executor: None,
    };
    let name = request.oracle.clone().or_else(|| stored.origin.oracle.clone());
    let mut oracle = None;
    if let (Some(hash), Some(name)) = (inputs.oracle_tree, &name) {
        oracle = workspace.store.tree(hash)?;
        if oracle.is_none() {
            let (executor, _) = workspace.executor(request.jobs)?;
            let found = workspace.oracle(&*executor, name).ok().filter(|tree| tree.hash() == hash);
            oracle = Some(found.ok_or_else(|| Error::TreeGone("fixed release", name.clone()))?);
        }
    }
    let request =
        Request { finding: stored.report.finding.clone(), oracle: name.filter(|_| oracle.is_some()), ..request };
    Job { request: &request, workspace, test_files, adapter, oracle, seed: Some(stored.report.seed) }
        .run(task, observer)
}
