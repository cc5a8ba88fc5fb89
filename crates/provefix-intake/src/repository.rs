//! Finds the files that a tool on another machine meant. No path that it gives leads out of the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use provefix_evidence::relative_path;
use walkdir::WalkDir;

const MOST_ENTRIES: usize = 200_000;
/// Where the system and the toolchain keep their files.
const SYSTEM_ROOTS: [&str; 9] = [
    "/etc/",
    "/lib/",
    "/lib64/",
    "/proc/",
    "/usr/bin/",
    "/usr/include/",
    "/usr/lib",
    "/usr/local/include/",
    "/usr/local/lib",
];
const SYSTEM_FOLDERS: [&str; 6] =
    ["/compiler-rt/", "/include/c++/", "/libsanitizer/", "/libstdc++-v3/", "/site-packages/", "/sysdeps/"];

/// The files of a project. The default one has none, and leaves paths as the tool wrote them.
#[derive(Debug, Default)]
pub struct Repository {
    root: Option<PathBuf>,
    files: OnceLock<BTreeSet<String>>,
    by_name: OnceLock<BTreeMap<String, Vec<String>>>,
}

/// Where a tool's path leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// A file of the repository.
    Inside(String),
    /// A relative path that the repository lacks, such as that of a generated file.
    Missing(String),
    /// An absolute path, or one that climbs, without its leading `/` or `..`.
    Elsewhere(String),
    /// The system's own, or in another way no file of a project.
    System,
}

impl Repository {
    pub fn open(root: &Path) -> Self {
        Self { root: root.canonicalize().ok(), ..Self::default() }
    }

    /// The same, for a folder that the user named.
    pub fn at(root: &Path) -> crate::Result<Self> {
        if root.is_dir() { Ok(Self::open(root)) } else { Err(crate::Error::NotAFolder(root.to_owned())) }
    }

    pub fn of_files(paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { files: OnceLock::from(paths.into_iter().map(Into::into).collect::<BTreeSet<_>>()), ..Self::default() }
    }

    /// Without hidden folders, links and `node_modules`.
    pub(crate) fn files(&self) -> &BTreeSet<String> {
        self.files.get_or_init(|| {
            let Some(root) = &self.root else { return BTreeSet::new() };
            let entries = WalkDir::new(root).min_depth(1).into_iter().filter_entry(|entry| {
                !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_name() != "node_modules"
            });
            let files = entries.take(MOST_ENTRIES).flatten().filter(|entry| entry.file_type().is_file());
            files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned())).collect()
        })
    }

    /// The file on disk, unless a link leads out of the repository.
    pub(crate) fn file(&self, path: &str) -> Option<PathBuf> {
        let root = self.root.as_ref()?;
        let file = root.join(relative_path(path).ok()?).canonicalize().ok()?;
        (file.starts_with(root) && file.is_file()).then_some(file)
    }

    fn leads_out(&self, path: &str) -> bool {
        let Some((root, path)) = self.root.as_ref().zip(relative_path(path).ok()) else { return false };
        root.join(path).canonicalize().is_ok_and(|file| !file.starts_with(root))
    }

    fn has(&self, path: &str) -> bool {
        if self.root.is_some() { self.file(path).is_some() } else { self.files().contains(path) }
    }

    /// Places the paths of one run of a tool together, since they share the folder that it ran in.
    pub(crate) fn places<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> BTreeMap<String, Place> {
        let paths: BTreeSet<&str> = paths.into_iter().collect();
        let cleaned: Vec<String> = paths.iter().map(|path| clean(path)).collect();
        let splits: Vec<_> = cleaned.iter().map(|path| self.splits(path)).collect();
        let mut votes = BTreeMap::new();
        for (folder, _) in splits.iter().flatten() {
            *votes.entry(*folder).or_insert(0) += 1;
        }
        let most = votes.values().copied().max().unwrap_or_default();
        let places = cleaned.iter().zip(&splits).map(|(path, splits)| {
            // A bare file name proves little: `/deps/zlib/util.c` is not this project's `util.c`.
            let likely = splits
                .iter()
                .filter(|(folder, file)| file.contains('/') || only_climbs(folder) || votes[folder] == most);
            if let Some((_, file)) =
                likely.max_by_key(|(folder, file)| (self.is_root(folder), votes[folder], file.len()))
            {
                return Place::Inside((*file).to_owned());
            }
            let Ok(tail) = relative_path(path.trim_start_matches("../").trim_start_matches('/')) else {
                return Place::System;
            };
            if is_system(path) || self.leads_out(path) {
                return Place::System;
            } else if path.starts_with('/') {
                return Place::Elsewhere(tail);
            }
            // The tool may have run in a sub-folder.
            let namesakes = self.by_name.get_or_init(|| self.files_by_name()).get(file_name(path));
            let ending = format!("/{tail}");
            match namesakes.into_iter().flatten().filter(|file| file.ends_with(&ending)).collect::<Vec<_>>()[..] {
                [file] => Place::Inside(file.clone()),
                _ if *path == tail => Place::Missing(tail),
                _ => Place::Elsewhere(tail),
            }
        });
        paths.into_iter().map(str::to_owned).zip(places).collect()
    }

    fn files_by_name(&self) -> BTreeMap<String, Vec<String>> {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for file in self.files() {
            by_name.entry(file_name(file).to_owned()).or_default().push(file.clone());
        }
        by_name
    }

    /// Each way to read the path as a folder and a file of the repository.
    fn splits<'p>(&self, path: &'p str) -> Vec<(&'p str, &'p str)> {
        let starts = std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
        let possible = starts.take(64).map(|start| path.split_at(start)).filter(|(folder, file)| {
            let is_plain = folder.starts_with('/') || only_climbs(folder) || file.contains('/');
            self.is_root(folder) || (is_plain && !is_system(path))
        });
        possible.filter(|(_, file)| self.has(file)).collect()
    }

    /// Whether the folder is certainly the repository's root: here, or on a runner of GitHub Actions.
    fn is_root(&self, folder: &str) -> bool {
        let parts: Vec<&str> = folder.split_terminator('/').collect();
        folder.is_empty()
            || self.root.as_deref() == Some(Path::new(folder))
            || matches!(parts[..], [.., "work" | "_work" | "__w" | "a", name, again] if name == again)
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(crate) fn is_absolute(path: &str) -> bool {
    clean(path).starts_with('/')
}

fn only_climbs(folder: &str) -> bool {
    folder.trim_start_matches("../").is_empty()
}

fn is_system(path: &str) -> bool {
    SYSTEM_ROOTS.iter().any(|root| path.starts_with(root))
        || SYSTEM_FOLDERS.iter().any(|folder| path.contains(folder) || path.starts_with(&folder[1..]))
}

/// With forward slashes, no drive, and `..` only at the start of a relative path.
fn clean(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = match path.trim_start_matches('/').split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("/{rest}"),
        _ => path,
    };
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && (parts.last().is_some_and(|last| *last != "..") || !root.is_empty()) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    format!("{root}{}", parts.join("/"))
}
