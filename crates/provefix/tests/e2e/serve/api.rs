use std::process::Command;

use serde_json::{Value, json};

use super::{Server, TOKEN, at_home, count, notices, read, serve};
use crate::examples::{fix_traversal, traversal};
use crate::folder::Folder;
use crate::interruption::eventually;
use crate::outcome::Outcome;

#[test]
fn a_run_is_followed_to_its_verdict_and_its_downloaded_evidence_is_intact() {
    let case = traversal().patch(fix_traversal);
    let server = Server::start(&mut serve(&case, &["--offline"]));
    let test = json!({ "path": "tests/test_flaw.py", "content": case.folder.read("test_flaw.py") });
    let order =
        json!({ "project": "project", "what": "CWE-22", "patch": case.folder.read("patch.diff"), "tests": [test] });
    let id = &server.order(&order).json()["id"];

    let all = notices(server.events_after(id, 0));
    let run = server.ended(id);
    assert_eq!((&run["verdict"], &run["reports"][0]["digest"]), (&json!("verified"), &run["digest"]), "{run}");
    assert_eq!((json!(count(&all, "trial")), count(&all, "ended")), (run["trials"].clone(), 1));
    assert_eq!(notices(server.events_after(id, 5)), all[5..]);
    assert_eq!(read(server.events_after(id, all.len())).status, 204);
    assert_eq!(server.ask(&format!("POST /api/runs/{id}/cancel")).status, 409);

    case.folder.write("download/run.tar.gz", server.ask(&format!("GET /api/runs/{id}/evidence")).body);
    let download = case.folder.0.join("download");
    assert!(Command::new("tar").args(["xf", "run.tar.gz"]).current_dir(&download).status().unwrap().success());
    let name = run["run_dir"].as_str().unwrap().rsplit('/').next().unwrap();
    assert_eq!(case.check(&Folder(download.join(name)), &[]).json["digest"], run["digest"]);

    let broken = server.order(&json!({ "project": "project", "patch": "no patch" })).json();
    assert!(server.ended(&broken["id"])["error"].as_str().unwrap().contains("patch"));

    Outcome::of(&mut at_home(&case, &["fix", "CWE-352", "-C", "project", "--offline", "--json"]));
    let newest = || server.ask("GET /api/runs?verdict=not-reproduced").json()["runs"][0].clone();
    assert!(eventually(20, || newest()["starter"] == "command-line"));
    assert_eq!(newest()["title"], "fix CWE-352 in project");
    assert_eq!(count(&notices(server.events_after(&newest()["id"], 0)), "finished"), 1);
    let metrics = server.ask("GET /metrics").text();
    for outcome in ["verified", "failed", "not-reproduced"] {
        assert!(metrics.contains(&format!("provefix_runs_ended_total{{outcome=\"{outcome}\"}} 1\n")), "{metrics}");
    }
}

#[test]
fn everything_but_health_and_the_description_wants_the_token() {
    let case = traversal();
    let server = Server::start(&mut serve(&case, &["--workers", "0"]));
    for (path, methods) in server.send("GET /openapi.json", &[], "").json()["paths"].as_object().unwrap() {
        for method in ["get", "post"].into_iter().filter(|method| methods[method].is_object()) {
            let expected = match path.as_str() {
                "/health" | "/openapi.json" => 200,
                "/webhooks/github" => 404,
                _ => 401,
            };
            let line = format!("{} {}", method.to_uppercase(), path.replace("{id}", "1"));
            assert_eq!(server.send(&line, &["Authorization: Bearer wrong"], "").status, expected, "{line}");
        }
    }
    for header in ["Host: page.invalid", "Origin: http://page.invalid"] {
        assert_eq!(server.send("GET /api/runs", &[&super::bearer(), header], "").status, 403);
    }
    assert_eq!(server.send(&format!("GET /sign-in?token={TOKEN}"), &[], "").status, 303);
    let log = case.folder.read("server.log");
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()) && log.contains("/sign-in"), "{log}");
    assert!(!log.contains(TOKEN) && !server.link.contains(TOKEN));
    Outcome::of(&mut serve(&case, &["--json"])).says("error", "another server uses");
}

#[test]
fn the_printed_link_signs_a_browser_in_and_no_other_page_can_act_for_it() {
    let case = traversal();
    let server = Server::start(serve(&case, &["--workers", "0"]).env_remove("PROVEFIX_TOKEN"));
    let link = format!("GET {}", server.link.split_once(&server.address).unwrap().1);
    assert_eq!(server.send(&format!("{link}0"), &[], "").status, 401);
    let head = server.send(&link, &[], "").head;
    let (cookie, rest) = head.split_once("set-cookie: ").unwrap().1.split_once(';').unwrap();
    assert!(rest.contains("HttpOnly; SameSite=Strict"));

    let (cookie, own) = (format!("Cookie: other=1; {cookie}"), format!("Origin: http://{}", server.address));
    assert_eq!(server.send("GET /api/runs", &[&cookie], "").status, 200);
    assert_eq!(server.send("GET /api/runs", &[&format!("{cookie}0")], "").status, 401);
    for (origin, status) in [("Accept: */*", 401), ("Origin: http://127.0.0.1:1", 403), (&own, 202)] {
        assert_eq!(server.send("POST /api/runs", &[&cookie, origin], r#"{"demo": "themes"}"#).status, status);
    }
}

#[test]
fn an_order_stays_within_the_roots_and_the_limits() {
    let case = traversal();
    case.folder.write("project-private/secret.py", "");
    std::os::unix::fs::symlink("../project-private", case.project.0.join("link")).unwrap();
    let server = Server::start(&mut serve(&case, &["--workers", "0", "--queue", "3", "--root", "project"]));
    let outside = case.folder.0.join("project-private").display().to_string();
    for (field, value, status) in [
        ("project", json!(outside), 403),
        ("project", json!(format!("file://{outside}")), 403),
        ("project", json!("../project-private"), 403),
        ("project", json!("link"), 403),
        ("project", json!("https://user:password@example.invalid/a"), 422),
        ("oracle", json!(outside), 403),
        ("what", json!("--allow-local"), 422),
        ("what", json!(format!("{outside}/secret.py")), 422),
        ("what", Value::Null, 422),
        ("tests", json!([{ "path": "../test.py", "content": "" }]), 422),
        ("demo", json!("themes"), 422),
        ("disclose", json!(true), 422),
        ("config", json!("target.toml"), 422),
        ("patch", json!("x".repeat(16 << 20)), 413),
    ] {
        let mut order = json!({ "project": ".", "what": "CWE-22" });
        order[field] = value;
        assert_eq!(server.order(&order).status, status, "{field}");
    }
    let order = || server.order(&json!({ "project": ".", "what": "CWE-22" })).status;
    assert_eq!([order(), order(), order(), order()], [202, 202, 202, 429]);
    assert_eq!((&server.ask("POST /api/runs/2/cancel").json()["state"], order()), (&json!("cancelled"), 202));

    let page = |query: &str| {
        let listing = server.ask(&format!("GET /api/runs?{query}")).json();
        json!([listing["runs"].as_array().unwrap().iter().map(|run| &run["id"]).collect::<Vec<_>>(), listing["next"]])
    };
    assert_eq!([page("limit=2"), page("limit=2&before=3")], [json!([[4, 3], 3]), json!([[2, 1], null])]);
    assert_eq!(page("state=queued&before=4"), json!([[3, 1], null]));
}
