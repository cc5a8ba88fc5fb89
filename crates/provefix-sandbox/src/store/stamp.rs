//! What the file system says of a file, as a cheap sign that it has not changed.

use std::io;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, Stat};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::folder::Folder;

const LEAST_PATHS_OF_A_THREAD: usize = 2000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    size: i64,
    inode: u64,
    modified: (i64, u32),
    changed: (i64, u32),
}

impl Stamp {
    fn of(status: &Stat) -> Self {
        Self {
            size: status.st_size,
            inode: status.st_ino,
            modified: (status.st_mtime, status.st_mtime_nsec as u32),
            changed: (status.st_ctime, status.st_ctime_nsec as u32),
        }
    }

    /// Within one tick of the file system's clock, a file can change again and keep its stamp.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2000 } else { 50 });
        UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds) + tick < now
    }
}

/// One for each of the normalised `paths`, or `None` where it is missing or behind a link.
pub(super) fn stamps_of(root: &Folder, paths: &[&str]) -> io::Result<Vec<Option<Stamp>>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let shares = paths.chunks((paths.len() / cores + 1).max(LEAST_PATHS_OF_A_THREAD));
        let threads: Vec<_> = shares.map(|share| scope.spawn(|| folder_by_folder(root, share))).collect();
        let mut stamps = Vec::with_capacity(paths.len());
        for thread in threads {
            stamps.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(stamps)
    })
}

fn folder_by_folder(root: &Folder, paths: &[&str]) -> io::Result<Vec<Option<Stamp>>> {
    let paths: Vec<(&str, &str)> = paths.iter().map(|path| path.rsplit_once('/').unwrap_or(("", path))).collect();
    let mut stamps = Vec::with_capacity(paths.len());
    for neighbours in paths.chunk_by(|left, right| left.0 == right.0) {
        let folder = root.descend(neighbours[0].0.split_terminator('/'))?;
        for (_, name) in neighbours {
            stamps.push(match folder.as_ref().map(|own| rustix::fs::statat(own, *name, AtFlags::SYMLINK_NOFOLLOW)) {
                None | Some(Err(Errno::NOENT)) => None,
                Some(status) => Some(Stamp::of(&status?)),
            });
        }
    }
    Ok(stamps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_trusted_only_after_the_clock_has_moved_on() {
        let at = |changed| Stamp { size: 0, inode: 0, modified: (0, 0), changed };
        let now = UNIX_EPOCH + Duration::from_secs(100);
        assert!(at((99, 1)).is_settled(now));
        assert!(!at((99, 990_000_000)).is_settled(now));
        assert!(!at((99, 0)).is_settled(now));
    }
}
