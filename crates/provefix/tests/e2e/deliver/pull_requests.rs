use provefix_evidence::File;
use provefix_github::double::{Settings, TOKEN};
use provefix_github::{Commit, Draft, GitHub};
use provefix_http::{Client, Secret};
use serde_json::json;

use super::{Hosted, REPOSITORY};
use crate::examples::{BOOK, fix_injection, injection};
use crate::outcome::Outcome;

const HOSTILE: &str = "@everyone fixes #1 <img src=x> [link](https://example.org) \u{1b}[2J";

#[test]
fn a_verified_fix_becomes_one_draft_whose_commit_holds_the_verified_bytes() {
    let hosted = Hosted::new(injection(), Settings { loses_a_reply: true, ..Settings::default() });
    let outcome = hosted.propose("CWE-89", &["--output", "fix.patch"]);
    outcome.is("verified").says("pull_request", "/shop/orders/pull/1");
    let (pulls, project) = (hosted.github.pulls(), &hosted.case.project);
    assert_eq!((pulls.len(), &pulls[0]["draft"], &pulls[0]["base"]["ref"]), (1, &json!(true), &json!("main")));
    assert!(pulls[0]["body"].as_str().unwrap().contains(outcome.json["digest"].as_str().unwrap()));

    // The same tree as the base with each run's patches, and nothing else.
    let mut runs: Vec<_> = outcome.json["results"].as_array().cloned().unwrap_or_else(|| vec![outcome.json.clone()]);
    runs.retain(|run| run["verdict"] == "verified");
    for patch in runs
        .iter()
        .flat_map(|run| ["candidate", "tests"].map(|name| format!("{}/{name}.patch", run["run_dir"].as_str().unwrap())))
    {
        project.git(&["apply", "--index", &patch]);
    }
    let served = hosted.github.git(REPOSITORY, &["rev-parse", "--absolute-git-dir"]);
    project.git(&["fetch", &served, pulls[0]["head"]["ref"].as_str().unwrap()]);
    project.git(&["diff", "--cached", "--exit-code", "FETCH_HEAD"]);
    project.git(&["merge-base", "--is-ancestor", "HEAD", "FETCH_HEAD"]);

    assert!(!hosted.case.folder.contains_text(TOKEN) && !outcome.stderr.contains(TOKEN));
}

#[test]
fn a_public_repository_gets_only_published_flaws_and_through_a_fork() {
    let hosted = Hosted::with_one_flaw(Settings { public: true, read_only: true, ..Settings::default() });
    let finding = json!({ "cwe": "CWE-89", "summary": format!("{HOSTILE} {}", "long ".repeat(20_000)), "aliases": ["CVE-2099-1"] });
    hosted.case.folder.write("finding.json", finding.to_string());
    hosted.propose("finding.json", &[]).is_error("has no public advisory");
    assert!(!hosted.was_written_to());

    hosted.github.publish(json!({ "ghsa_id": "GHSA-2222-3333-4444", "cve_id": "CVE-2099-1" }));
    assert_eq!(hosted.propose("finding.json", &[]).is("verified").json["pull_request"]["created"], true);
    let pull = &hosted.github.pulls()[0];
    assert_eq!(
        (&pull["head"]["repo"]["full_name"], hosted.branches().as_str()),
        (&json!("contributor/orders-1"), "main")
    );
    assert!(pull["body"].as_str().unwrap().ends_with("The run folders hold the rest."));

    assert_eq!(hosted.propose("finding.json", &[]).is("verified").json["pull_request"]["created"], false);
    assert_eq!(hosted.github.pulls().len(), 1);
}

