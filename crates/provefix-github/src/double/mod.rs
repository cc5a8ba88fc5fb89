//! GitHub on loopback, over real git repositories. `scripts/test-deliver` holds it against GitHub's OpenAPI description.
#![allow(clippy::unwrap_used)]

mod api;
mod git;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use provefix_http::double::{Double, Reply, Seen};
use serde_json::{Value, json};
use tempfile::TempDir;

/// The token of the user `contributor`.
pub const TOKEN: &str = "ghp_doubleUserToken";
/// What an App gets for any JWT; [`GitHubDouble::seen`] shows that JWT. It cannot fork.
pub const INSTALLATION_TOKEN: &str = "ghs_1_doubleInstallationToken";

/// The default is a private repository that the tokens may push to.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub public: bool,
    pub read_only: bool,
    pub without_drafts: bool,
    /// The first pull request is made, and answered with an error.
    pub loses_a_reply: bool,
}

pub struct GitHubDouble {
    server: Double,
    state: Arc<Mutex<State>>,
}

struct State {
    root: TempDir,
    repositories: BTreeMap<String, Settings>,
    pulls: Vec<Value>,
    advisories: Vec<Value>,
    /// The next read of a commit fails, as it does while a fork is being filled.
    is_forking: bool,
}

impl GitHubDouble {
    pub fn start() -> Self {
        let (root, repositories) = (TempDir::new().unwrap(), BTreeMap::new());
        let state = State { root, repositories, pulls: Vec::new(), advisories: Vec::new(), is_forking: false };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        Self { server: Double::start(move |seen| shared.lock().unwrap().reply(seen)), state }
    }

    /// Serves a copy of the git repository in `folder` as `owner/name`, and gives its address.
    pub fn add(&self, name: &str, folder: &Path, settings: Settings) -> String {
        self.state().add(name, folder, settings);
        format!("{}/{name}", self.url())
    }

    /// Puts a record in the public database. It has a `ghsa_id`, and may have a `cve_id`.
    pub fn publish(&self, advisory: Value) {
        self.state().advisories.push(advisory);
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Points provefix here, as the user.
    pub fn environment(&self) -> [(&'static str, String); 3] {
        [("PROVEFIX_GITHUB_URL", self.url()), ("GITHUB_TOKEN", TOKEN.to_owned()), ("no_proxy", "127.0.0.1".to_owned())]
    }

    /// As the API gives them, with `draft`, `title`, `body`, `head.ref`, `head.sha` and `head.repo.full_name`.
    pub fn pulls(&self) -> Vec<Value> {
        self.state().pulls.clone()
    }

    /// What git prints in the served repository, without the last line's end.
    pub fn git(&self, name: &str, arguments: &[&str]) -> String {
        git::text(&self.state().path(name), arguments).unwrap_or_else(|| panic!("git {arguments:?} failed"))
    }

    /// A file in the last commit of a pull request.
    pub fn file(&self, pull: &Value, path: &str) -> Vec<u8> {
        let repository = self.state().path(pull["head"]["repo"]["full_name"].as_str().unwrap());
        let object = format!("{}:{path}", pull["head"]["sha"].as_str().unwrap());
        git::run(&repository, &["cat-file", "blob", &object], b"", &[]).unwrap_or_else(|| panic!("no file {path}"))
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.server.seen()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(format!("{name}.git"))
    }

    fn add(&mut self, name: &str, source: &Path, settings: Settings) {
        git::text(source, &["clone", "--mirror", ".", self.path(name).to_str().unwrap()]).unwrap();
        self.repositories.insert(name.to_owned(), settings);
    }

    fn reply(&mut self, seen: &Seen) -> Reply {
        if let Some((name, _)) = seen.path[1..].split_once(".git/") {
            return git::serve(self.root.path(), self.repositories.get(name), seen);
        }
        let (status, reply) = self.answer(seen);
        if let Some(path) = std::env::var_os("GITHUB_DOUBLE_EXCHANGES") {
            let line = json!({ "method": seen.method, "path": seen.path, "request": seen.json(), "status": status, "reply": reply });
            let mut log = std::fs::File::options().create(true).append(true).open(path).unwrap();
            log.write_all(format!("{line}\n").as_bytes()).unwrap();
        }
        Reply::json(status, &reply)
    }
}
