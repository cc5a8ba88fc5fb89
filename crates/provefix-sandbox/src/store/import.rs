//! Takes a snapshot of a project. Only files whose stamps changed are hashed, and a known tree is not copied.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use provefix_evidence::Sha256;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

use super::stamp::{Stamp, stamps_of};
use super::tree::{Content, Manifest, Mode, hash_of};
use super::{FILES, Kind, STAMPS, Store, Tree, read_record, write_record};
use crate::folder::{Entry, Folder, normalise};
use crate::trial::PROJECT;
use crate::{Error, owner};

/// The start of the year 2000: older than anything a trial writes, yet late enough for a zip archive.
const FIXED_TIME: Timespec = Timespec { tv_sec: 946_684_800, tv_nsec: 0 };

/// Sorted by path.
type Stamps = Vec<(String, Stamp, Content)>;

/// What was known of a folder's files, and which of them have not changed since.
pub struct Survey {
    taken: SystemTime,
    record: PathBuf,
    known: Stamps,
    is_unchanged: Vec<bool>,
}

impl Store {
    /// The part of an import that needs no list of paths, and so can run while that is made.
    pub fn survey(&self, root: &Path) -> Result<Survey, Error> {
        let unreadable = |source| Error::Import { path: root.to_owned(), source };
        let name = Sha256::of(root.canonicalize().map_err(unreadable)?.as_os_str().as_bytes());
        let (record, taken) = (self.folder.join(STAMPS).join(name.to_string()), SystemTime::now());
        // Stamps only save time, so damaged ones are as good as none.
        let known: Stamps = read_record(&record).ok().flatten().unwrap_or_default();
        let paths: Vec<&str> = known.iter().map(|(path, ..)| path.as_str()).collect();
        let current = stamps_of(&Folder::open(root, None).map_err(unreadable)?, &paths).unwrap_or_default();
        let is_unchanged = known.iter().zip(current).map(|((_, stamp, _), current)| Some(*stamp) == current).collect();
        Ok(Survey { taken, record, known, is_unchanged })
    }

    /// Takes the files and links at `paths` below `root`. It skips what is missing, behind a link, or of another type.
    pub fn import(&self, root: &Path, paths: &[String]) -> Result<Tree, Error> {
        self.import_surveyed(root, paths, self.survey(root)?)
    }

    pub fn import_surveyed(&self, root: &Path, paths: &[String], survey: Survey) -> Result<Tree, Error> {
        let Survey { taken: now, record: stamps_path, known, is_unchanged } = survey;
        let unreadable = |source| Error::Import { path: root.to_owned(), source };
        let source = Folder::open(root, None).map_err(unreadable)?;
        let mut paths: Vec<String> =
            paths.iter().map(|path| normalise(path).map_err(unreadable_at(root, path))).collect::<Result<_, _>>()?;
        paths.sort();
        paths.dedup();

        let mut unchanged = known.iter().zip(is_unchanged).filter_map(|(own, is)| is.then_some(own)).peekable();
        let (mut stamps, mut others) = (Stamps::with_capacity(paths.len()), Vec::new());
        for path in paths {
            while unchanged.next_if(|(known, ..)| *known < path).is_some() {}
            match unchanged.next_if(|(known, ..)| *known == path) {
                Some((_, stamp, content)) => stamps.push((path, *stamp, *content)),
                None => others.push(path),
            }
        }
        let current = stamps_of(&source, &Vec::from_iter(others.iter().map(String::as_str))).map_err(unreadable)?;
        for (path, stamp) in others.into_iter().zip(current).filter_map(|(path, stamp)| Some((path, stamp?))) {
            let content = content_at(&source, &path).map_err(unreadable_at(root, &path))?;
            stamps.extend(content.map(|content| (path, stamp, content)));
        }
        stamps.sort_by(|left, right| left.0.cmp(&right.0));
        let manifest: Manifest = stamps.iter().map(|(path, _, content)| (path.clone(), *content)).collect();
        stamps.retain(|(_, stamp, _)| stamp.is_settled(now));

        let hash = hash_of(&manifest);
        let _lock = self.lock(&hash.to_string())?;
        if !self.holds(hash, Kind::Tree) {
            let scratch = self.scratch()?;
            copy_tree(root, &source, &manifest, scratch.path())?;
            self.keep(scratch, hash, Kind::Tree, &manifest)?;
        }
        if stamps != known {
            let scratch = self.scratch()?;
            let draft = scratch.path().join(STAMPS);
            write_record(&draft, &stamps)
                .and_then(|()| fs::rename(&draft, &stamps_path))
                .map_err(Error::cache(&stamps_path))?;
        }
        Ok(Tree::new(self, hash, manifest))
    }
}

