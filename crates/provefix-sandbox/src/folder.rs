//! Reads and writes below a folder whose contents are untrusted. No link is ever followed.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use provefix_evidence::File;
use rustix::fs::{AtFlags, Mode, OFlags};
use rustix::io::Errno;

const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

pub(crate) struct Folder {
    handle: OwnedFd,
    /// The user and group that get what is created, if not this process's own.
    owner: Option<u32>,
}

/// A name in an open folder.
pub(crate) struct Entry {
    parent: Folder,
    name: String,
    pub metadata: Metadata,
}

impl Folder {
    pub fn open(path: &Path, owner: Option<u32>) -> io::Result<Self> {
        Ok(Self { handle: rustix::fs::open(path, FOLDER, Mode::empty())?, owner })
    }

    /// `None` when nothing is at `path`, or the way to it leads through a link.
    pub fn find(&self, path: &str) -> io::Result<Option<Entry>> {
        let (folders, name) = split(path)?;
        let Some(parent) = self.descend(folders)? else { return Ok(None) };
        match fs::symlink_metadata(parent.path_of(name)) {
            Ok(metadata) => Ok(Some(Entry { parent, name: name.to_owned(), metadata })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// `None` when a folder is missing, or is a link.
    pub fn descend<'a>(&self, folders: impl IntoIterator<Item = &'a str>) -> io::Result<Option<Self>> {
        let mut parent = self.duplicate()?;
        for folder in folders {
            let Some(child) = parent.child(folder)? else { return Ok(None) };
            parent = child;
        }
        Ok(Some(parent))
    }

    /// Opens the folder at `path`, creating it. Files and links in the way are replaced.
    pub fn make_folder(&self, path: &str) -> io::Result<Self> {
        let (folders, name) = split(path)?;
        self.make_folders(&folders)?.make_child(name)
    }

    pub fn create(&self, path: &str, executable: bool) -> io::Result<fs::File> {
        let (parent, name) = self.clear(path)?;
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = fs::File::from(rustix::fs::openat(&parent, name, flags, Mode::RUSR)?);
        self.hand_over(&file, if executable { 0o755 } else { 0o644 })?;
        Ok(file)
    }

    pub fn write(&self, path: &str, file: &File) -> io::Result<()> {
        self.create(path, file.executable)?.write_all(&file.bytes)
    }

    pub fn link(&self, path: &str, target: &Path) -> io::Result<()> {
        let (parent, name) = self.clear(path)?;
        rustix::fs::symlinkat(target, &parent, name)?;
        std::os::unix::fs::lchown(parent.path_of(name), self.owner, self.owner)
    }

    pub fn remove(&self, path: &str) -> io::Result<()> {
        self.find(path)?.map_or(Ok(()), |entry| entry.parent.remove_child(&entry.name))
    }

    fn clear<'a>(&self, path: &'a str) -> io::Result<(Self, &'a str)> {
        let (folders, name) = split(path)?;
        let parent = self.make_folders(&folders)?;
        parent.remove_child(name)?;
        Ok((parent, name))
    }

    fn make_folders(&self, folders: &[&str]) -> io::Result<Self> {
        folders.iter().try_fold(self.duplicate()?, |parent, name| parent.make_child(name))
    }

    fn child(&self, name: &str) -> io::Result<Option<Self>> {
        match rustix::fs::openat(self, name, FOLDER | OFlags::NOFOLLOW, Mode::empty()) {
            Ok(handle) => Ok(Some(Self { handle, owner: self.owner })),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn make_child(&self, name: &str) -> io::Result<Self> {
        if let Some(child) = self.child(name)? {
            return Ok(child);
        }
        self.remove_child(name)?;
        rustix::fs::mkdirat(self, name, Mode::RWXU)?;
        let child = self.child(name)?.ok_or(io::ErrorKind::NotFound)?;
        self.hand_over(&child, 0o755)?;
        Ok(child)
    }

    fn remove_child(&self, name: &str) -> io::Result<()> {
        match rustix::fs::unlinkat(self, name, AtFlags::empty()) {
            Ok(()) | Err(Errno::NOENT) => Ok(()),
            Err(Errno::ISDIR) => remove_folder(&self.path_of(name)),
            Err(error) => Err(error.into()),
        }
    }

    fn hand_over(&self, created: impl AsFd, mode: u32) -> io::Result<()> {
        rustix::fs::fchmod(&created, Mode::from_raw_mode(mode))?;
        fchown(created, self.owner, self.owner)
    }

    fn duplicate(&self) -> io::Result<Self> {
        Ok(Self { handle: self.handle.try_clone()?, owner: self.owner })
    }

    /// Lets the standard library work relative to the open folder.
    fn path_of(&self, name: &str) -> PathBuf {
        format!("/proc/self/fd/{}/{name}", self.handle.as_raw_fd()).into()
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.handle.as_fd()
    }
}

impl Entry {
    pub fn open(&self) -> io::Result<fs::File> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.parent, &self.name, flags, Mode::empty())?.into())
    }

    pub fn link_target(&self) -> io::Result<PathBuf> {
        fs::read_link(self.parent.path_of(&self.name))
    }
}

/// Also removes folders that deny their owner access, as an overlay's work folder does.
pub(crate) fn remove_folder(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        result => return result,
    }
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        if fs::symlink_metadata(&path)?.is_dir() {
            fs::set_permissions(&path, Permissions::from_mode(0o700))?;
            pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
        }
    }
    fs::remove_dir_all(path)
}

/// `path` without `.` and doubled slashes.
pub(crate) fn normalise(path: &str) -> io::Result<String> {
    if !path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return Ok(path.to_owned());
    }
    let (mut parts, name) = split(path)?;
    parts.push(name);
    Ok(parts.join("/"))
}

fn split(path: &str) -> io::Result<(Vec<&str>, &str)> {
    let mut parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let escapes = path.starts_with('/') || parts.contains(&"..");
    match parts.pop() {
        Some(name) if !escapes => Ok((parts, name)),
        _ => Err(io::Error::new(io::ErrorKind::InvalidInput, "the path does not stay below the root")),
    }
}
