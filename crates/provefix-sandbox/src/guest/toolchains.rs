//! Shows [`crate::Access::read_only`] at the same paths as on the host. Their parents are new and empty.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::CWD;

use super::mounts::{self, READ_ONLY};
use super::root::{PRIVATE, SHARED_MEMORY, TEMPORARY_MOUNT, staged};
use crate::folder::Folder;
use crate::protocol::{During, Failure};

pub struct Toolchains(Vec<Toolchain>);

struct Toolchain {
    path: PathBuf,
    /// Where the guest can still reach it after leaving the host's root.
    source: String,
}

impl Toolchains {
    /// Paths that do not exist are skipped. One that leads through a link is shown at both of its names.
    pub fn stage(paths: &[PathBuf]) -> Result<Self, Failure> {
        let present: BTreeSet<_> = paths.iter().filter(|path| path.exists()).cloned().collect();
        let real: BTreeSet<_> = present.iter().flat_map(fs::canonicalize).collect();
        let toolchains = real.iter().chain(present.difference(&real)).enumerate().map(|(index, path)| {
            let toolchain = Toolchain { path: path.clone(), source: format!("{PRIVATE}/toolchains/{index}") };
            toolchain.stage().during(format_args!("share {}", path.display()))?;
            Ok(toolchain)
        });
        toolchains.collect::<Result<_, _>>().map(Self)
    }

    pub fn show_in_root(&self) -> Result<(), Failure> {
        let is_covered = |path: &Path| path.starts_with(TEMPORARY_MOUNT) || path.starts_with(SHARED_MEMORY);
        for Toolchain { path, source } in self.0.iter().filter(|one| !is_covered(&one.path) && !one.is_shown()) {
            mounts::bind(source, path, READ_ONLY).during(format_args!("share {}", path.display()))?;
        }
        Ok(())
    }

    /// For those below a writable mount, in which a warm runner may have left links.
    pub fn show_below(&self, mount: &str) -> io::Result<()> {
        for toolchain in &self.0 {
            let below = toolchain.path.strip_prefix(mount).ok().and_then(Path::to_str);
            let Some(below) = below.filter(|_| !toolchain.is_shown()) else { continue };
            let (folder, tree) =
                (Folder::open(mount.as_ref(), None)?, mounts::copy_of(CWD, &toolchain.source, READ_ONLY)?);
            if Path::new(&toolchain.source).is_dir() {
                mounts::attach(tree, folder.make_folder(below)?)?;
            } else {
                mounts::attach(tree, folder.create(below, false)?)?;
            }
        }
        Ok(())
    }
}

impl Toolchain {
    fn stage(&self) -> io::Result<()> {
        if self.path.is_relative() || self.path.parent().is_none() {
            return Err(io::Error::other("it must be an absolute path below the root"));
        }
        mounts::bind(&self.path, staged(&self.source), READ_ONLY)
    }

    /// True for what lies in /usr or in another toolchain.
    fn is_shown(&self) -> bool {
        let identity = |path: &Path| fs::metadata(path).map(|metadata| (metadata.dev(), metadata.ino())).ok();
        identity(&self.path) == identity(self.source.as_ref())
    }
}
