use provefix_evidence::Hint;

use crate::Slug;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Http(#[from] provefix_http::Error),
    #[error("GitHub has no repository {0}, or the token may not see it")]
    NoRepository(Slug),
    #[error("{0} has no branch `{1}`")]
    NoBranch(Slug, String),
    #[error("the commit {commit} is not on the branch `{branch}` of {repository}")]
    NotOnBranch { repository: Slug, branch: String, commit: String },
    #[error("the token may neither push to {0} nor fork it")]
    CannotFork(Slug, #[source] provefix_http::Error),
    #[error("the fork {0} was not ready within five minutes")]
    ForkNotReady(Slug),
    #[error("the branch `{1}` of {0} holds a commit that provefix did not make")]
    BranchTaken(Slug, String),
    #[error("{0} does not allow draft pull requests, so none was opened; the fix is on the branch `{1}`")]
    NoDrafts(Slug, String),
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Http(error) => return error.hint(),
            Self::NoRepository(_) => "check the address, and what GITHUB_TOKEN gives access to",
            Self::NoBranch(..) | Self::NotOnBranch { .. } => "push your commits, or name their branch with --pr-base",
            Self::CannotFork(..) => "let the token write contents and pull requests, or use a user's token",
            Self::ForkNotReady(_) => "try again later",
            Self::BranchTaken(..) => "open a pull request from that branch, or delete it",
            Self::NoDrafts(..) => "open an ordinary pull request from that branch yourself",
        };
        Some(hint.to_owned())
    }
}
