//! What agents get: the configured one as the proposer, and the context for one that asks by itself.

use std::path::PathBuf;

use provefix_agent::{Agent, Assignment, Scratch};
use provefix_evidence::{EvidenceBundle, Recipient};
use provefix_project::detect_layout;
use provefix_repair::suspects;
use serde_json::{Value, json};

use crate::home::Home;
use crate::job::Job;
use crate::workspace::Workspace;
use crate::{Error, Request};

const MOST_SUSPECTS: usize = 50;

/// `None` without an `[agent]`, and under embargo.
pub fn configured(request: &Request, workspace: &mut Workspace) -> Option<Agent> {
    let config = workspace.config.agent.clone()?;
    if let Err(refusal) = request.finding.may_go_to(Recipient::Agent) {
        workspace.notes.push(format!("The configured agent was not asked: {refusal}."));
        return None;
    }
    Some(Agent {
        config,
        evidence: evidence(request),
        allowed: workspace.config.allow.clone(),
        http: request.http.clone(),
        token_file: token_file(&workspace.home),
    })
}

/// Where `agent-server` keeps its token, for clients of the same user.
pub fn agent_token_file() -> Result<PathBuf, Error> {
    Ok(token_file(&Home::find()?))
}

fn token_file(home: &Home) -> PathBuf {
    home.runs.with_file_name("agent-token")
}

/// The evidence may be any file that the user wants kept.
fn evidence(request: &Request) -> Option<EvidenceBundle> {
    provefix_intake::read_evidence(request.evidence.as_deref()?).ok()
}

/// What a command would find in its `{context}` file. A finding without a place gets the suspected ones. Nothing is run.
pub fn context(request: &Request) -> Result<Value, Error> {
    request.finding.may_go_to(Recipient::Agent)?;
    let (Job { workspace, test_files, .. }, _) = Job::open(request, Workspace::open(request, None)?)?;
    let mut finding = request.finding.clone();
    let places = match finding.location {
        Some(_) => Vec::new(),
        None => suspects(&workspace.tree, &*detect_layout(&workspace.tree, &workspace.config)?, &finding),
    };
    if let [only] = &places[..] {
        finding.location = Some(only.clone());
    }
    let assignment = Assignment { finding, regression_tests: test_files, ..Assignment::default() };
    let scratch = Scratch::of(&workspace.tree)?;
    let mut context = assignment.context(evidence(request).as_ref(), &workspace.config.allow, &scratch);
    context["suspects"] = json!(places[..places.len().min(MOST_SUSPECTS)]);
    Ok(context)
}
