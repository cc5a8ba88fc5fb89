//! Who a trial is on the host.

/// In the 16 bits that containers map, and in a range that neither distributions nor systemd hand out.
const UNPRIVILEGED: u32 = 65530;

/// The host's user and group id for trials, when that is not the caller's own. Root's trials must not be root:
/// the process limit would not bind them, and root's files and `/proc/sys` would be theirs.
pub(crate) fn stand_in() -> Option<u32> {
    let is_mapped = |file| std::fs::read_to_string(file).is_ok_and(|map| map.lines().any(covers_unprivileged));
    (rustix::process::geteuid().is_root() && is_mapped("/proc/self/uid_map") && is_mapped("/proc/self/gid_map"))
        .then_some(UNPRIVILEGED)
}

fn covers_unprivileged(line: &str) -> bool {
    let numbers: Vec<u64> = line.split_whitespace().flat_map(str::parse).collect();
    matches!(numbers[..], [first, _, count] if (first..first + count).contains(&UNPRIVILEGED.into()))
}
