//! Trials on the base that end in no verdict, and so keep no run folder.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use provefix_agent::Scratch;
use provefix_evidence::{Event, Finding, Run};
use provefix_project::Project;
use provefix_sandbox::{Budgeted, Executor};
use provefix_verify::{Change, Estimate, Session, Settings};

use crate::job::Job;
use crate::verify::open_patches;
use crate::workspace::Workspace;
use crate::{Error, Observer, PatchSource, Request};

pub struct Lab {
    executor: Arc<dyn Executor>,
    base: Box<dyn Project>,
    settings: Settings,
    results: Option<PathBuf>,
    deadline: Option<Instant>,
    run: Run,
    _folder: tempfile::TempDir,
}

impl Lab {
    pub fn open(job: &mut Job<'_>, observer: Observer) -> Result<Self, Error> {
        let (executor, _) = job.workspace.executor(job.request.jobs)?;
        let stage = |text: &str| observer(&Event::Stage { text: text.to_owned() });
        let base = provefix_project::prepare(&*executor, &job.workspace.tree, &job.workspace.config, &stage)?;
        let folder = Scratch::private_folder()?;
        Ok(Self {
            executor,
            base,
            settings: job.settings(),
            results: (!job.request.cold).then(|| job.workspace.home.cache.join("results")),
            deadline: job.request.deadline,
            run: Run::create(folder.path())?.observed_by(move |event| observer(event)),
            _folder: folder,
        })
    }

    pub fn without_memory(self) -> Self {
        Self { results: None, ..self }
    }

    pub fn jobs(&self) -> usize {
        self.executor.jobs()
    }

    pub fn with_session<T>(&self, finding: &Finding, work: impl FnOnce(&Session<'_>) -> T) -> T {
        let executor = Budgeted { inner: &*self.executor, deadline: self.deadline };
        let session = Session::new(&executor, &self.run, &*self.base, finding, &self.settings, fastrand::u32(..));
        work(&session.with_memory(self.results.clone()))
    }
}

/// What the suite would cost for one candidate: the first of the `patches`, or else a fix at the findings' places.
pub fn estimate(
    request: &Request,
    patches: Option<&PatchSource>,
    findings: &[Finding],
    observer: Observer,
) -> Result<Estimate, Error> {
    let (workspace, change) = match patches {
        Some(source) => open_patches(request, source).map(|(workspace, all)| (workspace, Change::of(&all[0])))?,
        None => {
            let paths = findings.iter().flat_map(|finding| &finding.location).map(|place| place.path.clone()).collect();
            (Workspace::open(request, None)?, Change { paths, acts_on_load: false })
        }
    };
    let lab = Lab::open(&mut Job::open(request, workspace)?.0, observer)?;
    Ok(lab.with_session(&request.finding, |session| session.estimate(change))?)
}
