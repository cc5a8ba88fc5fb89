//! What is looked up about a finding before any trial, and the fixed release that its advisory names.

use provefix_evidence::Finding;
use provefix_http::Mode;
use provefix_project::Project;
use provefix_research::{Addresses, Researched, Researcher, Sources};
use provefix_sandbox::{Executor, Tree};

use crate::workspace::Workspace;
use crate::{Error, Request};

/// An id that is found nowhere is an error when `is_needed`. Otherwise the run goes on, and its report says so.
pub fn research(
    request: &Request,
    workspace: &mut Workspace,
    findings: Vec<Finding>,
    is_needed: bool,
) -> Result<Vec<Finding>, Error> {
    let config = workspace.config.research.clone();
    let addresses =
        Addresses { osv: config.osv_url, github: config.github_url, nvd: config.nvd_url, tavily: config.tavily_url };
    let sources = Sources::new([request.advisories.clone(), config.advisories].concat(), addresses)?;
    let mut researcher = Researcher::new(sources, request.http.clone(), workspace.home.cache.join("advisories"));
    let research = |finding: Finding| {
        let embargo = finding.embargo || request.finding.embargo;
        let Researched { finding, is_unknown, mut notes } = researcher.research(Finding { embargo, ..finding })?;
        if let Some(id) = finding.advisory.clone().filter(|_| is_unknown) {
            if is_needed {
                return Err(provefix_research::Error::NotFound { id, reasons: notes }.into());
            }
            notes.push(format!("No record of {id} was found, so nothing here was compared with it."));
        }
        notes.retain(|note| !workspace.notes.contains(note));
        workspace.notes.extend(notes);
        Ok(finding)
    };
    findings.into_iter().map(research).collect()
}

pub fn research_one(
    request: &Request,
    workspace: &mut Workspace,
    findings: Vec<Finding>,
    is_needed: bool,
) -> Result<Finding, Error> {
    match findings.len() {
        1 => Ok(research(request, workspace, findings, is_needed)?.remove(0)),
        count => Err(Error::SeveralFindings(count)),
    }
}

/// Whether `fix` was given an id alone, and was free to look it up.
pub fn has_only_an_id(request: &Request, findings: &[Finding]) -> bool {
    let is_bare = matches!(findings, [own] if own.cwe.is_none() && own.location.is_none() && !own.embargo);
    let is_free = *request.http.mode() != Mode::Offline && !request.finding.embargo;
    let has_reproducer = !request.tests.is_empty() || request.reproducer.is_some() || request.script.is_some();
    is_bare && is_free && !has_reproducer && request.oracle.is_none()
}

pub struct FixedRelease {
    pub version: String,
    pub tree: Tree,
    pub project: Box<dyn Project>,
}

/// The first release after the project's own that the advisory calls fixed. One that cannot be had is only noted.
pub fn fixed_release(
    workspace: &mut Workspace,
    executor: &dyn Executor,
    base: &dyn Project,
    finding: &Finding,
) -> Option<FixedRelease> {
    let version = base.dependencies()?.fixed_release(&finding.affected)?;
    let fetch = || {
        let tree = workspace.release(executor, &version)?;
        Ok::<_, Error>(FixedRelease { version: version.clone(), project: base.other_release(executor, &tree)?, tree })
    };
    let fetched = fetch();
    workspace.notes.push(match &fetched {
        Ok(_) => format!("The oracle is release {version}, which the advisory calls fixed."),
        Err(error) => format!("Release {version}, which the advisory calls fixed, is not the oracle: {error}"),
    });
    fetched.ok()
}
