use provefix_http::Retry;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Commit, Error, GitHub, Slug};

/// In characters.
pub const LONGEST_BODY: usize = 65_536;
const PAGE: usize = 100;
const RECENT_PAGES: usize = 5;

pub struct Draft {
    /// The branch that is to take it.
    pub base: String,
    /// The commit that was verified, wherever the base has moved since.
    pub parent: String,
    pub branch: String,
    pub commits: Vec<Commit>,
    pub title: String,
    pub body: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    #[serde(rename(serialize = "url"))]
    pub html_url: String,
    pub state: String,
    #[serde(skip_serializing)]
    pub body: Option<String>,
    /// False when it was there already.
    #[serde(skip_deserializing)]
    pub created: bool,
}

impl GitHub {
    /// The newest five hundred to `base`, open or not.
    pub fn recent_pull_requests(&self, repository: &Slug, base: &str) -> Result<Vec<PullRequest>, Error> {
        let call = self.on("GET", repository, "pulls").query("state", "all").query("base", base);
        let mut found = Vec::new();
        for page in 1..=RECENT_PAGES {
            let call = call.clone().query("per_page", &PAGE.to_string()).query("page", &page.to_string());
            found.extend(self.ask::<Vec<PullRequest>>(call)?);
            if found.len() < page * PAGE {
                break;
            }
        }
        Ok(found)
    }

    /// Opens the draft, unless its branch has or had a pull request: that one is given, and left as it is.
    pub fn open(&self, repository: &Slug, draft: &Draft) -> Result<PullRequest, Error> {
        let (home, commit) = self.write(repository, &draft.parent, &draft.commits)?;
        let head = format!("{}:{}", home.owner, draft.branch);
        let existing = || {
            let call = self.on("GET", repository, "pulls").query("state", "all").query("head", &head);
            self.ask::<Vec<PullRequest>>(call).map(|found| found.into_iter().next())
        };
        if let Some(existing) = existing()? {
            return Ok(existing);
        }
        self.point(&home, &draft.branch, &commit)?;
        let request =
            json!({ "title": draft.title, "body": draft.body, "head": head, "base": draft.base, "draft": true });
        match self.ask(self.on("POST", repository, "pulls").json(&request).retry(Retry::only_when_refused())) {
            Ok(opened) => Ok(PullRequest { created: true, ..opened }),
            Err(provefix_http::Error::Status { status: 422, excerpt, .. })
                if excerpt.contains("Draft pull requests") =>
            {
                Err(Error::NoDrafts(repository.clone(), head))
            }
            // Another run was quicker, or the reply was lost.
            Err(error) => Ok(existing()?.ok_or(error)?),
        }
    }
}
