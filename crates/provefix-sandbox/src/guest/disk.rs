use std::cell::Cell;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use crate::Limits;

/// How the disk limit is noticed.
pub enum Disk {
    Unlimited,
    /// A tmpfs of the limit's size.
    Sized(&'static str),
    /// A folder on the host's disk.
    Measured {
        folder: &'static str,
        limit: u64,
        due: Cell<Instant>,
    },
}

impl Disk {
    pub fn measured(folder: &'static str, limits: Limits) -> Self {
        Self::Measured { folder, limit: limits.disk_bytes, due: Cell::new(Instant::now()) }
    }

    /// False while a costly check was made only a moment ago.
    pub fn is_due(&self) -> bool {
        !matches!(self, Self::Measured { due, .. } if Instant::now() < due.get())
    }

    pub fn is_full(&self) -> bool {
        match self {
            Self::Unlimited => false,
            Self::Sized(mount) => {
                rustix::fs::statvfs(*mount).is_ok_and(|usage| usage.f_bavail == 0 || usage.f_ffree == 0)
            }
            Self::Measured { folder, limit, due } => {
                let start = Instant::now();
                let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
                let used: u64 = entries.flat_map(|entry| entry.metadata()).map(|file| file.blocks() * 512).sum();
                due.set(Instant::now() + Duration::from_millis(250).max(start.elapsed() * 20));
                used > *limit
            }
        }
    }
}
