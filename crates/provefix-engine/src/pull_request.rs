//! `fix --pr`: one draft pull request, with a commit for each verified fix.

use std::path::Path;

use provefix_evidence::{Candidate, Finding, Hint, Recipient, Sha256, Verdict, summary};
use provefix_github::{Commit, Draft, GitHub, LONGEST_BODY, PullRequest, Repository, Slug};
use provefix_http::Mode;
use provefix_project::git::Position;
use provefix_project::snapshot_commit;

use crate::workspace::Workspace;
use crate::{Batch, Error, Finished, Observer, Request};

#[derive(Debug, thiserror::Error)]
pub enum PullRequestError {
    #[error("no pull request is opened with --offline or --replay")]
    Offline,
    #[error("a pull request needs GITHUB_TOKEN")]
    NoToken,
    #[error("the project is no clone of a repository on {0}")]
    NotOnGitHub(String),
    #[error("the project differs from its last commit, so a pull request would not hold what was verified")]
    Uncommitted,
    #[error("the fix changes `{0}`, which belongs to a submodule")]
    InSubmodule(String),
    #[error("{0} is public and the flaw has no public advisory, so nothing was pushed; the verified fix is in {1}")]
    Undisclosed(Slug, String),
    #[error(transparent)]
    GitHub(#[from] provefix_github::Error),
}

impl Hint for PullRequestError {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Offline => "leave out one of the two",
            Self::NoToken => "set it to a token that may write contents and pull requests",
            Self::NotOnGitHub(_) => "give -C the repository's address, or a clone whose `origin` is there",
            Self::Uncommitted => "commit and push your changes or stash them, and keep inputs outside the folder",
            Self::InSubmodule(_) => "run provefix on the submodule's own repository",
            Self::Undisclosed(..) => "report it to the maintainers in private, or add --disclose to publish it",
            Self::GitHub(error) => return error.hint(),
        };
        Some(hint.to_owned())
    }
}

impl From<provefix_github::Error> for Error {
    fn from(error: provefix_github::Error) -> Self {
        PullRequestError::from(error).into()
    }
}

/// Where a pull request will go.
pub struct Destination {
    github: GitHub,
    repository: Repository,
    base: String,
    position: Position,
    /// Of the commit that the pull request starts from.
    tree: Sha256,
}

/// A verified fix, and what tells its finding from every other.
struct Fix<'a> {
    finding: &'a Finding,
    finished: &'a Finished,
    candidate: &'a Candidate,
    identity: String,
}

impl Destination {
    /// Refuses what can be known before any trial.
    pub fn find(request: &Request, findings: &[Finding], base: Option<String>) -> Result<Self, Error> {
        findings.iter().chain([&request.finding]).try_for_each(|finding| finding.may_go_to(Recipient::PullRequest))?;
        if matches!(request.http.mode(), Mode::Offline | Mode::Replay(_)) {
            return Err(PullRequestError::Offline.into());
        }
        let workspace = Workspace::open(request, None)?;
        let github = GitHub::from_environment(workspace.config.research.github_url, request.http.clone())?;
        if !github.has_token() {
            return Err(PullRequestError::NoToken.into());
        }
        let elsewhere = || PullRequestError::NotOnGitHub(github.site_address());
        let position = Position::of(&workspace.directory).map_err(|_| elsewhere())?;
        let (slug, branch) = match &request.imported {
            Some(imported) => (imported.repository.clone(), imported.branch.clone()),
            None => {
                (position.address.as_ref().and_then(|own| Some(github.place(own)?.repository)), position.branch.clone())
            }
        };
        let tree = snapshot_commit(&workspace.store, &workspace.directory, &position.commit)?.hash();
        if tree != workspace.tree.hash() {
            return Err(PullRequestError::Uncommitted.into());
        }
        let repository = github.repository(&slug.ok_or_else(elsewhere)?)?;
        let base = base.or(branch).unwrap_or_else(|| repository.default_branch.clone());
        github.require_on_branch(&repository.full_name, &base, &position.commit)?;
        Ok(Self { github, repository, base, position, tree })
    }

