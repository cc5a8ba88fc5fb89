//! Writes commits and a branch through the API, so that no clone of the user's is touched.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use provefix_evidence::Edits;
use provefix_http::Error::Status;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::Object;
use crate::{Error, GitHub, Repository, Slug};

/// Ends each commit's message. A branch is moved only while its last commit has it.
const TRAILER: &str = "Made-by: provefix";
const FORK_PATIENCE: Duration = Duration::from_secs(300);

pub struct Commit {
    pub message: String,
    /// By paths from the top of the repository.
    pub edits: Edits,
}

#[derive(Deserialize)]
struct Stored {
    sha: String,
    tree: Object,
    message: String,
}

impl GitHub {
    /// Gives the repository that took the commits, which is a fork where there is no push right, and the last commit.
    pub(crate) fn write(&self, upstream: &Slug, parent: &str, commits: &[Commit]) -> Result<(Slug, String), Error> {
        // Only trying tells: the permissions that a repository lists say nothing about an App's token.
        match self.write_to(upstream, parent, commits) {
            Err(Status { status: 403 | 404, excerpt, .. }) if !excerpt.contains("rate limit") => {
                let fork = self.fork(upstream, parent)?;
                let last = self.write_to(&fork, parent, commits)?;
                Ok((fork, last))
            }
            written => Ok((upstream.clone(), written?)),
        }
    }

    /// A branch that an interrupted run left behind is used again.
    pub(crate) fn point(&self, repository: &Slug, branch: &str, commit: &str) -> Result<(), Error> {
        let reference = json!({ "ref": format!("refs/heads/{branch}"), "sha": commit });
        let Err(refusal) = self.send(self.on("POST", repository, "git/refs").json(&reference))?.success() else {
            return Ok(());
        };
        let present = self.stored(repository, &self.tip(repository, branch)?.ok_or(refusal)?)?;
        if !present.message.trim_end().ends_with(TRAILER) {
            return Err(Error::BranchTaken(repository.clone(), branch.to_owned()));
        }
        if present.tree.sha != self.stored(repository, commit)?.tree.sha {
            let call = self.on("PATCH", repository, &format!("git/refs/heads/{branch}"));
            self.send(call.json(&json!({ "sha": commit, "force": true })))?.success()?;
        }
        Ok(())
    }

    fn stored(&self, repository: &Slug, commit: &str) -> Result<Stored, provefix_http::Error> {
        self.ask(self.on("GET", repository, "git/commits").segment(commit))
    }

    fn write_to(&self, repository: &Slug, parent: &str, commits: &[Commit]) -> Result<String, provefix_http::Error> {
        let post = |path: &str, body: Value| self.on("POST", repository, path).json(&body);
        let mut last = self.stored(repository, parent)?;
        for Commit { message, edits } in commits {
            let mut entries = Vec::new();
            for (path, file) in edits {
                let blob = file.as_ref().map(|file| {
                    let content = BASE64_STANDARD.encode(&file.bytes);
                    self.ask::<Object>(post("git/blobs", json!({ "content": content, "encoding": "base64" })))
                });
                let mode = if file.as_ref().is_some_and(|file| file.executable) { "100755" } else { "100644" };
                // A null `sha` removes the file.
                let sha = blob.transpose()?.map(|blob| blob.sha);
                entries.push(json!({ "path": path, "mode": mode, "type": "blob", "sha": sha }));
            }
            let tree: Object = self.ask(post("git/trees", json!({ "base_tree": last.tree.sha, "tree": entries })))?;
            let message = format!("{message}\n\n{TRAILER}");
            last =
                self.ask(post("git/commits", json!({ "message": message, "tree": tree.sha, "parents": [last.sha] })))?;
        }
        Ok(last.sha)
    }

    /// Asking for a fork that exists gives that one.
    fn fork(&self, upstream: &Slug, needed: &str) -> Result<Slug, Error> {
        let fork = self.ask::<Repository>(self.on("POST", upstream, "forks").json(&json!({})));
        let fork = fork.map_err(|error| Error::CannotFork(upstream.clone(), error))?.full_name;
        let started = Instant::now();
        while self.find::<Object>(self.on("GET", &fork, "git/commits").segment(needed))?.is_none() {
            if started.elapsed() > FORK_PATIENCE {
                return Err(Error::ForkNotReady(fork));
            }
            std::thread::sleep(Duration::from_millis(200) + started.elapsed() / 4);
        }
        Ok(fork)
    }
}