fn unreadable_at(root: &Path, path: &str) -> impl Fn(io::Error) -> Error {
    move |source| Error::Import { path: root.join(path), source }
}

fn content_at(folder: &Folder, path: &str) -> io::Result<Option<Content>> {
    folder.find(path)?.map_or(Ok(None), |entry| content_of(&entry))
}

fn content_of(entry: &Entry) -> io::Result<Option<Content>> {
    Ok(if entry.metadata.is_symlink() {
        Some(Content { mode: Mode::Link, hash: Sha256::of(entry.link_target()?.as_os_str().as_bytes()) })
    } else if entry.metadata.is_file() {
        let mode = if entry.metadata.mode() & 0o100 == 0 { Mode::Plain } else { Mode::Executable };
        Some(Content { mode, hash: Sha256::of_reader(entry.open()?)? })
    } else {
        None
    })
}

pub(super) fn copy_tree(root: &Path, source: &Folder, manifest: &Manifest, layer: &Path) -> Result<(), Error> {
    let target = Folder::open(layer, owner::stand_in())
        .and_then(|layer| layer.make_folder(FILES)?.make_folder(PROJECT))
        .map_err(Error::cache(layer))?;
    for (path, content) in manifest {
        let entry = source.find(path).map_err(unreadable_at(root, path))?;
        let copied = entry.map(|entry| copy(&entry, &target, path, content.mode)).transpose();
        if copied.map_err(Error::cache(layer))?.flatten() != Some(*content) {
            return Err(Error::Changed { path: root.join(path) });
        }
    }
    set_fixed_times(&layer.join(FILES)).map_err(Error::cache(layer))
}

/// Returns what the copy holds, because the source may have changed since it was hashed.
fn copy(entry: &Entry, target: &Folder, path: &str, mode: Mode) -> io::Result<Option<Content>> {
    if entry.metadata.is_symlink() {
        target.link(path, &entry.link_target()?)?;
    } else if entry.metadata.is_file() {
        io::copy(&mut entry.open()?, &mut target.create(path, mode == Mode::Executable)?)?;
    }
    content_at(target, path)
}

pub(super) fn set_fixed_times(folder: &Path) -> io::Result<()> {
    let times = Timestamps { last_access: FIXED_TIME, last_modification: FIXED_TIME };
    for entry in walkdir::WalkDir::new(folder) {
        rustix::fs::utimensat(CWD, entry?.path(), &times, AtFlags::SYMLINK_NOFOLLOW)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_whose_stamp_has_changed_is_hashed_again() {
        let [root, cache] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (store, paths) = (Store::open(cache.path()).unwrap(), ["a".to_owned(), "b".to_owned()]);
        paths.iter().for_each(|path| fs::write(root.path().join(path), path).unwrap());
        let source = Folder::open(root.path(), None).unwrap();
        let stamp = stamps_of(&source, &["a"]).unwrap()[0].unwrap();
        let name = Sha256::of(root.path().canonicalize().unwrap().as_os_str().as_bytes());
        let remember = |path: &str| {
            let known: Stamps = vec![(path.to_owned(), stamp, Content { mode: Mode::Plain, hash: Sha256::of("old") })];
            write_record(&store.folder.join(STAMPS).join(name.to_string()), &known).unwrap();
            store.import(root.path(), &paths)
        };
        assert!(matches!(remember("a"), Err(Error::Changed { .. })));
        assert_eq!(remember("b").unwrap().file_hash("b"), Some(Sha256::of("b")));
    }
}
