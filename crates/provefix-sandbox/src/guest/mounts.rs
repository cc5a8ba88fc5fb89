use std::ffi::CString;
use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::fs::CWD;
use rustix::mount::{MountFlags, MoveMountFlags, OpenTreeFlags};

use super::system;

pub const DEVICE: u64 = libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID;
pub const READ_ONLY: u64 = DEVICE | libc::MOUNT_ATTR_NODEV;
pub const WRITABLE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;

pub fn mount(kind: &str, target: impl AsRef<Path>, options: &str) -> io::Result<()> {
    // The kernel would cut off the rest without a word.
    if options.len() >= rustix::param::page_size() {
        return Err(io::ErrorKind::ArgumentListTooLong.into());
    }
    let flags = if kind == "devpts" { MountFlags::NOSUID } else { MountFlags::NOSUID | MountFlags::NODEV };
    Ok(rustix::mount::mount(kind, target.as_ref(), kind, flags, CString::new(options)?.as_c_str())?)
}

/// Shows `source` and the mounts below it at `target`, which is created if it is missing.
pub fn bind(source: impl AsRef<Path>, target: impl AsRef<Path>, restrictions: u64) -> io::Result<()> {
    let (source, target) = (source.as_ref(), target.as_ref());
    if source.is_dir() {
        fs::create_dir_all(target)?;
    } else if !target.exists() {
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::File::create(target)?;
    }
    let tree = copy_of(CWD, source, restrictions)?;
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_SYMLINKS;
    Ok(rustix::mount::move_mount(tree, "", CWD, target, flags)?)
}

/// A bind mount that is not attached anywhere yet. An empty `path` means `folder` itself.
pub fn copy_of(folder: impl AsFd, path: impl AsRef<Path>, restrictions: u64) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    let tree = rustix::mount::open_tree(folder, path.as_ref(), flags)?;
    system::restrict_mount(&tree, restrictions, true)?;
    Ok(tree)
}

pub fn attach(tree: OwnedFd, target: impl AsFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(rustix::mount::move_mount(tree, "", target, "", flags)?)
}

pub fn detach(target: &str) -> io::Result<()> {
    Ok(rustix::mount::unmount(target, rustix::mount::UnmountFlags::DETACH)?)
}
