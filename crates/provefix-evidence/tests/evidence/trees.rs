//! Small trees, in memory and on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use provefix_evidence::{ChangeSet, File, FileChange, Patch, Result};

pub type Tree = BTreeMap<String, File>;

pub fn tree(files: &[(&str, &str)]) -> Tree {
    files.iter().map(|(path, text)| (path.to_string(), File::new(*text))).collect()
}

pub fn between(before: &Tree, after: &Tree) -> ChangeSet {
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let change = |path: &String| FileChange {
        path: path.clone(),
        before: before.get(path).cloned(),
        after: after.get(path).cloned(),
    };
    paths.into_iter().map(change).collect()
}

pub fn apply(base: &Tree, patch: impl AsRef<[u8]>) -> Result<ChangeSet> {
    Patch::parse(patch.as_ref())?.apply(&|path| Ok(base.get(path).cloned()))
}

pub fn write_tree(dir: &Path, tree: &Tree) {
    for (path, file) in tree {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &file.bytes).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(if file.executable { 0o755 } else { 0o644 })).unwrap();
    }
}

pub fn on_disk(tree: &Tree) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write_tree(dir.path(), tree);
    dir
}

pub fn read_tree(dir: &Path) -> Tree {
    let entries = walkdir::WalkDir::new(dir).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    let files = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    files
        .map(|path| {
            let file = File { bytes: fs::read(&path).unwrap(), executable: mode(&path) & 0o100 != 0 };
            (path.strip_prefix(dir).unwrap().to_str().unwrap().to_owned(), file)
        })
        .collect()
}

pub fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

pub fn git(dir: &Path, arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
    let output = command.current_dir(dir).args(arguments).output().unwrap();
    assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
