use std::process::Command;

use provefix_github::double::{GitHubDouble, Settings};
use provefix_http::double::{Double, Reply};

use super::{Hosted, REPOSITORY};
use crate::case::Case;
use crate::examples::{fix_injection, injection};
use crate::folder::Folder;
use crate::outcome::Outcome;

/// Imports `source` into a new cache. The place that is asked for does not exist, so no trial runs.
fn imported(hosted: &Hosted, source: &str) -> (Outcome, Folder) {
    let home = tempfile::tempdir_in(&hosted.case.folder.0).unwrap().keep();
    let outcome =
        Outcome::of(hosted.command(&["fix", "CWE-89", "--at", "absent:1", "-C", source]).env("PROVEFIX_HOME", &home));
    let folder = home.join("cache/imports").read_dir().unwrap().next();
    (outcome, Folder(folder.map_or(home, |entry| entry.unwrap().path())))
}

#[test]
fn a_repository_is_imported_whole_at_any_reference() {
    let case = injection().base(|project| {
        project.write(".gitattributes", "version export-ignore eol=crlf\n");
        for version in ["1", "2"] {
            project.write("version", format!("{version}\n"));
            project.commit();
            project.git(&["tag", "--message", "Release", &format!("v{version}")]);
        }
        project.git(&["branch", "release/1", "v1"]);
        project.git(&["update-ref", "refs/pull/7/head", "v1^{commit}"]);
        project.write("version", "3\n");
    });
    let hosted = Hosted::new(case, Settings::default());
    let (address, commit) = (&hosted.address, hosted.github.git(REPOSITORY, &["rev-parse", "v2^{commit}"]));
    for (source, version) in [
        (address.clone(), "3\n"),
        (format!("{address}.git#v2"), "2\n"),
        (format!("{address}/commit/{commit}"), "2\n"),
        (format!("{address}#{}", &commit[..9]), "2\n"),
        (format!("{address}/tree/release/1/tests"), "1\n"),
        (format!("{address}/pull/7"), "1\n"),
        (format!("file://{}#release/1", hosted.case.project.0.display()), "1\n"),
    ] {
        let (outcome, folder) = imported(&hosted, &source);
        outcome.is_error("has no line 1");
        assert_eq!(folder.read("version"), version, "{source}");
    }
    for reference in ["absent", "--upload-pack=x", "0123456789", "main/absent"] {
        imported(&hosted, &format!("{address}#{reference}")).0.is_error("has no branch, tag, commit or folder");
    }
    imported(&hosted, &address.replace("://", "://name:password@")).0.is_error("holds a password");
    let refused = |flag| Outcome::of(&mut hosted.command(&["fix", "CWE-89", "-C", address, flag]));
    refused("--offline").is_error("nothing is fetched");
    refused("--apply").is_error("no folder to write to");
    Outcome::of(hosted.command(&["fix", "CWE-89", "-C", address]).env_remove("GITHUB_TOKEN")).is_error("cannot import");
}

#[test]
fn another_server_gets_no_token_and_no_call_for_a_submodule() {
    let (library, other) = (Case::empty("").base(|project| project.write("shared.txt", "text")), GitHubDouble::start());
    let hosted = Hosted::new(library, Settings::default());
    let elsewhere =
        other.add("other/library", &hosted.case.project.0, Settings { public: true, ..Settings::default() });
    let (project, commit) = (&hosted.case.project, hosted.github.git(REPOSITORY, &["rev-parse", "HEAD"]));
    let modules = [("near", "../orders.git"), ("far", &format!("{elsewhere}.git"))];
    project.write(
        ".gitmodules",
        modules.map(|(name, url)| format!("[submodule \"{name}\"]\npath = {name}\nurl = {url}\n")).concat(),
    );
    project.git(&["add", ".gitmodules"]);
    for (name, _) in modules {
        project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},{name}")]);
    }
    project.git(&["commit", "--message", "Add submodules"]);
    let (outcome, folder) = imported(&hosted, &hosted.github.add("shop/outer", &project.0, Settings::default()));
    outcome.is_error("has no line 1");
    assert_eq!(folder.read("near/shared.txt"), "text");
    assert!(other.seen().is_empty());

    assert_eq!(imported(&hosted, modules[1].1).1.read("shared.txt"), "text");
    assert!(other.seen().iter().all(|seen| seen.header("authorization").is_none()));
}

#[test]
fn a_branch_at_an_address_is_judged_against_its_base() {
    let case = injection().base(|project| {
        project.commit();
        project.git(&["switch", "--create", "repair"]);
        fix_injection(project);
    });
    let hosted = Hosted::new(case, Settings::default());
    let arguments = [
        "verify",
        "--cwe",
        "CWE-89",
        "--base",
        "main",
        "--test",
        "test_flaw.py",
        "-C",
        &hosted.address,
        "--ref",
        "repair",
    ];
    Outcome::of(&mut hosted.command(&arguments)).is("verified").says("notes", &hosted.address);
}

#[test]
fn an_archive_is_imported_unless_a_link_leaves_it() {
    let hosted = Hosted::with_one_flaw(Settings::default());
    let (folder, project) = (&hosted.case.folder, &hosted.case.project);
    let pack = |link: &str, target: &str| {
        std::os::unix::fs::symlink(target, project.0.join(link)).unwrap();
        Command::new("tar").args(["cz", "--exclude=.git", "project"]).current_dir(&folder.0).output().unwrap().stdout
    };
    project.write("inside", "text");
    let archive = pack("near", "inside");
    let server = Double::start(move |_| Reply::new(200, archive.clone()));
    assert_eq!(imported(&hosted, &format!("{}/orders.tar.gz", server.url())).1.read("project/near"), "text");
    folder.write("orders.tgz", pack("far", "../../outside"));
    imported(&hosted, "orders.tgz").0.is_error("could lead out of the folder");
}
