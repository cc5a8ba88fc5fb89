//! A finding under embargo is judged and repaired on this machine alone.

use std::fmt;

use crate::{Error, Finding, Result};

/// Somewhere that a finding, its code or its fix could leave for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipient {
    Model,
    Agent,
    PullRequest,
    Dataset,
    Site,
}

impl Finding {
    /// To be asked before anything about this finding is handed over. The one refusal is [`Error::Embargoed`].
    pub fn may_go_to(&self, recipient: Recipient) -> Result<()> {
        if self.embargo { Err(Error::Embargoed(recipient)) } else { Ok(()) }
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Model => "model",
            Self::Agent => "agent",
            Self::PullRequest => "pull request",
            Self::Dataset => "dataset",
            Self::Site => "site",
        })
    }
}
