//! Runs a request's tests or input on the base alone.

use provefix_agent::Scratch;
use provefix_evidence::{Event, Run};
use provefix_verify::{Session, Showing};

use crate::job::Job;
use crate::workspace::Workspace;
use crate::{Error, Observer, Request};

/// With a `reference`, the base is the merge base with it. There is no verdict, so no run folder is kept.
pub fn reproduce(request: &Request, reference: Option<&str>, observer: Observer) -> Result<Showing, Error> {
    let (mut job, tests) = Job::open(request, Workspace::open(request, reference)?)?;
    if tests.is_empty() {
        return Err(Error::NoReproducer);
    }
    let (executor, _) = job.workspace.executor(request.jobs)?;
    let stage = |text: &str| observer(&Event::Stage { text: text.to_owned() });
    let base = provefix_project::prepare(&*executor, &job.workspace.tree, &job.workspace.config, &stage)?;
    let (folder, settings) = (Scratch::private_folder()?, job.settings());
    let run = Run::create(folder.path())?.observed_by(move |event| observer(event));
    let session = Session::new(&*executor, &run, &*base, &request.finding, &settings, fastrand::u32(..));
    Ok(session.try_on_base(&tests.into_iter().collect())?)
}
