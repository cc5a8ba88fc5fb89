//! Which addresses are repositories on the GitHub in use. Only those get its token.

use std::fmt;

use serde::Deserialize;
use url::Url;

use crate::GitHub;

/// A repository's `owner/name`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Slug {
    pub owner: String,
    pub name: String,
}

impl TryFrom<String> for Slug {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.chars().all(|own| own.is_ascii_alphanumeric() || "-_.".contains(own))
        };
        let (owner, name) =
            text.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name)).ok_or("not owner/name")?;
        Ok(Self { owner: owner.to_owned(), name: name.to_owned() })
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.owner, self.name)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    pub repository: Slug,
    /// What the page of a branch, a tag, a commit or a pull request shows. A folder may follow it.
    pub reference: Option<String>,
}

impl GitHub {
    /// `None` for an address on another host, and for a page that shows no tree.
    pub fn place(&self, address: &str) -> Option<Place> {
        let spelled_out = address.strip_prefix("git@").map(|rest| format!("ssh://git@{}", rest.replacen(':', "/", 1)));
        let url = Url::parse(spelled_out.as_deref().unwrap_or(address)).ok()?;
        let (site, is_stand_in) = self.site()?;
        let is_own = url.host_str() == site.host_str() && (url.scheme() == "ssh" || url.port() == site.port());
        if !(is_own || is_stand_in && url.host_str() == Some("github.com")) {
            return None;
        }
        let parts: Vec<String> = url.path_segments()?.filter(|part| !part.is_empty()).map(decoded).collect();
        let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
        let [owner, name, page @ ..] = parts.as_slice() else { return None };
        let reference = match page {
            [] => None,
            ["pull", number, ..] => Some(format!("refs/pull/{number}/head")),
            ["tree" | "commit", rest @ ..] | ["releases", "tag", rest @ ..] if !rest.is_empty() => Some(rest.join("/")),
            _ => return None,
        };
        let repository = format!("{owner}/{}", name.strip_suffix(".git").unwrap_or(name)).try_into().ok()?;
        Some(Place { repository, reference })
    }

    /// Where git fetches the repository from. It starts with [`Self::site_address`].
    pub fn git_address(&self, repository: &Slug) -> String {
        format!("{}{repository}.git", self.site_address())
    }

    /// With a closing slash.
    pub fn site_address(&self) -> String {
        self.site().map(|(site, _)| site.into()).unwrap_or_default()
    }

    /// The site of `api.HOST` and of `HOST/api/v3` is `HOST`. Any other address stands in for all of github.com.
    fn site(&self) -> Option<(Url, bool)> {
        let api = Url::parse(self.service().address()).ok()?;
        let (mut site, host) = (api.join("/").ok()?, api.host_str()?.strip_prefix("api."));
        let is_enterprise = api.path().trim_end_matches('/') == "/api/v3";
        if host.is_some() && !is_enterprise {
            site.set_host(host).ok()?;
        }
        Some((site, host.is_none() && !is_enterprise))
    }
}

fn decoded(part: &str) -> String {
    let as_form = part.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    url::form_urlencoded::parse(as_form.as_bytes()).map(|(text, _)| text).collect()
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use super::*;

    fn at(api: &str) -> GitHub {
        GitHub::new(api, None, provefix_http::Client::new(provefix_http::Mode::Offline)).unwrap()
    }

    #[test]
    fn the_pages_of_a_repository_give_their_reference() {
        let github = at("https://api.github.com");
        for (address, reference) in [
            ("https://github.com/a/b", None),
            ("https://github.com/a/b.git/", None),
            ("git@github.com:a/b.git", None),
            ("https://github.com/a/b/tree/release/1.2/src", Some("release/1.2/src")),
            ("https://github.com/a/b/releases/tag/v1%2B2", Some("v1+2")),
            ("https://github.com/a/b/pull/7/files", Some("refs/pull/7/head")),
        ] {
            let place = github.place(address).unwrap();
            assert_eq!(github.git_address(&place.repository), "https://github.com/a/b.git");
            assert_eq!(place.reference.as_deref(), reference);
        }
    }

    #[test]
    fn no_other_host_counts_as_the_one_that_the_token_is_for() {
        for address in
            ["https://github.com.example.org/a/b", "https://github.com@example.org/a/b", "https://github.com:8443/a/b"]
        {
            assert_eq!(at("https://api.github.com").place(address), None, "{address}");
        }
        let enterprise = at("https://code.example.org/api/v3");
        assert!(enterprise.place("https://github.com/a/b").is_none());
        assert!(enterprise.place("https://code.example.org/a/b").is_some());
    }
}
