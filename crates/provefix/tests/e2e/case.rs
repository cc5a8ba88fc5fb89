//! A copy of a flawed project, with the patch, regression test and fixed release that a test gives it.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::folder::{Folder, testdata};
use crate::outcome::Outcome;

pub struct Case {
    /// The current folder of each command. It holds `project/`, `patch.diff`, `test_flaw.py`, `oracle/` and `runs/`.
    pub folder: Folder,
    pub project: Folder,
    cwe: String,
    _cleanup: TempDir,
}

impl Case {
    pub fn new(project: &str, cwe: &str, regression_test: &str) -> Self {
        Self::copy_of(&testdata(project), cwe).test(&testdata("regression-tests").read(regression_test))
    }

    /// One side of an application in `examples/`, with no regression test.
    pub fn example(name: &str, side: &str) -> Self {
        Self::copy_of(&testdata(&format!("../examples/{name}/{side}")), name.rsplit_once('-').unwrap().0)
    }

    pub fn copy_of(source: &Folder, cwe: &str) -> Self {
        Self::empty(cwe).base(|project| drop(source.copy_to(project.0.clone())))
    }

    pub fn empty(cwe: &str) -> Self {
        let temporary = TempDir::new().unwrap();
        let folder = Folder(temporary.path().to_owned());
        Self { project: Folder(folder.0.join("project")), folder, cwe: cwe.to_owned(), _cleanup: temporary }
    }

    /// A crashing input, in place of a test.
    pub fn input(self, bytes: impl AsRef<[u8]>) -> Self {
        self.folder.write("crash", bytes);
        self
    }

    pub fn base(self, edit: impl FnOnce(&Folder)) -> Self {
        edit(&self.project);
        self
    }

    pub fn test(self, source: &str) -> Self {
        self.folder.write("test_flaw.py", source);
        self
    }

    pub fn more_tests(self, source: &str) -> Self {
        self.folder.append("test_flaw.py", source);
        self
    }

    /// The patch is what `edit` changes in a copy of the project.
    pub fn patch(self, edit: impl FnOnce(&Folder)) -> Self {
        let patched = self.folder.0.join("patched");
        if patched.exists() {
            std::fs::remove_dir_all(&patched).unwrap();
        }
        edit(&self.project.copy_to(patched));
        let diff = Command::new("diff").args(["-ruN", "project", "patched"]).current_dir(&self.folder.0).output();
        self.folder.write("patch.diff", diff.unwrap().stdout);
        self
    }

    pub fn oracle(self, edit: impl FnOnce(&Folder)) -> Self {
        edit(&self.project.copy_to(self.folder.0.join("oracle")));
        self
    }

    /// All tests share one cache, so that dependencies install once. Its folder has no user configuration.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_provefix"));
        command.args(arguments).current_dir(&self.folder.0).env_remove("CLICOLOR_FORCE");
        command.env_remove("TAVILY_API_KEY").env_remove("PROVEFIX_ADVISORIES").env_remove("GITHUB_TOKEN");
        command.env("PROVEFIX_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("e2e"));
        command
    }

    /// A `verify` or `fix` with the project, the test and the fixed release, if there is one.
    pub fn job(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        command.args(["-C", "project", "--artifacts", "runs"]);
        for (flag, name) in [("--test", "test_flaw.py"), ("--reproducer", "crash"), ("--oracle", "oracle")] {
            if self.folder.0.join(name).exists() {
                command.args([flag, name]);
            }
        }
        command
    }

    pub fn verify_command(&self) -> Command {
        self.job(&["verify", "--cwe", &self.cwe, "--patch", "patch.diff"])
    }

    pub fn verify(&self) -> Outcome {
        self.verify_with(&[])
    }

    pub fn verify_with(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.verify_command().arg("--json").args(arguments))
    }

    pub fn verify_unconfined(&self) -> Outcome {
        self.folder.write("local.toml", "[executor]\nmode = \"local\"\n");
        self.verify_with(&["--config", "local.toml", "--allow-local"])
    }

    /// Judges the project's branch, which holds its own test.
    pub fn verify_since(&self, reference: &str) -> Outcome {
        let mut command = self.command(&["verify", "--json", "--cwe", &self.cwe, "--base", reference]);
        Outcome::of(command.args(["--artifacts", "../runs"]).current_dir(&self.project.0))
    }

    pub fn fix_with(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.job(&["fix", &self.cwe, "--json"]).args(arguments))
    }

    /// A `fix` that is given only the CWE id.
    pub fn fix_alone(&self, arguments: &[&str]) -> Outcome {
        let words = ["fix", &self.cwe, "--json", "--offline", "-C", "project", "--artifacts", "runs"];
        Outcome::of(self.command(&words).args(arguments))
    }

    pub fn check(&self, run: &Folder, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(&["check", "--json"]).arg(&run.0).args(arguments))
    }
}
