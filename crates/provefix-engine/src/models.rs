//! Which models a command may ask, and their turn in a run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use provefix_evidence::{GateResult, Recipient, Run, Verdict};
use provefix_http::Mode;
use provefix_model::{Client, Consultant, Settings};
use provefix_project::Config;
use provefix_repair::{Brief, Search, search_with_models};
use provefix_verify::{Auditor, Session};

use crate::home::Home;
use crate::inputs::read_file;
use crate::workspace::Workspace;
use crate::{Error, Request};

/// What flags say about models.
#[derive(Clone, Debug, Default)]
pub struct ModelChoice {
    /// They win over the configuration's.
    pub settings: Settings,
    /// Leave out the proposers that cost nothing.
    pub only: bool,
    /// Upstream's fix as a patch, to be adapted.
    pub upstream: Option<PathBuf>,
    /// Set by a command that makes several requests under one budget.
    pub shared: Option<Arc<Client>>,
}

#[derive(Clone, Default)]
pub enum Models {
    #[default]
    Absent,
    Client(Arc<Client>),
    /// A rerun asks none, and keeps the first run's audit.
    KeptAudit(GateResult),
}

impl ModelChoice {
    /// Over the user's own configuration and the `named` one, for a command that has no project.
    pub(crate) fn resolved(&self, named: Option<&Path>, home: &Home) -> Result<Settings, Error> {
        Ok(self.settings.clone().over(Config::load(None, named, Some(&home.config))?.0.models))
    }

    /// `None` if no model is configured or asked for.
    pub(crate) fn client(
        &self,
        settings: Settings,
        request: &Request,
        home: &Home,
    ) -> Result<Option<Arc<Client>>, Error> {
        let is_wanted = settings.has_endpoint() || settings.model.is_some() || self.only || self.upstream.is_some();
        if self.shared.is_some() || !is_wanted || *request.http.mode() == Mode::Offline || request.finding.embargo {
            return Ok(self.shared.clone());
        }
        Ok(Some(Arc::new(Client::new(settings, request.http.clone(), home.cache.join("replies"))?)))
    }
}

impl Models {
    /// Once for a command, so that its runs share the budget.
    pub fn connect(request: &Request, workspace: &mut Workspace) -> Result<(), Error> {
        let settings = request.models.settings.clone().over(workspace.config.models.clone());
        let is_configured = settings.has_endpoint();
        match request.models.client(settings, request, &workspace.home)? {
            Some(client) => workspace.models = Self::Client(client),
            None if is_configured => {
                let cause = if request.finding.embargo { "the embargo" } else { "--offline" };
                workspace.notes.push(format!("No model was asked, because of {cause}."));
            }
            None => {}
        }
        Ok(())
    }

    /// For a command that ran to its end.
    pub fn finish(&self, request: &Request) {
        if let (Self::Client(client), None) = (self, &request.models.shared) {
            client.finish();
        }
    }

    /// One finding of several may be under embargo.
    pub fn withhold(request: &Request, workspace: &mut Workspace) {
        if let (Self::Client(_), Err(refusal)) = (&workspace.models, request.finding.may_go_to(Recipient::Model)) {
            workspace.models = Self::Absent;
            workspace.notes.push(format!("No model was asked: {refusal}."));
        }
    }

    pub fn consultant<'a>(&'a self, run: &'a Run) -> Option<Consultant<'a>> {
        if let Self::Client(client) = self { Some(Consultant::new(client, run)) } else { None }
    }

    pub fn auditor<'a>(&'a self, consultant: Option<&'a Consultant<'a>>) -> Option<Auditor<'a>> {
        if let Self::KeptAudit(first) = self { Some(Auditor::Kept(first)) } else { consultant.map(Auditor::Model) }
    }
}

/// The `free` proposers go first.
pub fn then_models(
    request: &Request,
    session: &Session<'_>,
    models: Option<&Consultant<'_>>,
    brief: &Brief<'_>,
    free: impl FnOnce() -> Result<Search, Error>,
) -> Result<Search, Error> {
    let Some(models) = models else { return free() };
    let upstream = request.models.upstream.as_deref().map(read_file).transpose()?;
    match (!request.models.only).then(free).transpose()? {
        Some(found) if found.judgement.verdict == Verdict::Verified => Ok(found),
        earlier => Ok(search_with_models(session, models, brief, upstream.as_deref(), earlier)?),
    }
}
