//! Turns a folder, or a commit of it, into a stored tree. The folder is only read.

use std::collections::BTreeSet;
use std::path::Path;

use provefix_evidence::{ChangeSet, FileChange, Sha256};
use provefix_sandbox::{Store, Tree};

pub(crate) use self::staging::Staging;
use crate::git::{self, Kind};
use crate::{Error, Result};

mod exclusions;
mod staging;

/// The working tree as it is now: with uncommitted and untracked files, without ignored ones and secrets.
pub fn snapshot(store: &Store, folder: &Path) -> Result<Tree> {
    std::thread::scope(|scope| {
        let survey = scope.spawn(|| store.survey(folder));
        let paths = exclusions::keep_source(folder, list(folder)?);
        let survey = survey.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(store.import_surveyed(folder, &paths, survey)?)
    })
}

/// A copy of `base` that was worked in. It has no git index, so the base says which ignored files count.
pub fn snapshot_copy(store: &Store, folder: &Path, base: &Tree) -> Result<Tree> {
    import(store, folder, walk(folder)?.into_iter().chain(base.paths().map(str::to_owned)).collect())
}

/// Another release of `base`. A published one has no git index, so its `.gitignore` may hide what was tracked: an
/// ignored file counts if the base has it, or if it is C or C++ in a folder that the base has.
pub fn snapshot_release(store: &Store, folder: &Path, base: &Tree) -> Result<Tree> {
    let mut paths = list(folder)?;
    for parent in base.paths().filter_map(|path| Path::new(path).parent()).collect::<BTreeSet<_>>() {
        let entries = folder.join(parent).read_dir().into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|own| own.is_file()));
        let files = files.filter_map(|entry| parent.join(entry.file_name()).into_os_string().into_string().ok());
        paths.extend(files.filter(|path| base.contains(path) || crate::c::is_code(path)));
    }
    import(store, folder, paths)
}

/// The tree at the merge base of `reference` and `HEAD`, and that commit.
pub fn snapshot_merge_base(store: &Store, folder: &Path, reference: &str) -> Result<(Tree, String)> {
    let commit = git::merge_base(folder, reference)?;
    Ok((snapshot_commit(store, folder, &commit)?, commit))
}

/// What `commit` holds below `folder`.
pub fn snapshot_commit(store: &Store, folder: &Path, commit: &str) -> Result<Tree> {
    let mut staging = Staging::new()?;
    export(folder, commit, "", &mut staging)?;
    staging.import(store)
}

/// The files whose bytes differ. A change set cannot hold links: [`changed_links`] names those.
pub fn changes_between(before: &Tree, after: &Tree) -> Result<ChangeSet> {
    let change = |path: &str| {
        let read = |tree: &Tree| tree.read(path).map_err(Error::io(path.as_ref()));
        Ok(FileChange { path: path.to_owned(), before: read(before)?, after: read(after)? })
    };
    differing(before, after).filter(|path| !involves_link(path, before, after)).map(change).collect()
}

/// The paths that differ and are, or lead through, a symbolic link in either tree.
pub fn changed_links(before: &Tree, after: &Tree) -> Vec<String> {
    differing(before, after).filter(|path| involves_link(path, before, after)).map(str::to_owned).collect()
}

fn differing<'a>(before: &'a Tree, after: &'a Tree) -> impl Iterator<Item = &'a str> {
    let paths: BTreeSet<&str> = before.paths().chain(after.paths()).collect();
    let content = |tree: &Tree, path| (tree.file_hash(path), tree.is_link(path));
    paths.into_iter().filter(move |path| content(before, path) != content(after, path))
}

fn involves_link(path: &str, before: &Tree, after: &Tree) -> bool {
    Path::new(path).ancestors().filter_map(Path::to_str).any(|part| before.is_link(part) || after.is_link(part))
}

fn import(store: &Store, folder: &Path, paths: Vec<String>) -> Result<Tree> {
    Ok(store.import(folder, &exclusions::keep_source(folder, paths))?)
}

fn list(folder: &Path) -> Result<Vec<String>> {
    // Git lists nothing in a folder that an outer repository ignores.
    let Some(entries) = git::working_files(folder).ok().filter(|entries| !entries.is_empty()) else {
        return walk(folder);
    };
    let mut paths = Vec::new();
    for entry in entries {
        let Some(nested) = entry.strip_suffix('/') else {
            paths.push(entry);
            continue;
        };
        let path = folder.join(nested);
        if nested != "." && !path.ancestors().take(2).any(Path::is_symlink) && path.join(".git").exists() {
            paths.extend(list(&path)?.into_iter().map(|inner| format!("{entry}{inner}")));
        }
    }
    Ok(paths)
}

fn walk(folder: &Path) -> Result<Vec<String>> {
    folder.read_dir().map_err(Error::io(folder))?;
    let mut walker = ignore::WalkBuilder::new(folder);
    walker.standard_filters(false).git_ignore(true).require_git(false);
    walker.filter_entry(|entry| {
        !(entry.file_type().is_some_and(|kind| kind.is_dir()) && exclusions::is_excluded_folder(entry.path()))
    });
    let mut paths = Vec::new();
    for entry in walker.build() {
        let entry = entry?;
        if entry.depth() > 0 && entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) {
            paths.extend(entry.path().strip_prefix(folder).ok().and_then(Path::to_str).map(str::to_owned));
        }
    }
    Ok(paths)
}

fn export(folder: &Path, commit: &str, prefix: &str, staging: &mut Staging) -> Result<()> {
    let (submodules, files): (Vec<_>, Vec<_>) =
        git::entries(folder, commit)?.into_iter().partition(|entry| entry.kind == Kind::Submodule);
    let with_crlf = git::checked_out_with_crlf(folder)?;
    for (entry, blob) in files.iter().zip(git::blobs(folder, &files)?) {
        let path = format!("{prefix}{}", entry.path);
        if let Kind::File { executable } = entry.kind {
            let bytes = as_checked_out(blob, &folder.join(&entry.path), with_crlf.contains(&entry.path));
            staging.add_file(&path, &bytes, executable)?;
        } else {
            staging.add_link(&path, &blob)?;
        }
    }
    for submodule in submodules {
        let inner = folder.join(&submodule.path);
        if inner.join(".git").exists() {
            export(&inner, &submodule.object, &format!("{prefix}{}/", submodule.path), staging)?;
        }
    }
    Ok(())
}

/// Redoes the two usual conversions of a checkout without running a filter, so that they are not seen as changes.
fn as_checked_out(blob: Vec<u8>, working_file: &Path, crlf: bool) -> Vec<u8> {
    if crlf && !blob.contains(&b'\r') {
        return blob.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(b"\r\n".as_slice());
    }
    if blob.starts_with(b"version https://git-lfs")
        && working_file.is_file()
        && let Ok(large_file) = std::fs::read(working_file)
        && String::from_utf8_lossy(&blob).contains(&format!("oid sha256:{}", Sha256::of(&large_file)))
    {
        return large_file;
    }
    blob
}
