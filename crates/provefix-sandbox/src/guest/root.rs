//! Builds the read-only file system around a trial, and leaves the host's.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use rustix::mount::MountPropagationFlags;

use super::mounts::{self, DEVICE, READ_ONLY, WRITABLE};
use super::namespaces::HOST_NAME;
use super::restrictions::TRIAL_ID;
use super::system;
use super::toolchains::Toolchains;
use crate::Access;
use crate::protocol::{Confinement, During, Failure, NATIVE_ROOT, Purpose, Stage};
use crate::trial::HOME;

/// Has no permissions and is read-only, so it takes the guest's capabilities to enter.
pub const PRIVATE: &str = "/.guest";
pub const LAYERS: &str = "/.guest/layers";
pub const EMPTY: &str = "/.guest/empty";
pub const NEW_LAYER: &str = "/.guest/new";
pub const SCRATCH: &str = "/.guest/scratch";
pub const FORK_SCRATCH: &str = "/.guest/fork";
pub const TEMPORARY_MOUNT: &str = "/tmp";
pub const SHARED_MEMORY: &str = "/dev/shm";

const SYSTEM: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const LINKS: [(&str, &str); 7] = [
    ("dev/fd", "/proc/self/fd"),
    ("dev/stdin", "/proc/self/fd/0"),
    ("dev/stdout", "/proc/self/fd/1"),
    ("dev/stderr", "/proc/self/fd/2"),
    ("dev/ptmx", "pts/ptmx"),
    ("etc/mtab", "/proc/self/mounts"),
    ("var/tmp", TEMPORARY_MOUNT),
];
/// The rest of /etc may hold credentials, such as those of a package index.
const SETTINGS: [&str; 13] = [
    "alternatives",
    "ca-certificates/extracted",
    "fonts",
    "localtime",
    "mime.types",
    "os-release",
    "pki/ca-trust/extracted",
    "pki/tls/cert.pem",
    "pki/tls/certs",
    "protocols",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
];
const SETTING_PREFIXES: [&str; 2] = ["ld.so", "python3"];

pub fn enter(confinement: &Confinement, access: &Access) -> Result<Toolchains, Failure> {
    rustix::mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .during_stage(Stage::Namespaces, "make mounts private")?;
    mounts::mount("tmpfs", &confinement.stage, "mode=755").during_stage(Stage::Namespaces, "mount a tmpfs")?;
    std::env::set_current_dir(&confinement.stage).during("enter the new root")?;

    lay_out().during("lay out the new root")?;
    share_system().during_stage(Stage::Namespaces, "share the system's programs")?;
    share_settings(access.network).during("fill /etc")?;
    share_devices().during("fill /dev")?;
    share_cache(confinement).during("mount the cache")?;
    mounts::mount("proc", "proc", "").during_stage(Stage::Proc, "mount /proc")?;
    let toolchains = Toolchains::stage(&access.read_only)?;

    rustix::process::pivot_root(".", ".").during_stage(Stage::Namespaces, "change the root")?;
    mounts::detach(".").and_then(|()| std::env::set_current_dir("/")).during("leave the host's root")?;
    toolchains.show_in_root()?;
    seal().during("make the root read-only")?;
    Ok(toolchains)
}

/// Where an absolute path of the new root is while that root is the working folder.
pub fn staged(path: &str) -> &Path {
    Path::new(path.trim_start_matches('/'))
}

fn lay_out() -> io::Result<()> {
    let system = ["/dev/pts", "/etc", "/proc", "/var", SHARED_MEMORY, TEMPORARY_MOUNT];
    for folder in system.into_iter().chain([NATIVE_ROOT, EMPTY, SCRATCH, FORK_SCRATCH]) {
        fs::create_dir_all(staged(folder))?;
    }
    LINKS.into_iter().try_for_each(|(link, target)| symlink(target, link))
}

fn share_system() -> io::Result<()> {
    for path in SYSTEM {
        if let Ok(target) = fs::read_link(path) {
            symlink(target, staged(path))?;
        } else if Path::new(path).exists() {
            mounts::bind(path, staged(path), READ_ONLY)?;
        }
    }
    Ok(())
}

fn share_settings(network: bool) -> io::Result<()> {
    let present = fs::read_dir("/etc")?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let names = present
        .filter(|name| SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
        .chain(SETTINGS.into_iter().chain(network.then_some("resolv.conf")).map(String::from));
    for path in names.map(|name| format!("/etc/{name}")).filter(|path| Path::new(path).exists()) {
        mounts::bind(&path, staged(&path), READ_ONLY)?;
    }
    let mut hosts = format!("127.0.0.1 localhost {HOST_NAME}\n::1 localhost ip6-localhost\n").into_bytes();
    if network {
        hosts.extend(fs::read("/etc/hosts").unwrap_or_default());
    }
    fs::write("etc/hosts", hosts)?;
    let resolvers = if network { "files dns" } else { "files" };
    fs::write("etc/nsswitch.conf", format!("passwd: files\ngroup: files\nhosts: {resolvers}\n"))?;
    fs::write("etc/group", format!("root:x:0:\ntrial:x:{TRIAL_ID}:\nnogroup:x:65534:\n"))?;
    let trial = format!("trial:x:{TRIAL_ID}:{TRIAL_ID}::{NATIVE_ROOT}/{HOME}:/bin/sh");
    fs::write("etc/passwd", format!("root:x:0:0::/root:/bin/sh\n{trial}\nnobody:x:65534:65534::/:/bin/false\n"))
}

fn share_devices() -> io::Result<()> {
    for path in DEVICES.into_iter().filter(|path| Path::new(path).exists()) {
        mounts::bind(path, staged(path), DEVICE)?;
    }
    mounts::mount("devpts", "dev/pts", "newinstance,ptmxmode=0666,mode=0620,max=256")
}

fn share_cache(confinement: &Confinement) -> io::Result<()> {
    if let Purpose::Derive(layer) = &confinement.purpose {
        mounts::bind(layer, staged(NEW_LAYER), WRITABLE)?;
    }
    mounts::bind(&confinement.layers, staged(LAYERS), READ_ONLY)
}

fn seal() -> io::Result<()> {
    fs::set_permissions(PRIVATE, Permissions::from_mode(0o000))?;
    system::restrict_mount(fs::File::open("/")?, READ_ONLY, false)
}
