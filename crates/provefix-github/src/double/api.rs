use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use provefix_http::double::Seen;
use serde_json::{Value, json};

use super::{INSTALLATION_TOKEN, Settings, State, TOKEN, git};
use crate::LONGEST_BODY;

type Answer = (u16, Value);
type Query = BTreeMap<String, String>;

fn refusal(status: u16, message: &str) -> Answer {
    (status, json!({ "message": message, "documentation_url": "https://docs.github.com/rest" }))
}

impl State {
    pub(super) fn answer(&mut self, seen: &Seen) -> Answer {
        let (path, query) = seen.path.split_once('?').unwrap_or((&seen.path, ""));
        let query: Query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let parts: Vec<&str> = path.split('/').skip(1).collect();
        let token = seen.header("authorization").and_then(|own| own.strip_prefix("Bearer "));
        let is_app = token.is_some_and(|token| token.split('.').count() == 3);
        let answer = match (seen.method.as_str(), parts.as_slice()) {
            ("POST", ["app", "installations", _, "access_tokens"]) if is_app => {
                Some((201, json!({ "token": INSTALLATION_TOKEN, "expires_at": "2099-01-01T00:00:00Z" })))
            }
            ("GET", ["repos", _, _, "installation"]) if is_app => Some((200, json!({ "id": 1 }))),
            _ if !matches!(token, None | Some(TOKEN | INSTALLATION_TOKEN)) => Some(refusal(401, "Bad credentials")),
            ("GET", ["advisories", id]) => {
                self.advisories.iter().find(|own| own["ghsa_id"] == *id).map(|own| (200, own.clone()))
            }
            ("GET", ["advisories"]) => {
                let fits = |own: &&Value| {
                    ["cve_id", "ghsa_id"].iter().all(|key| query.get(*key).is_none_or(|id| own[key] == *id))
                };
                Some((200, self.advisories.iter().filter(fits).cloned().collect()))
            }
            (method, ["repos", owner, name, rest @ ..]) => {
                let name = format!("{owner}/{name}");
                let settings = self.repositories.get(&name).copied();
                settings.filter(|own| token.is_some() || (own.public && method == "GET")).and_then(|settings| {
                    match (method, rest) {
                        ("GET", []) => Some((200, self.repository(&name))),
                        ("POST", ["forks"]) if token == Some(TOKEN) => Some((202, self.fork(&name, settings))),
                        ("POST", ["forks"]) => Some(refusal(403, "Resource not accessible by integration")),
                        ("GET", ["pulls"]) => Some((200, self.list(&name, &query))),
                        ("POST", ["pulls"]) => self.open(&name, seen),
                        ("GET", ["git", "commits", _]) if std::mem::take(&mut self.is_forking) => {
                            Some(refusal(409, "Git Repository is empty."))
                        }
                        _ if method != "GET" && settings.read_only => None,
                        _ => objects(&self.path(&name), method, rest, &seen.json()),
                    }
                })
            }
            _ => None,
        };
        answer.unwrap_or_else(|| refusal(404, "Not Found"))
    }

    fn repository(&self, name: &str) -> Value {
        let default_branch = git::text(&self.path(name), &["symbolic-ref", "--short", "HEAD"]);
        json!({ "full_name": name, "private": !self.repositories[name].public, "default_branch": default_branch })
    }

    fn fork(&mut self, name: &str, settings: Settings) -> Value {
        // GitHub picks another name when the user has one like it, so the client must not guess.
        let fork = format!("contributor/{}-1", name.split_once('/').unwrap().1);
        if !self.repositories.contains_key(&fork) {
            self.add(&fork, &self.path(name), Settings { read_only: false, ..settings });
            self.is_forking = true;
        }
        self.repository(&fork)
    }

    fn list(&self, name: &str, query: &Query) -> Value {
        let fits = |key: &str, value: &Value| query.get(key).is_none_or(|wanted| value == wanted);
        let number = |key: &str, default| query.get(key).map_or(default, |text| text.parse::<usize>().unwrap());
        let pulls = self.pulls.iter().rev().filter(|pull| {
            pull["base"]["repo"]["full_name"] == name
                && fits("base", &pull["base"]["ref"])
                && fits("head", &pull["head"]["label"])
        });
        pulls.skip((number("page", 1) - 1) * number("per_page", 30)).take(number("per_page", 30)).cloned().collect()
    }

