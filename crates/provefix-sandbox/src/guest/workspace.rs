//! The writable mounts: an overlay on the checkpoint, its `tmp` again at /tmp, and /dev/shm.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::disk::Disk;
use super::files::Files;
use super::mounts::{self, WRITABLE};
use super::restrictions::Identity;
use super::root::{EMPTY, FORK_SCRATCH, LAYERS, NEW_LAYER, SCRATCH, SHARED_MEMORY, TEMPORARY_MOUNT};
use super::toolchains::Toolchains;
use crate::folder::Folder;
use crate::protocol::{During, Failure, NATIVE_ROOT, Purpose, Stage};
use crate::store::FILES;
use crate::trial::TEMPORARY;
use crate::{Checkpoint, Limits};

const WORK: &str = "work";
const FROZEN: &str = "frozen";

pub struct Workspace<'a> {
    pub checkpoint: &'a Checkpoint,
    pub limits: Limits,
    pub identity: Identity,
    pub toolchains: Toolchains,
}

impl Workspace<'_> {
    pub fn mount_first(&self, purpose: &Purpose) -> Result<(Files, Disk), Failure> {
        Ok(match purpose {
            Purpose::Cold | Purpose::Warm => (self.mount(SCRATCH, SCRATCH, None)?, Disk::Sized(SCRATCH)),
            Purpose::Derive(_) => (self.mount(SCRATCH, NEW_LAYER, None)?, Disk::measured(NEW_LAYER, self.limits)),
        })
    }

    /// Moves the stopped runner's changes into a layer for its forks. Its upper folder would do, but the kernel
    /// then logs a warning for each fork.
    pub fn freeze(&self) -> io::Result<()> {
        let (upper, frozen) = (Path::new(SCRATCH).join(FILES), Path::new(SCRATCH).join(FROZEN));
        fs::create_dir(&frozen)?;
        let entries = fs::read_dir(upper)?.collect::<io::Result<Vec<_>>>()?;
        entries.iter().try_for_each(|entry| fs::rename(entry.path(), frozen.join(entry.file_name())))
    }

    /// Covers the runner's mounts with new ones that start from its files.
    pub fn mount_fork(&self) -> Result<(Files, Disk), Failure> {
        let files = self.mount(FORK_SCRATCH, FORK_SCRATCH, Some(format!("{SCRATCH}/{FROZEN}")))?;
        Ok((files, Disk::Sized(FORK_SCRATCH)))
    }

    pub fn unmount_fork(&self) -> Result<(), Failure> {
        [SHARED_MEMORY, TEMPORARY_MOUNT, NATIVE_ROOT, FORK_SCRATCH]
            .into_iter()
            .try_for_each(mounts::detach)
            .during("unmount a fork's files")
    }

    fn mount(&self, scratch: &str, changes: &str, top_layer: Option<String>) -> Result<Files, Failure> {
        // A size of zero would mean no limit.
        mounts::mount("tmpfs", scratch, &format!("size={}", self.limits.disk_bytes.max(1))).during("mount a tmpfs")?;
        let make = |parent: &str, name| Folder::open(parent.as_ref(), self.identity.other_id)?.make_folder(name);
        make(changes, FILES).and(make(changes, WORK)).during("make the overlay's folders")?;

        let layers = self.checkpoint.layers.iter().rev().map(|layer| format!("{LAYERS}/{layer}/{FILES}"));
        let lower = top_layer.into_iter().chain(layers).chain([EMPTY.into()]).collect::<Vec<_>>().join(":");
        let options = format!(
            "userxattr,index=off,xino=off,upperdir={changes}/{FILES},workdir={changes}/{WORK},lowerdir={lower}"
        );
        mounts::mount("overlay", NATIVE_ROOT, &options).during_stage(Stage::Layers, "mount the overlay")?;

        let files = Files::open(Path::new(NATIVE_ROOT), self.identity.other_id)?;
        self.show(files.folder(TEMPORARY), TEMPORARY_MOUNT).during("mount /tmp")?;
        self.show(make(scratch, "shm"), SHARED_MEMORY).during("mount /dev/shm")?;
        Ok(files)
    }

    fn show(&self, folder: io::Result<Folder>, target: &str) -> io::Result<()> {
        mounts::attach(mounts::copy_of(folder?, "", WRITABLE)?, File::open(target)?)?;
        self.toolchains.show_below(target)
    }
}