    /// `None` when no fix is verified. A finding that has a pull request, open or closed, gets no second one.
    pub fn propose(
        &self,
        request: &Request,
        batch: &Batch,
        disclose: bool,
        observer: Observer,
    ) -> Result<Option<PullRequest>, Error> {
        let fixes = self.fixes(batch);
        let Some(first) = fixes.first().filter(|_| batch.holds_together()) else { return Ok(None) };
        fixes.iter().try_for_each(|fix| fix.finished.report.finding.may_go_to(Recipient::PullRequest))?;
        if first.finished.report.inputs.base_tree != self.tree {
            return Err(PullRequestError::Uncommitted.into());
        }
        let earlier = self.github.recent_pull_requests(&self.repository.full_name, &self.base)?;
        let proposal =
            |fix: &Fix| earlier.iter().find(|pull| pull.body.as_ref().is_some_and(|body| body.contains(&fix.marker())));
        if let Some(existing) = fixes.iter().find_map(proposal) {
            let others: Vec<_> =
                fixes.iter().filter(|fix| proposal(fix).is_none()).map(|fix| fix.finding.clone()).collect();
            if others.is_empty() {
                return Ok(Some(existing.clone()));
            }
            // Each fix was verified on top of those before it, so the rest has to be proven without them.
            let again = crate::fix(request, others, None, observer.clone())?;
            return Ok(self.propose(request, &again, disclose, observer)?.or_else(|| Some(existing.clone())));
        }
        for fix in fixes.iter().filter(|_| !disclose && !self.repository.private) {
            if !self.is_published(fix.finding)? {
                let run = fix.finished.run_dir.display().to_string();
                return Err(PullRequestError::Undisclosed(self.repository.full_name.clone(), run).into());
            }
        }
        let markers: String = fixes.iter().map(|fix| fix.marker() + "\n").collect();
        let together = batch.combined.iter().map(|finished| (&finished.report, &[][..]));
        let runs: Vec<_> =
            together.chain(fixes.iter().map(|fix| (&fix.finished.report, fix.candidate.notes.as_slice()))).collect();
        let draft = Draft {
            base: self.base.clone(),
            parent: self.position.commit.clone(),
            branch: format!("provefix/{}", first.identity),
            commits: fixes.iter().map(|fix| self.commit(fix)).collect::<Result<_, _>>()?,
            title: if fixes.len() == 1 { first.title() } else { format!("Repair {} security flaws", fixes.len()) },
            body: format!("{markers}\n{}", summary(&runs, LONGEST_BODY - markers.len() - 1)),
        };
        Ok(Some(self.github.open(&self.repository.full_name, &draft)?))
    }

    fn fixes<'a>(&self, batch: &'a Batch) -> Vec<Fix<'a>> {
        let verified = batch.results.iter().filter(|(_, finished)| finished.report.verdict == Verdict::Verified);
        let fix = |(finding, finished): &'a (Finding, Finished)| {
            let candidate = finished.candidate.as_ref()?;
            let parts = [self.base.clone(), self.position.prefix.clone()].into_iter();
            let identity = Sha256::of_parts(parts.chain(identity(finding, &finished.directory, candidate))).short();
            Some(Fix { finding, finished, candidate, identity })
        };
        verified.filter_map(fix).collect()
    }

    fn is_published(&self, finding: &Finding) -> Result<bool, Error> {
        for id in finding.advisory.iter().chain(&finding.aliases) {
            if self.github.has_published(id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn commit(&self, fix: &Fix<'_>) -> Result<Commit, PullRequestError> {
        let edits = fix.candidate.fix.then(&fix.candidate.tests).edits();
        let is_repository = |folder: &Path| folder != "" && fix.finished.directory.join(folder).join(".git").exists();
        if let Some(path) = edits.keys().find(|path| Path::new(path).ancestors().any(is_repository)) {
            return Err(PullRequestError::InSubmodule(path.clone()));
        }
        Ok(Commit {
            message: format!("{}\n\nVerified by provefix, with digest\n{}.", fix.title(), fix.finished.report.digest),
            edits: edits.into_iter().map(|(path, file)| (format!("{}{path}", self.position.prefix), file)).collect(),
        })
    }
}

impl Fix<'_> {
    fn marker(&self) -> String {
        format!("<!-- provefix finding {} -->", self.identity)
    }

    /// It heads a commit's message too, where nothing can be escaped, and `Fix` before a number would close an issue.
    fn title(&self) -> String {
        let harmless = |text: &str| -> String {
            let keep = |own: char| if own.is_ascii_alphanumeric() || "._/-".contains(own) { own } else { '_' };
            text.chars().take(100).map(keep).collect()
        };
        let flaw = self.finding.advisory.as_deref().map(harmless).or(self.finding.cwe.map(String::from));
        let place = self.finding.location.as_ref().map(|location| format!(" in {}", harmless(&location.path)));
        format!("Repair {}{}", flaw.as_deref().unwrap_or("a security flaw"), place.unwrap_or_default())
    }
}

/// It stays the same when lines move, and under an advisory's other names.
fn identity(finding: &Finding, directory: &Path, candidate: &Candidate) -> Vec<String> {
    let advisory = finding.advisory.iter().chain(&finding.aliases).map(|id| id.to_ascii_uppercase()).min();
    let place = match (&finding.fingerprint, &finding.location) {
        (Some(fingerprint), _) if advisory.is_none() => vec![fingerprint.clone()],
        (_, Some(location)) => {
            let text = std::fs::read_to_string(directory.join(&location.path)).unwrap_or_default();
            let line = text.lines().nth(location.line.saturating_sub(1) as usize).unwrap_or_default();
            vec![location.path.clone(), line.trim().to_owned()]
        }
        _ if advisory.is_some() => Vec::new(),
        _ => candidate.fix.edits().into_keys().collect(),
    };
    advisory.or(finding.cwe.map(String::from)).into_iter().chain(place).collect()
}
