#![cfg(test)]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use provefix_project::{Error, changed_links, changes_between, snapshot, snapshot_merge_base};
use provefix_sandbox::Store;
use tempfile::TempDir;

struct Fixture {
    scratch: TempDir,
    project: PathBuf,
    store: Store,
}

impl Fixture {
    fn new(files: &[&str]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let store = Store::open(&scratch.path().join("store")).unwrap();
        let fixture = Self { project: scratch.path().join("project"), scratch, store };
        files.iter().for_each(|path| fixture.write(path, "text\n"));
        fixture
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn git(&self, arguments: &str) {
        let mut command = Command::new("git");
        command.current_dir(&self.project).env("GIT_CONFIG_GLOBAL", "/dev/null");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments.split(' '));
        let output = command.output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
    }

    fn commit(&self, folder: &str) {
        for arguments in ["init -b main", "add --all --force", "commit -m commit"] {
            self.git(&format!("-C {folder} {arguments}"));
        }
    }

    fn paths(&self, folder: &str) -> Vec<String> {
        snapshot(&self.store, &self.project.join(folder)).unwrap().paths().map(str::to_owned).collect()
    }

    fn changed_since(&self, folder: &str, reference: &str) -> Vec<String> {
        let folder = self.project.join(folder);
        let (base, _) = snapshot_merge_base(&self.store, &folder, reference).unwrap();
        let changes = changes_between(&base, &snapshot(&self.store, &folder).unwrap()).unwrap();
        changes.files().iter().map(|change| change.path.clone()).collect()
    }
}

#[test]
fn uncommitted_work_is_in_and_ignored_files_are_out() {
    let fixture = Fixture::new(&["tracked.log", "removed.py"]);
    fixture.write(".gitignore", "*.log\n");
    fixture.commit(".");
    fixture.write("new.py", "");
    fixture.write("new.log", "");
    fs::remove_file(fixture.project.join("removed.py")).unwrap();
    assert_eq!(fixture.paths("."), [".gitignore", "new.py", "tracked.log"]);
}

#[test]
fn secrets_and_leftovers_stay_out_with_or_without_git() {
    let fixture = Fixture::new(&[
        ".env.example",
        "run_tools/main.py",
        ".env",
        "deep/.env.local",
        ".netrc",
        ".pypirc",
        ".git-credentials",
        "any/pyvenv.cfg",
        "any/lib/module.py",
        "__pycache__/main.pyc",
        ".tox/log",
        "artifacts/run_1/ledger.jsonl",
        "artifacts/run_1/candidate.patch",
    ]);
    assert_eq!(fixture.paths("."), [".env.example", "run_tools/main.py"]);
    fixture.commit(".");
    assert_eq!(fixture.paths("."), [".env.example", "run_tools/main.py"]);
    assert_eq!(fixture.changed_since(".", "main"), [""; 0]);
}

#[test]
fn a_sub_folder_works_even_when_the_repository_ignores_it() {
    let fixture = Fixture::new(&["part/a.py", "other.py"]);
    fixture.write(".gitignore", "vendor/\n");
    fixture.commit(".");
    fixture.write("vendor/.gitignore", "*.log\n");
    fixture.write("vendor/b.py", "");
    fixture.write("vendor/b.log", "");
    assert_eq!(fixture.paths("part"), ["a.py"]);
    assert_eq!(fixture.paths("vendor"), [".gitignore", "b.py"]);
    fixture.write("part/a.py", "changed");
    assert_eq!(fixture.changed_since("part", "main"), ["a.py"]);
}

#[test]
fn submodules_are_part_of_both_trees() {
    let fixture = Fixture::new(&["a.py", "inner/b.py", "inner/c.py"]);
    fixture.commit("inner");
    fixture.commit(".");
    fixture.write("inner/c.py", "changed");
    assert_eq!(fixture.paths("."), ["a.py", "inner/b.py", "inner/c.py"]);
    assert_eq!(fixture.changed_since(".", "main"), ["inner/c.py"]);
}

#[test]
fn a_link_in_place_of_a_tracked_folder_is_not_followed() {
    let fixture = Fixture::new(&["data/key", "../outside/key"]);
    fixture.commit(".");
    fs::remove_dir_all(fixture.project.join("data")).unwrap();
    std::os::unix::fs::symlink("../outside", fixture.project.join("data")).unwrap();
    assert_eq!(fixture.paths("."), ["data"]);
    let (base, _) = snapshot_merge_base(&fixture.store, &fixture.project, "main").unwrap();
    let now = snapshot(&fixture.store, &fixture.project).unwrap();
    assert!(changes_between(&base, &now).unwrap().is_empty());
    assert_eq!(changed_links(&base, &now), ["data", "data/key"]);
}

#[test]
fn the_base_is_the_merge_base_and_not_the_tip() {
    let fixture = Fixture::new(&["a.py", "hidden.py"]);
    fixture.write(".gitattributes", "hidden.py export-ignore\n");
    fixture.commit(".");
    fixture.git("branch fix");
    fixture.write("later.py", "");
    fixture.commit(".");
    fixture.git("switch fix");
    fixture.write("a.py", "fixed");
    fixture.commit(".");
    assert_eq!(fixture.changed_since(".", "main"), ["a.py"]);
    let unknown = snapshot_merge_base(&fixture.store, &fixture.project, "--all");
    assert!(matches!(unknown, Err(Error::NoMergeBase { .. })));
}

#[test]
fn line_endings_converted_at_checkout_are_no_change() {
    let fixture = Fixture::new(&["same.py", "edited.py"]);
    fixture.commit(".");
    fixture.git("config core.autocrlf true");
    fixture.write("same.py", "text\r\n");
    fixture.write("edited.py", "text\r\nmore\r\n");
    assert_eq!(fixture.changed_since(".", "main"), ["edited.py"]);
}

#[test]
fn nothing_that_the_repository_configures_is_run_and_nothing_is_written() {
    let fixture = Fixture::new(&["a.py"]);
    fixture.write(".gitattributes", "* filter=marking\n");
    fixture.commit(".");
    let marker = fixture.scratch.path().join("marker");
    let touch = format!("touch {}; true", marker.display());
    let config =
        format!("[core]\nfsmonitor = \"{touch}\"\n[filter \"marking\"]\nclean = \"{touch}\"\nsmudge = \"{touch}\"\n");
    fixture.write(".git/config", &config);
    fixture.write("a.py", "changed");
    let index = fs::read(fixture.project.join(".git/index")).unwrap();
    assert_eq!(fixture.changed_since(".", "main"), ["a.py"]);
    assert!(!marker.exists());
    assert_eq!(fs::read(fixture.project.join(".git/index")).unwrap(), index);
}
