//! One upstream commit, taken to each of several branches and judged there.

mod upstream;

use std::fs;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

use provefix_evidence::{Candidate, ChangeSet, Event, FileChange, Finding, NotReproduced, Verdict};
use provefix_project::git::{self, Pick};
use provefix_project::{Layout, Role, changes_between, detect_layout, snapshot, snapshot_commit};
use provefix_verify::{Showing, split_candidate};

use self::upstream::Upstream;
use crate::inputs::apply;
use crate::job::{Job, Task};
use crate::models::Models;
use crate::research::research_one;
use crate::workspace::Workspace;
use crate::{Error, Finished, Observer, Request};

pub struct Backports<'a> {
    pub commit: &'a str,
    pub onto: &'a [String],
    /// Make a new branch in the user's repository for each verified commit.
    pub publish: bool,
}

pub enum Ported {
    /// With the reason.
    NotAffected(String),
    Conflict {
        /// The project's folder in a repository in which the cherry-pick is under way.
        work_tree: PathBuf,
        files: Vec<String>,
    },
    Judged {
        finished: Box<Finished>,
        /// The commit as `git am` takes it, unless something speaks against it.
        patch: Option<PathBuf>,
        branch: Option<String>,
    },
}

impl Ported {
    pub fn is_settled(&self) -> bool {
        match self {
            Self::NotAffected(_) => true,
            Self::Conflict { .. } => false,
            Self::Judged { finished, .. } => finished.report.verdict == Verdict::Verified,
        }
    }
}

/// One result for each branch. One that does not install leaves the others standing.
pub fn backport(
    request: &Request,
    findings: Vec<Finding>,
    backports: &Backports<'_>,
    observer: Observer,
) -> Result<Vec<Result<Ported, Error>>, Error> {
    let mut current = Workspace::open(request, None)?;
    let resolve = |name: &str| git::resolve(&current.directory, name);
    let commit = resolve(backports.commit)?;
    let tips = backports.onto.iter().map(|name| resolve(name)).collect::<Result<Vec<_>, _>>()?;
    let finding = research_one(request, &mut current, findings, false)?;
    let request = &Request { finding, ..request.clone() };
    Models::connect(request, &mut current)?;
    current.executor(request.jobs)?;
    let mut upstream = Upstream::new(request, &current, commit, observer.clone())?;
    let port = |(name, tip): (&String, String)| {
        observer(&Event::Stage { text: format!("backporting onto {name}") });
        let branch = backports.publish.then(|| format!("backport-{}-{}", &upstream.commit[..8], file_name(name)));
        port(request, current.at_commit(request, &tip)?, &mut upstream, branch, &observer)
    };
    let results = backports.onto.iter().zip(tips).map(port).collect();
    current.models.finish(request);
    Ok(results)
}

/// A reference's name as part of a file's or a branch's.
pub fn file_name(reference: &str) -> String {
    reference.replace(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter), "-")
}

fn port(
    request: &Request,
    workspace: Workspace,
    upstream: &mut Upstream<'_>,
    branch: Option<String>,
    observer: &Observer,
) -> Result<Ported, Error> {
    let (started, tip) = (Instant::now(), workspace.base_commit.clone().unwrap_or_default());
    let (mut job, given) = Job::open(request, Workspace { started, ..workspace })?;
    let Workspace { directory, tree, config, home, .. } = job.workspace.clone();
    let (layout, runs) = (detect_layout(&tree, &config)?, request.artifacts.as_ref().unwrap_or(&home.runs));
    let top = private_folder(runs)?;
    let pick = Pick::new(&directory, top.path(), [&upstream.commit, &tip], &*layout)?;
    let changes = picked_changes(&job.workspace, &pick, upstream, &*layout)?;
    if changes.is_empty() && pick.conflicts.is_empty() {
        return Ok(Ported::NotAffected("the branch has the commit's changes already".to_owned()));
    }
    let mut candidate = split_candidate("upstream", &changes, given, &*layout);
    let reason = match job.try_on_base(&candidate.tests, observer.clone())? {
        Showing::Not(NotReproduced::ProbesStopped, _) if upstream.shows_flaw()? => {
            Some("the tests fail before upstream's commit, and pass on this branch as it is")
        }
        Showing::Not(NotReproduced::NotReached, _) if upstream.is_absent_from(&tree, &*layout) => {
            Some("the tests cannot run on this branch, which has no function or line that the commit changes")
        }
        _ => None,
    };
    if let Some(reason) = reason {
        return Ok(Ported::NotAffected(reason.to_owned()));
    } else if !pick.conflicts.is_empty() {
        let _kept = top.keep();
        return Ok(Ported::Conflict { work_tree: pick.folder(), files: pick.conflicts });
    }
    let origin = format!("The patch is commit {}, merged three ways onto {tip}.", upstream.commit);
    candidate = Candidate { notes: [vec![origin], pick.notes.clone()].concat(), ..candidate };
    let finished = Box::new(job.run(Task::Judge(candidate), observer.clone())?);
    let verdict = finished.report.verdict;
    let patch = matches!(verdict, Verdict::Verified | Verdict::Plausible)
        .then(|| runs.join(format!("backport_{}.patch", finished.run_dir.file_name().unwrap_or_default().display())));
    if let Some(path) = &patch {
        let (mail, file) = (pick.mail()?, fs::File::options().write(true).create_new(true).mode(0o600).open(path));
        file.and_then(|mut file| file.write_all(&mail)).map_err(Error::io(path))?;
    }
    let branch = branch.filter(|_| verdict == Verdict::Verified);
    branch.iter().try_for_each(|branch| pick.publish(&directory, branch))?;
    Ok(Ported::Judged { finished, patch, branch })
}

fn private_folder(parent: &Path) -> Result<tempfile::TempDir, Error> {
    let make = || {
        fs::create_dir_all(parent)?;
        let private = fs::Permissions::from_mode(0o700);
        tempfile::Builder::new().prefix("backport_").permissions(private).tempdir_in(parent.canonicalize()?)
    };
    make().map_err(Error::io(parent))
}

/// What the pick does to the branch's tree. A file in conflict counts as upstream's if it is a test, else as unchanged.
fn picked_changes(
    workspace: &Workspace,
    pick: &Pick,
    upstream: &Upstream<'_>,
    layout: &dyn Layout,
) -> Result<ChangeSet, Error> {
    let (store, folder) = (&workspace.store, pick.folder());
    let before = snapshot_commit(store, &folder, git::ONTO)?;
    let is_done = pick.conflicts.is_empty();
    let after = if is_done { snapshot_commit(store, &folder, "HEAD")? } else { snapshot(store, &folder)? };
    let changes = changes_between(&before, &after)?;
    let is_unseen = |path: &String| {
        is_done && layout.role(path) != Role::Prose && changes.files().iter().all(|change| change.path != *path)
    };
    if let Some(path) = pick.changed()?.into_iter().find(is_unseen) {
        return Err(Error::CannotJudge(path));
    }
    let settled = |change: &FileChange| match pick.conflicts.contains(&change.path) {
        true => upstream.test(&change.path).map(|after| FileChange { after: Some(after), ..change.clone() }),
        false => Some(change.clone()),
    };
    let changes: ChangeSet = changes.files().iter().filter_map(settled).collect();
    // The user's checkout may have other line endings than the new one.
    if changes.is_empty() { Ok(changes) } else { apply(&changes.to_patch(), &workspace.tree) }
}
