//! The GitHub App, against a GitHub on loopback. `openssl` makes the key and the signatures, and checks the JWT.

use std::process::Command;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use provefix_github::double::{GitHubDouble, INSTALLATION_TOKEN, Settings};
use serde_json::{Value, json};

use super::{Answer, Server, serve};
use crate::case::Case;
use crate::examples::{BOOK, injection};
use crate::outcome::Outcome;

const SECRET: &str = "the-secret-of-the-webhook";
const REPOSITORY: &str = "shop/contacts";
const EVENT: &str = "code_scanning_alert";

struct App {
    case: Case,
    github: GitHubDouble,
}

impl App {
    fn new(settings: Settings) -> Self {
        let app = Self { case: injection(), github: GitHubDouble::start() };
        app.case.project.commit();
        app.github.add(REPOSITORY, &app.case.project.0, settings);
        app.openssl("genrsa -traditional -out key.pem 2048");
        app
    }

    fn openssl(&self, words: &str) -> String {
        let output = Command::new("openssl").args(words.split(' ')).current_dir(&self.case.folder.0).output().unwrap();
        assert!(output.status.success(), "openssl {words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn command(&self, more: &[&str]) -> Command {
        let mut command = serve(&self.case, &["--app-id=7", "--app-key=key.pem", "--app-repository=Shop/Contacts"]);
        command.args(more).envs(self.github.environment()).env("PROVEFIX_WEBHOOK_SECRET", SECRET);
        command
    }

    fn alert(&self, is_private: bool) -> Value {
        let line = 1 + self.case.project.read(BOOK).lines().position(|line| line.contains("WHERE name =")).unwrap();
        json!({
            "action": "created", "ref": "", "commit_oid": "", "installation": { "id": 42 },
            "repository": { "full_name": REPOSITORY, "private": is_private, "default_branch": "main" },
            "alert": {
                "number": 3, "tool": { "name": "CodeQL" },
                "rule": { "id": "py/sql-injection", "severity": "error", "tags": ["security", "external/cwe/cwe-089"] },
                "most_recent_instance": {
                    "ref": "refs/heads/main", "commit_sha": self.github.git(REPOSITORY, &["rev-parse", "main"]),
                    "message": { "text": "This query depends on a user's value." },
                    "location": { "path": BOOK, "start_line": line, "end_line": line },
                },
            },
        })
    }

    fn deliver(&self, server: &Server, event: &str, payload: &Value, secret: &str) -> Answer {
        self.case.folder.write("delivery", payload.to_string());
        let signature = self.openssl(&format!("dgst -sha256 -r -hmac {secret} delivery"));
        let headers = [format!("X-GitHub-Event: {event}"), format!("X-Hub-Signature-256: sha256={}", &signature[..64])];
        server.send("POST /webhooks/github", &["Host: hooks.invalid", &headers[0], &headers[1]], &payload.to_string())
    }
}

#[test]
fn a_signed_alert_ends_in_one_draft_whose_commit_holds_the_verified_bytes() {
    let app = App::new(Settings::default());
    let (mut server, alert) = (Server::start(&mut app.command(&[])), app.alert(true));
    let accepted = app.deliver(&server, EVENT, &alert, SECRET);
    assert_eq!((accepted.status, app.deliver(&server, EVENT, &alert, SECRET).status), (202, 200));
    let run = server.ended(&accepted.json()["run"]);
    let pulls = app.github.pulls();
    assert_eq!((&run["verdict"], pulls.len()), (&json!("verified"), 1), "{run}");
    assert_eq!((&pulls[0]["draft"], &pulls[0]["html_url"]), (&json!(true), &run["pull_request"]));

    let project = &app.case.project;
    for name in ["candidate", "tests"] {
        project.git(&["apply", "--index", &format!("{}/{name}.patch", run["run_dir"].as_str().unwrap())]);
    }
    let served = app.github.git(REPOSITORY, &["rev-parse", "--absolute-git-dir"]);
    project.git(&["fetch", &served, pulls[0]["head"]["ref"].as_str().unwrap()]);
    project.git(&["diff", "--cached", "--exit-code", "FETCH_HEAD"]);
    assert!(project.read(BOOK).contains("WHERE name = ?"));

    server.kill();
    server = Server::start(&mut app.command(&[]));
    let again = app.deliver(&server, EVENT, &alert, SECRET);
    assert_eq!((again.status, again.json()), (200, accepted.json()));
    assert_eq!(server.ask("GET /api/runs").json()["runs"].as_array().unwrap().len(), 1);

    // The run acted as the installation, for this repository alone, though the server has a user's token too.
    let seen = app.github.seen();
    let bearer = |index: usize| seen[index].header("authorization").unwrap().strip_prefix("Bearer ").unwrap();
    assert_eq!(seen[0].path, "/app/installations/42/access_tokens");
    assert_eq!((&seen[0].json()["repositories"], bearer(seen.len() - 1)), (&json!(["contacts"]), INSTALLATION_TOKEN));
    let (message, signature) = bearer(0).rsplit_once('.').unwrap();
    let decoded = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    let claims: Value = serde_json::from_slice(&decoded(message.split_once('.').unwrap().1)).unwrap();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    assert!(claims["iss"] == "7" && claims["iat"].as_u64() < Some(now) && claims["exp"].as_u64() < Some(now + 600));
    app.case.folder.write("message", message);
    app.case.folder.write("signature", decoded(signature));
    app.openssl("dgst -sha256 -prverify key.pem -signature signature message");
    assert!(!app.case.folder.contains_text(INSTALLATION_TOKEN) && !app.case.folder.contains_text(SECRET));
}

#[test]
fn an_alert_in_a_public_repository_is_fixed_and_not_published() {
    let app = App::new(Settings { public: true, ..Settings::default() });
    let server = Server::start(&mut app.command(&[]));
    let run = server.ended(&app.deliver(&server, EVENT, &app.alert(false), SECRET).json()["run"]);
    assert_eq!((&run["verdict"], &run["pull_request"]), (&json!("verified"), &Value::Null), "{run}");
    assert!(app.github.seen().iter().all(|seen| seen.method == "GET" || !seen.path.starts_with("/repos/")));
}

#[test]
fn only_a_signed_open_alert_on_the_default_branch_of_an_allowed_repository_starts_a_run() {
    let app = App::new(Settings::default());
    Outcome::of(app.command(&["--json"]).env("PROVEFIX_WEBHOOK_SECRET", "short")).says("error", "WEBHOOK_SECRET");
    app.case.folder.write("key.pem", format!("\u{feff}{}", app.case.folder.read("key.pem").replace('\n', "\r\n")));
    let (server, alert) = (Server::start(&mut app.command(&["--workers", "0"])), app.alert(true));
    assert_eq!(app.deliver(&server, EVENT, &alert, "another-secret").status, 401);
    assert_eq!(server.send("POST /webhooks/github", &[&super::bearer()], &alert.to_string()).status, 401);
    let changed = |pointer: &str, value: &str| {
        let mut payload = alert.clone();
        *payload.pointer_mut(pointer).unwrap() = value.into();
        payload
    };
    for (event, payload) in [
        ("ping", json!({ "zen": "" })),
        ("dependabot_alert", alert.clone()),
        (EVENT, changed("/action", "fixed")),
        (EVENT, changed("/repository/full_name", "shop/contacts-old")),
        (EVENT, changed("/alert/most_recent_instance/ref", "refs/pull/9/merge")),
        (EVENT, changed("/alert", "no alert")),
    ] {
        assert!(app.deliver(&server, event, &payload, SECRET).json()["ignored"].is_string(), "{payload}");
    }
    let actions = ["created", "appeared_in_branch", "reopened", "reopened"];
    let statuses = actions.map(|action| app.deliver(&server, EVENT, &changed("/action", action), SECRET).status);
    assert_eq!((statuses, app.github.seen().len()), ([202, 200, 202, 200], 0));
}
