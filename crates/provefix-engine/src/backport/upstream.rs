//! The commit to backport, and the two grounds on which a branch can do without it.

use std::collections::BTreeSet;

use provefix_evidence::{Candidate, File};
use provefix_project::{Layout, Role, changes_between, detect_layout, git};
use provefix_sandbox::Tree;
use provefix_verify::{Showing, revision, split_candidate};

use crate::job::Job;
use crate::workspace::Workspace;
use crate::{Error, Observer, Request};

/// A shorter line, such as a lone `return`, is in any project.
const SHORTEST_LINE: usize = 16;

pub struct Upstream<'a> {
    pub commit: String,
    /// On the commit's first parent.
    job: Job<'a>,
    candidate: Candidate,
    /// The names of the old functions that the commit changes, and the lines that it removes.
    traces: BTreeSet<String>,
    shows_flaw: Option<bool>,
    observer: Observer,
}

impl<'a> Upstream<'a> {
    pub fn new(request: &'a Request, current: &Workspace, commit: String, observer: Observer) -> Result<Self, Error> {
        let parent = git::resolve(&current.directory, &format!("{commit}^"))?;
        let (job, given) = Job::open(request, current.at_commit(request, &parent)?)?;
        let Workspace { tree, config, .. } = &job.workspace;
        let layout = detect_layout(tree, config)?;
        let changes = changes_between(tree, &current.at_commit(request, &commit)?.tree)?;
        let candidate = split_candidate("upstream", &changes, given, &*layout);
        let mut traces = BTreeSet::new();
        for change in candidate.fix.files().iter().filter(|change| layout.role(&change.path) == Role::Source) {
            let revision = revision(change);
            let old = revision.affected_functions().into_iter().filter_map(|new| revision.before.counterpart(new));
            traces.extend(old.flat_map(|function| function.names.clone()));
            let [before, after] =
                [&change.before, &change.after].map(|file| file.as_ref().and_then(File::text).unwrap_or_default());
            let removed =
                before.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE && !after.contains(line));
            traces.extend(removed.map(str::to_owned));
        }
        Ok(Self { commit, job, candidate, traces, shows_flaw: None, observer })
    }

    /// Tests that pass before the fix too say nothing by passing on a branch.
    pub fn shows_flaw(&mut self) -> Result<bool, Error> {
        if self.shows_flaw.is_none() {
            let showing = self.job.try_on_base(&self.candidate.tests, self.observer.clone())?;
            self.shows_flaw = Some(matches!(showing, Showing::Flaw(_)));
        }
        Ok(self.shows_flaw == Some(true))
    }

    /// By text, in every source file, since code may have moved further than git can follow.
    pub fn is_absent_from(&self, tree: &Tree, layout: &dyn Layout) -> bool {
        let has_trace = |path: &str| match tree.read(path) {
            Ok(Some(file)) => {
                let text = String::from_utf8_lossy(&file.bytes);
                self.traces.iter().any(|trace| text.contains(trace))
            }
            _ => true,
        };
        let mut sources = tree.paths().filter(|path| layout.role(path) == Role::Source && !tree.is_link(path));
        !self.traces.is_empty() && !sources.any(has_trace)
    }

    pub fn test(&self, path: &str) -> Option<File> {
        self.candidate.tests.files().iter().find(|change| change.path == path)?.after.clone()
    }
}
