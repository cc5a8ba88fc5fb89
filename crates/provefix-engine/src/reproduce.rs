//! Runs a request's tests, input or script on a tree alone. There is no verdict, so no run folder is kept.

use provefix_evidence::{ChangeSet, Event};
use provefix_project::git;
use provefix_verify::Showing;

use crate::job::Job;
use crate::trying::Lab;
use crate::workspace::{Workspace, as_version};
use crate::{Error, Observer, Request};

/// With a `reference`, the base is the merge base with it.
pub fn reproduce(request: &Request, reference: Option<&str>, observer: Observer) -> Result<Showing, Error> {
    show(request, Workspace::open(request, reference)?, observer)
}

/// One result for each branch, tag, commit or released version. One that does not install leaves the others standing.
pub fn reproduce_at(
    request: &Request,
    names: &[String],
    observer: Observer,
) -> Result<Vec<Result<Showing, Error>>, Error> {
    let mut current = Workspace::open(request, None)?;
    let commit = |name: &String| match git::resolve(&current.directory, name) {
        Err(_) if as_version(name).is_some() => Ok(None),
        found => found.map(Some),
    };
    let commits = names.iter().map(commit).collect::<Result<Vec<_>, _>>()?;
    let (executor, _) = current.executor(request.jobs)?;
    let at = |(name, commit): (&String, Option<String>)| {
        observer(&Event::Stage { text: format!("trying {name}") });
        let workspace = match commit {
            Some(commit) => current.at_commit(request, &commit)?,
            None => {
                Workspace { tree: current.release(&*executor, as_version(name).unwrap_or(name))?, ..current.clone() }
            }
        };
        show(request, workspace, observer.clone())
    };
    Ok(names.iter().zip(commits).map(at).collect())
}

fn show(request: &Request, workspace: Workspace, observer: Observer) -> Result<Showing, Error> {
    let (mut job, tests) = Job::open(request, workspace)?;
    if tests.is_empty() {
        return Err(Error::NoReproducer);
    }
    job.try_on_base(&tests.into_iter().collect(), observer)
}

impl Job<'_> {
    pub fn try_on_base(&mut self, tests: &ChangeSet, observer: Observer) -> Result<Showing, Error> {
        let lab = Lab::open(self, observer)?.without_memory();
        Ok(lab.with_session(&self.request.finding, |session| session.try_on_base(tests))?)
    }
}
