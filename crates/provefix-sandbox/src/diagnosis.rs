//! The kernel answers nearly every refusal with EPERM, so the cause is read from the host's settings.

use std::path::Path;

use crate::protocol::Stage;

/// Why the host refused to set up a sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("user namespaces are limited to zero")]
    NoUserNamespaces,
    #[error("user namespaces are reserved for root")]
    ReservedForRoot,
    #[error("AppArmor restricts user namespaces")]
    AppArmor,
    #[error("a seccomp filter, usually a container's, blocks namespaces or mounts")]
    Seccomp,
    #[error("parts of /proc are masked, usually by a container, so no new one can be mounted")]
    MaskedProc,
    #[error("the cache is on {0}, which cannot hold the layers of an overlay")]
    CacheFileSystem(&'static str),
    #[error("overlay mounts are refused")]
    Overlay,
    #[error("namespaces or mounts are refused")]
    Kernel,
}

impl Obstacle {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::NoUserNamespaces => "run `sudo sysctl user.max_user_namespaces=15000`",
            Self::ReservedForRoot => "run `sudo sysctl kernel.unprivileged_userns_clone=1`",
            Self::AppArmor => {
                "give provefix an AppArmor profile with the `userns` rule (see docs/sandbox.md), \
                 or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
            }
            Self::Seccomp | Self::MaskedProc => {
                "start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined \
                 --security-opt systempaths=unconfined`, and put PROVEFIX_HOME on a volume"
            }
            Self::CacheFileSystem(_) => "set PROVEFIX_HOME to a folder on ext4, XFS or Btrfs; in a container, a volume",
            Self::Overlay => "use Linux 5.14 or later, run `sudo modprobe overlay`, and look in `dmesg` for the cause",
            Self::Kernel => "use Linux 5.14 or later with user namespaces, outside a chroot",
        }
    }

    pub(crate) fn diagnose(stage: Stage, cache: &Path) -> Self {
        match stage {
            Stage::Layers => doubtful_file_system(cache).map_or(Self::Overlay, Self::CacheFileSystem),
            Stage::Proc => Self::MaskedProc,
            Stage::Namespaces => {
                Self::from_settings(rustix::process::geteuid().is_root(), |path| std::fs::read_to_string(path).ok())
            }
        }
    }

    fn from_settings(is_root: bool, read: impl Fn(&str) -> Option<String>) -> Self {
        let is = |name: &str, value: &str| read(&format!("/proc/sys/{name}")).is_some_and(|text| text.trim() == value);
        if is("user/max_user_namespaces", "0") {
            Self::NoUserNamespaces
        } else if !is_root && is("kernel/unprivileged_userns_clone", "0") {
            Self::ReservedForRoot
        } else if read("/proc/self/status").is_some_and(|status| status.contains("Seccomp:\t2")) {
            Self::Seccomp
        } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
            Self::AppArmor
        } else {
            Self::Kernel
        }
    }
}

/// Names the file system at `path` if it is one that overlays may refuse.
pub(crate) fn doubtful_file_system(path: &Path) -> Option<&'static str> {
    match rustix::fs::statfs(path).ok()?.f_type as u32 {
        0x794c_7630 => Some("overlayfs"),
        0x6969 => Some("NFS"),
        0x6573_5546 => Some("FUSE"),
        0x0102_1997 => Some("9p"),
        0xff53_4d42 | 0xfe53_4d42 => Some("SMB"),
        0xf15f => Some("eCryptfs"),
        0x0102_1994 => Some("tmpfs"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_that_forbids_namespaces_is_named() {
        for (is_root, file, text, expected) in [
            (true, "max_user_namespaces", "0\n", Obstacle::NoUserNamespaces),
            (false, "unprivileged_userns_clone", "0\n", Obstacle::ReservedForRoot),
            (true, "unprivileged_userns_clone", "0\n", Obstacle::Kernel),
            (false, "apparmor_restrict_unprivileged_userns", "1\n", Obstacle::AppArmor),
            (true, "status", "NoNewPrivs:\t0\nSeccomp:\t2\n", Obstacle::Seccomp),
        ] {
            assert_eq!(Obstacle::from_settings(is_root, |path| path.ends_with(file).then(|| text.into())), expected);
        }
    }
}