    fn open(&mut self, name: &str, seen: &Seen) -> Option<Answer> {
        let (request, settings) = (seen.json(), self.repositories.get_mut(name)?);
        if settings.without_drafts && request["draft"] == true {
            return Some(refusal(422, "Draft pull requests are not supported in this repository."));
        }
        let loses_reply = std::mem::take(&mut settings.loses_a_reply);
        let (label, base) = (request["head"].as_str()?, request["base"].as_str()?);
        let (owner, branch) = label.split_once(':')?;
        let tip = |name: &str, branch| {
            git::text(&self.path(name), &["rev-parse", "--verify", &format!("refs/heads/{branch}")])
        };
        let mut homes = self.repositories.keys().filter(|own| own.starts_with(&format!("{owner}/")));
        let head = homes.find_map(|home| Some((home, tip(home, branch)?)));
        let is_repeated = self.pulls.iter().any(|pull| pull["head"]["label"] == label);
        let fits = request["body"].as_str()?.chars().count() <= LONGEST_BODY;
        let Some((home, sha)) = head.filter(|_| fits && !is_repeated && tip(name, base).is_some()) else {
            return Some(refusal(422, "Validation Failed"));
        };
        let number = self.pulls.len() + 1;
        let pull = json!({
            "number": number, "html_url": format!("http://{}/{name}/pull/{number}", seen.header("host")?), "state": "open",
            "title": request["title"], "body": request["body"], "draft": request["draft"] == true,
            "head": { "label": label, "ref": branch, "sha": sha, "repo": self.repository(home) },
            "base": { "ref": base, "repo": self.repository(name) },
        });
        self.pulls.push(pull.clone());
        Some(if loses_reply { refusal(502, "Server Error") } else { (201, pull) })
    }
}

/// The calls that read and write git's own objects.
fn objects(repository: &Path, method: &str, path: &[&str], request: &Value) -> Option<Answer> {
    let git = |arguments: &[&str]| git::text(repository, arguments);
    let commit = |sha: &str| {
        let tree = git(&["rev-parse", "--verify", &format!("{sha}^{{tree}}")])?;
        Some(json!({ "sha": sha, "tree": { "sha": tree }, "message": git(&["log", "-1", "--format=%B", sha])? }))
    };
    let reference =
        |name: &str| Some(json!({ "ref": name, "object": { "sha": git(&["rev-parse", "--verify", name])? } }));
    let text = |key: &str| request[key].as_str();
    Some(match (method, path) {
        ("GET", ["git", "ref", name @ ..]) => (200, reference(&format!("refs/{}", name.join("/")))?),
        ("GET", ["git", "commits", sha]) => (200, commit(sha)?),
        ("GET", ["compare", range]) => (
            200,
            json!({ "ahead_by": git(&["rev-list", "--count", &range.replace("...", "..")])?.parse::<u64>().ok()? }),
        ),
        ("POST", ["git", "blobs"]) if text("encoding") == Some("base64") => {
            let bytes = BASE64_STANDARD.decode(text("content")?).ok()?;
            (201, json!({ "sha": git::fed(repository, &["hash-object", "-w", "--stdin"], &bytes)? }))
        }
        ("POST", ["git", "trees"]) => {
            git(&["read-tree", text("base_tree").unwrap_or("--empty")])?;
            for entry in request["tree"].as_array()? {
                let object = match entry.get("sha")?.as_str() {
                    Some(sha) => format!("{} {sha}", entry["mode"].as_str()?),
                    None => format!("0 {}", "0".repeat(40)),
                };
                let line = format!("{object}\t{}\0", entry["path"].as_str()?);
                git::fed(repository, &["update-index", "-z", "--index-info"], line.as_bytes())?;
            }
            (201, json!({ "sha": git(&["write-tree"])? }))
        }
        ("POST", ["git", "commits"]) => {
            let mut arguments = vec!["commit-tree", text("tree")?, "-m", text("message")?];
            arguments
                .extend(request["parents"].as_array()?.iter().filter_map(Value::as_str).flat_map(|sha| ["-p", sha]));
            (201, commit(&git(&arguments)?)?)
        }
        ("POST", ["git", "refs"]) => match git(&["update-ref", text("ref")?, text("sha")?, ""]) {
            Some(_) => (201, reference(text("ref")?)?),
            None => refusal(422, "Reference already exists"),
        },
        ("PATCH", ["git", "refs", name @ ..]) if request["force"] == true => {
            let name = format!("refs/{}", name.join("/"));
            git(&["update-ref", &name, text("sha")?])?;
            (200, reference(&name)?)
        }
        _ => return None,
    })
}
