//! Takes a snapshot of a project. Only files whose stamps changed are hashed, and a known tree is not copied.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use provefix_evidence::Sha256;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use serde::{Deserialize, Serialize};

use super::tree::{Content, Manifest, Mode, hash_of};
use super::{FILES, Kind, STAMPS, Store, Tree, read_record, write_record};
use crate::folder::{Entry, Folder, normalise};
use crate::trial::PROJECT;
use crate::{Error, owner};

/// The start of the year 2000: older than anything a trial writes, yet late enough for a zip archive.
const FIXED_TIME: Timespec = Timespec { tv_sec: 946_684_800, tv_nsec: 0 };

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    inode: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

type Stamps = BTreeMap<String, (Stamp, Content)>;

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.size(),
            inode: metadata.ino(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Within one tick of the file system's clock, a file can change again and keep its stamp.
    fn is_settled(&self, now: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2000 } else { 50 });
        UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32) + tick < now
    }
}

impl Store {
    /// Takes the files and links at `paths` below `root`. It skips what is missing, behind a link, or of another type.
    pub fn import(&self, root: &Path, paths: &[String]) -> Result<Tree, Error> {
        let unreadable = |source| Error::Import { path: root.to_owned(), source };
        let source = Folder::open(root, None).map_err(unreadable)?;
        let name = Sha256::of(root.canonicalize().map_err(unreadable)?.as_os_str().as_bytes());
        let stamps_path = self.folder.join(STAMPS).join(name.to_string());
        // Stamps only save time, so damaged ones are as good as none.
        let known: Stamps = read_record(&stamps_path).ok().flatten().unwrap_or_default();

        let now = SystemTime::now();
        let mut stamps = Stamps::new();
        for path in paths {
            stamps.extend(examine(&source, path, &known).map_err(unreadable_at(root, path))?);
        }
        let manifest: Manifest = stamps.iter().map(|(path, (_, content))| (path.clone(), *content)).collect();
        stamps.retain(|_, (stamp, _)| stamp.is_settled(now));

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

fn examine(source: &Folder, path: &str, known: &Stamps) -> io::Result<Option<(String, (Stamp, Content))>> {
    let path = normalise(path)?;
    let Some(entry) = source.find(&path)? else { return Ok(None) };
    let stamp = Stamp::of(&entry.metadata);
    let content = match known.get(&path) {
        Some((earlier, content)) if *earlier == stamp => Some(*content),
        _ => content_of(&entry)?,
    };
    Ok(content.map(|content| (path, (stamp, content))))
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
    target.find(path)?.map_or(Ok(None), |copy| content_of(&copy))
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
    fn a_file_with_a_known_stamp_is_not_hashed_again() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("a"), "real").unwrap();
        let stamp = Stamp::of(&fs::metadata(root.path().join("a")).unwrap());
        let remembered = Content { mode: Mode::Plain, hash: Sha256::of("remembered") };
        let source = Folder::open(root.path(), None).unwrap();
        let found = |stamp| examine(&source, "a", &[("a".into(), (stamp, remembered))].into()).unwrap().unwrap().1.1;
        assert_eq!(found(stamp), remembered);
        assert_eq!(found(Stamp { changed: (0, 0), ..stamp }).hash, Sha256::of("real"));
    }

    #[test]
    fn a_stamp_is_trusted_only_after_the_clock_has_moved_on() {
        let at = |changed| Stamp { size: 0, inode: 0, modified: (0, 0), changed };
        let now = UNIX_EPOCH + Duration::from_secs(100);
        assert!(at((99, 1)).is_settled(now));
        assert!(!at((99, 990_000_000)).is_settled(now));
        assert!(!at((99, 0)).is_settled(now));
    }
}
