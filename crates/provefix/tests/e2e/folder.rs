//! A folder that a test edits and inspects.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

pub struct Folder(pub PathBuf);

pub fn testdata(name: &str) -> Folder {
    Folder(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata").join(name))
}

impl Folder {
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.join(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert_eq!(text.matches(old).count(), 1, "{old:?} must be once in {path}:\n{text}");
        self.write(path, text.replace(old, new));
    }

    /// Every file by its relative path, hidden ones too.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = WalkDir::new(&self.0).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        files.map(|file| (file.path().strip_prefix(&self.0).unwrap().into(), fs::read(file.path()).unwrap())).collect()
    }

    pub fn contains_text(&self, text: &str) -> bool {
        self.files().values().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    }

    pub fn copy_to(&self, path: PathBuf) -> Self {
        let copy = Self(path);
        self.files().into_iter().for_each(|(path, bytes)| copy.write(path, bytes));
        copy
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) {
        let output = Command::new("git")
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"])
            .args(arguments)
            .current_dir(&self.0)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Commits every change, in a new repository on the branch `main` if there is none.
    pub fn commit(&self) {
        if !self.0.join(".git").exists() {
            self.git(&["init", "--initial-branch", "main"]);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", "Change"]);
    }
}
