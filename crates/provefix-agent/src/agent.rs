use std::path::PathBuf;

use provefix_evidence::{EvidenceBundle, Recipient};
use provefix_http::Client;
use provefix_project::{AgentConfig, Route};
use provefix_sandbox::Tree;

use crate::{Assignment, Backend, Error, Scratch, hermes};

/// The agent that the user configured, for one finding.
pub struct Agent {
    pub config: AgentConfig,
    pub evidence: Option<EvidenceBundle>,
    /// What the user lets a patch do.
    pub allowed: Vec<String>,
    pub http: Client,
    /// Where a server of the same user keeps its token.
    pub token_file: PathBuf,
}

pub enum Reply {
    /// As the agent wrote it, so it may not apply.
    Patch(Vec<u8>),
    /// Why there is none.
    Nothing(String),
}

impl Agent {
    /// The agent gets a copy of `tree`, and nothing that it does there outlasts the call.
    pub fn ask(&self, tree: &Tree, assignment: &Assignment) -> Result<Reply, Error> {
        assignment.finding.may_go_to(Recipient::Agent)?;
        let scratch = Scratch::of(tree)?;
        let context = assignment.context(self.evidence.as_ref(), &self.allowed, &scratch);
        match &self.config.route {
            Route::Command(command, variables) => {
                Backend { command: command.clone(), variables: variables.clone(), timeout: self.config.timeout }
                    .run(&scratch, &context)
            }
            Route::Hermes(url) => hermes::ask(self, url, &scratch, context),
        }
    }
}