#[test]
fn hostile_text_stays_text_and_a_finding_with_a_pull_request_is_left_out_of_the_next() {
    let hosted = Hosted::new(injection(), Settings { public: true, ..Settings::default() });
    let book = hosted.case.project.read(BOOK);
    let line = 1 + book.lines().position(|line| line.contains("WHERE name =")).unwrap();
    let finding = json!({ "cwe": "CWE-89", "summary": HOSTILE, "location": { "path": BOOK, "line": line } });
    hosted.case.folder.write("finding.json", finding.to_string());
    hosted.propose("finding.json", &["--disclose"]).is("verified");
    let body = hosted.github.pulls()[0]["body"].as_str().unwrap().to_owned();
    assert!(body.contains("`@everyone` fixes `#1` \\<img") && !body.contains('\u{1b}'), "{body}");

    hosted.propose("CWE-89", &["--disclose"]).is("verified").says("pull_request", "/pull/2");
    let second = String::from_utf8(hosted.github.file(&hosted.github.pulls()[1], BOOK)).unwrap();
    assert!(second.contains("WHERE name = '{name}'") && second.contains("WHERE city = ?"), "{second}");
}

#[test]
fn no_ordinary_pull_request_takes_the_place_of_a_draft_and_a_branch_of_others_is_kept() {
    let hosted = Hosted::with_one_flaw(Settings { without_drafts: true, ..Settings::default() });
    let git = |arguments: &[&str]| hosted.github.git(REPOSITORY, arguments);
    let client = GitHub::new(&hosted.github.url(), Some(Secret::new(TOKEN)), Client::default()).unwrap();
    let refusal = |content: &str| {
        let script = File { executable: true, ..File::new(content) };
        let edits = [("run".to_owned(), Some(script)), (BOOK.to_owned(), None)].into();
        let [base, branch, title, body] = ["main", "provefix/1", "Title", "Body"].map(str::to_owned);
        let commits = vec![Commit { message: title.clone(), edits }];
        let draft = Draft { parent: git(&["rev-parse", "main"]), base, branch, commits, title, body };
        client.open(&REPOSITORY.to_owned().try_into().unwrap(), &draft).unwrap_err().to_string()
    };
    for content in ["first", "second"] {
        assert!(refusal(content).contains("does not allow draft pull requests"));
        assert_eq!(git(&["cat-file", "blob", "provefix/1:run"]), content);
    }
    assert_eq!(
        git(&["diff", "--summary", "main", "provefix/1"]),
        format!(" delete mode 100644 {BOOK}\n create mode 100755 run")
    );
    git(&["branch", "--force", "provefix/1", "main"]);
    assert!(refusal("third").contains("that provefix did not make"));
    assert!(hosted.github.pulls().is_empty());
}

#[test]
fn nothing_is_pushed_offline_under_embargo_or_from_a_tree_that_github_lacks() {
    let hosted = Hosted::with_one_flaw(Settings::default());
    let (project, command) = (&hosted.case.project, || hosted.command(&["fix", "CWE-89", "-C", "project", "--pr"]));
    Outcome::of(&mut command()).is_error("no clone of a repository on");
    project.git(&["remote", "add", "origin", &hosted.address]);
    Outcome::of(command().arg("--offline")).is_error("--offline");
    Outcome::of(command().arg("--embargo")).is_error("embargo");
    Outcome::of(command().env_remove("GITHUB_TOKEN")).is_error("GITHUB_TOKEN");
    project.write("more.py", "");
    Outcome::of(&mut command()).is_error("differs from its last commit");
    assert!(hosted.github.seen().is_empty());
    project.commit();
    Outcome::of(command().env("GITHUB_TOKEN", "mistyped")).is_error("401");
    Outcome::of(&mut command()).is_error("is not on the branch `main`");
    Outcome::of(command().args(["--pr-base", "absent"])).is_error("has no branch `absent`");
    assert!(!hosted.was_written_to());
}

#[test]
fn a_run_without_a_verified_fix_pushes_nothing() {
    let hosted = Hosted::new(injection().base(fix_injection), Settings::default());
    assert!(hosted.propose("CWE-89", &[]).is("not-reproduced").json["pull_request"].is_null());
    assert!(!hosted.was_written_to());
}
