use base64::prelude::{BASE64_STANDARD, Engine};
use provefix_http::{Call, Client, Response, Secret, Service};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Error, Slug};

#[derive(Clone, Debug)]
pub struct GitHub {
    service: Service,
    token: Option<Secret>,
    http: Client,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Repository {
    /// As it is named now, should it have been renamed.
    pub full_name: Slug,
    pub private: bool,
    pub default_branch: String,
}

#[derive(Deserialize)]
pub(crate) struct Object {
    pub sha: String,
}

impl GitHub {
    /// `token` is a user's or an installation's, or an App's JWT.
    pub fn new(address: &str, token: Option<Secret>, http: Client) -> Result<Self, provefix_http::Error> {
        let service = Service::new("GitHub", address)?
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28")
            .bearer(token.clone());
        Ok(Self { service, token, http })
    }

    /// At `PROVEFIX_GITHUB_URL`, else at the configured address, else at github.com; with `GITHUB_TOKEN`.
    pub fn from_environment(configured: Option<String>, http: Client) -> Result<Self, provefix_http::Error> {
        let address = std::env::var("PROVEFIX_GITHUB_URL").ok().filter(|own| !own.trim().is_empty()).or(configured);
        Self::new(address.as_deref().unwrap_or("https://api.github.com"), Secret::from_variable("GITHUB_TOKEN"), http)
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// The header with which git shows the token.
    pub fn git_header(&self) -> Option<Secret> {
        let pair = format!("x-access-token:{}", self.token.as_ref()?.expose());
        Some(Secret::new(format!("Authorization: Basic {}", BASE64_STANDARD.encode(pair))))
    }

    pub fn repository(&self, slug: &Slug) -> Result<Repository, Error> {
        self.find(self.on("GET", slug, ""))?.ok_or_else(|| Error::NoRepository(slug.clone()))
    }

    /// Whether GitHub's public database has this CVE or GHSA id. An id of another kind is not asked about.
    pub fn has_published(&self, id: &str) -> Result<bool, Error> {
        let parameter = match id.split('-').next().map(str::to_ascii_uppercase).as_deref() {
            Some("CVE") => "cve_id",
            Some("GHSA") => "ghsa_id",
            _ => return Ok(false),
        };
        // Without a type, only those that GitHub has reviewed are listed.
        for kind in ["reviewed", "unreviewed"] {
            let call = self.service.get("advisories").query(parameter, id).query("type", kind);
            if self.find::<Vec<IgnoredAny>>(call)?.is_some_and(|found| !found.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes sure that a pull request from `commit` to `branch` would bring no commit but its own.
    pub fn require_on_branch(&self, repository: &Slug, branch: &str, commit: &str) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Comparison {
            ahead_by: u64,
        }
        let tip =
            self.tip(repository, branch)?.ok_or_else(|| Error::NoBranch(repository.clone(), branch.to_owned()))?;
        let call = self.on("GET", repository, "compare").segment(&format!("{tip}...{commit}"));
        if tip == commit || self.find::<Comparison>(call)?.is_some_and(|own| own.ahead_by == 0) {
            return Ok(());
        }
        Err(Error::NotOnBranch { repository: repository.clone(), branch: branch.to_owned(), commit: commit.to_owned() })
    }

    pub(crate) fn tip(&self, repository: &Slug, branch: &str) -> Result<Option<String>, Error> {
        #[derive(Deserialize)]
        struct Reference {
            object: Object,
        }
        let found = self.find::<Reference>(self.on("GET", repository, &format!("git/ref/heads/{branch}")))?;
        Ok(found.map(|reference| reference.object.sha))
    }

    pub(crate) fn on(&self, method: &'static str, repository: &Slug, path: &str) -> Call {
        self.service.call(method, &format!("repos/{repository}/{path}"))
    }

    pub(crate) fn send(&self, call: Call) -> Result<Response, provefix_http::Error> {
        self.http.send(&call)
    }

    /// The reply to a call on [`Self::service`]. Any status but 2xx is an error.
    pub fn ask<T: DeserializeOwned>(&self, call: Call) -> Result<T, provefix_http::Error> {
        self.send(call)?.success()?.json()
    }

    /// `None` for what is absent, or in a repository that is still empty.
    pub(crate) fn find<T: DeserializeOwned>(&self, call: Call) -> Result<Option<T>, Error> {
        let reply = self.send(call)?;
        Ok(if matches!(reply.status, 404 | 409) { None } else { Some(reply.success()?.json()?) })
    }
}
