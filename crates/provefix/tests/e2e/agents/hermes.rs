use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Stdio};

use provefix_http::double::{Double, Reply};
use provefix_http::{Client, Secret, Service};

use super::*;
use crate::examples::*;

struct Server {
    process: Child,
    url: String,
    token_file: String,
}

impl Server {
    fn start(case: &Case, script: &str) -> Self {
        let mut command = case.command(&["agent-server", "--port", "0"]);
        command.args(words(case, script).iter().flat_map(|word| ["--backend-command", word]));
        let mut process = command.env_remove("PROVEFIX_AGENT_TOKEN").stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (url, token_file) = line.trim_start_matches("listening on ").split_once(", with the token in ").unwrap();
        Self { process, url: url.to_owned(), token_file: token_file.to_owned() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn point_at(case: &Case, url: &str) {
    case.folder.write("agent.toml", format!("[agent]\nmode = 'hermes'\nurl = '{url}'\ntimeout_seconds = 30\n"));
}

#[test]
fn the_server_gives_its_backends_edits_to_its_own_user_alone() {
    let case = traversal().patch(fix_traversal);
    let server = Server::start(&case, &format!(r#"cp "$1" "$CASE/context.json"; cp "$CASE/patched/{STORE}" {STORE}"#));
    point_at(&case, &server.url);
    fix(&case, "verified");
    let context = read_json(&case, "context.json");
    assert_eq!(
        (&context["finding"]["cwe"], &context["regression_tests"][0]),
        (&json!("CWE-22"), &json!("tests/test_flaw.py"))
    );
    assert_eq!(Path::new(&server.token_file).metadata().unwrap().permissions().mode() & 0o077, 0);

    let token = Secret::new(std::fs::read_to_string(&server.token_file).unwrap());
    let open = Service::new("server", &server.url).unwrap();
    let post = |service: Service, finding: Value, archive: &str| {
        service.post("/v1/patches").json(&json!({ "finding": finding, "workspace_archive": archive }))
    };
    let own = || open.clone().bearer(Some(token.clone()));
    for (call, status) in [
        (open.get("/health"), 200),
        (open.get("/health").header("host", "page.invalid"), 403),
        (post(open.clone(), json!({}), ""), 401),
        (post(open.clone().bearer(Some(Secret::new("another-token"))), json!({}), ""), 401),
        (post(own().header("origin", "http://page.invalid"), json!({}), ""), 403),
        (post(own(), json!({ "embargo": true }), ""), 403),
        (post(own().header("origin", &server.url), json!({}), "bm8gdGFy"), 400),
        (post(own(), json!([]), ""), 400),
    ] {
        let response = Client::default().send(&call).unwrap();
        assert_eq!(response.status, status, "{}", response.text());
    }
    assert_eq!(times_asked(&case), 1);
}

#[test]
fn the_server_takes_only_a_loopback_address() {
    let arguments = ["agent-server", "--json", "--host", "not-an-address", "--backend-command", "true"];
    Outcome::of(&mut traversal().command(&arguments)).is_error("not a loopback address");
}

#[test]
fn a_server_without_a_patch_gives_no_patch_and_a_broken_one_an_error() {
    let case = traversal();
    let double = Double::scripted([
        Reply::json(422, &json!({ "error": "too hard" })),
        Reply::json(200, &json!({ "patch": "" })),
        Reply::new(401, ""),
        Reply::new(200, "<html>"),
    ]);
    point_at(&case, &double.url());
    fix(&case, "no-patch").says("headline", "too hard");
    fix(&case, "no-patch").says("headline", "holds no patch");
    case.fix_with(&["--config", "agent.toml"]).is_error("refuses the token");
    case.fix_with(&["--config", "agent.toml", "--offline"]).is_error("not the JSON");
    let request = &double.seen()[0];
    assert_eq!((request.path.as_str(), &request.json()["finding"]["cwe"]), ("/v1/patches", &json!("CWE-22")));
}
