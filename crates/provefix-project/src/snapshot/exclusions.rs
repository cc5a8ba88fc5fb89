//! What never enters a snapshot, tracked or not: secrets, and what tools leave behind.

use std::collections::HashMap;
use std::path::Path;

const TOOL_FOLDERS: [&str; 11] = [
    ".git",
    ".hg",
    ".svn",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".eggs",
];
const SECRET_FILES: [&str; 5] = [".env", ".git-credentials", ".netrc", ".npmrc", ".pypirc"];
const EXAMPLE_ENDINGS: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// The `paths` below `root` that belong in a snapshot.
pub fn keep_source(root: &Path, mut paths: Vec<String>) -> Vec<String> {
    let mut excluded_folders = HashMap::new();
    let mut is_excluded = |folder: &str| {
        *excluded_folders.entry(folder.to_owned()).or_insert_with(|| {
            // Git still lists the files of a tracked folder that a link has replaced.
            let path = root.join(folder);
            folder.ends_with("/..") || folder == ".." || path.is_symlink() || is_excluded_folder(&path)
        })
    };
    // Neighbours mostly share their folder.
    let mut last = (String::new(), false);
    paths.retain(|path| {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if last.0 != folder {
            last = (folder.to_owned(), folder.match_indices('/').any(|(end, _)| is_excluded(&folder[..end])));
        }
        !last.1 && !path.starts_with('/') && !is_excluded_file(name)
    });
    paths
}

pub fn is_excluded_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let holds = |names: [&str; 2]| names.iter().any(|name| folder.join(name).exists());
    TOOL_FOLDERS.contains(&name.as_ref())
        || holds(["pyvenv.cfg", "conda-meta"])
        // One that no package manager made is a test's fixture.
        || (name == "node_modules" && (holds([".package-lock.json", ".modules.yaml"]) || holds([".yarn-integrity", ".yarn-state.yml"])))
        || (name.starts_with("run_") && holds(["verification-report.json", "ledger.jsonl"]))
}

fn is_excluded_file(name: &str) -> bool {
    name == ".git"
        || name.ends_with(".pyc")
        || SECRET_FILES.contains(&name)
        || (name.starts_with(".env.") && !EXAMPLE_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}
