//! Where a project comes from and where its fix goes, against a GitHub on loopback.

mod action;
mod attestation;
mod import;
mod pull_requests;

use std::process::Command;

use provefix_github::double::{GitHubDouble, Settings};
use provefix_http::double::{Double, Reply};

use crate::case::Case;
use crate::examples::{BOOK, injection};
use crate::folder::Folder;
use crate::outcome::Outcome;

const REPOSITORY: &str = "shop/orders";

/// A project that is committed, and served by the double.
struct Hosted {
    case: Case,
    github: GitHubDouble,
    address: String,
    /// Stands in for the advisory services, and knows nothing.
    nowhere: Double,
}

impl Hosted {
    fn new(case: Case, settings: Settings) -> Self {
        case.project.commit();
        let (github, nowhere) = (GitHubDouble::start(), Double::start(|_| Reply::new(404, "")));
        Self { address: github.add(REPOSITORY, &case.project.0, settings), case, github, nowhere }
    }

    fn with_one_flaw(settings: Settings) -> Self {
        let repair = |project: &Folder| {
            project.replace(
                BOOK,
                "f\"SELECT name, city FROM contacts WHERE city = '{city}'\"",
                "\"SELECT name, city FROM contacts WHERE city = ?\", (city,)",
            )
        };
        Self::new(injection().base(repair), settings)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.case.command(arguments);
        command.args(["--json", "--artifacts", "runs"]).envs(self.environment());
        command
    }

    fn environment(&self) -> impl Iterator<Item = (&'static str, String)> {
        ["PROVEFIX_OSV_URL", "PROVEFIX_NVD_URL"]
            .map(|name| (name, self.nowhere.url()))
            .into_iter()
            .chain(self.github.environment())
    }

    fn propose(&self, what: &str, more: &[&str]) -> Outcome {
        Outcome::of(self.command(&["fix", what, "-C", &self.address, "--pr"]).args(more))
    }

    fn branches(&self) -> String {
        self.github.git(REPOSITORY, &["for-each-ref", "--format=%(refname:short)", "refs/heads"])
    }

    fn was_written_to(&self) -> bool {
        self.github.seen().iter().any(|seen| seen.method != "GET" && seen.path.starts_with("/repos/"))
    }
}
