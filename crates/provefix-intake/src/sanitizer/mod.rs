//! The reports of sanitizers and libFuzzer, from clang and gcc, in whatever else a process printed.

mod frame;
pub(crate) mod kind;
mod log;
mod project;

pub use log::reports;
use provefix_evidence::{Cwe, Finding, Frame, Severity, Trace};

pub(crate) use self::project::own_frames;
use crate::{Repository, identity};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Such as `AddressSanitizer` or `libFuzzer`.
    pub tool: String,
    /// Such as `heap-buffer-overflow`, `signed-integer-overflow`, `memory-leak`, `timeout` or `out-of-memory`.
    pub kind: String,
    pub cwe: Option<Cwe>,
    /// What happened, such as `WRITE of size 4`. It names no address, so it repeats.
    pub detail: Option<String>,
    /// Every frame as it was printed, the runtime's too. The innermost is first.
    pub frames: Vec<Frame>,
    /// Where the memory was allocated or freed, the other access of a race, and the like.
    pub traces: Vec<Trace>,
    pub text: String,
}

impl Report {
    /// The finding, at the first frame in the project.
    pub fn finding(&self, repository: &Repository) -> Finding {
        let stack = own_frames(&self.frames, repository);
        let mut summary = format!("{}: {}", self.tool, self.kind);
        summary.extend(self.detail.iter().map(|detail| format!(" ({detail})")));
        summary.extend(stack.first().and_then(|frame| frame.function.as_ref()).map(|name| format!(" in {name}")));
        let mut finding = Finding {
            cwe: self.cwe,
            location: stack.iter().find_map(Frame::location),
            summary: Some(summary),
            tool: Some(self.tool.clone()),
            severity: Some(if kind::corrupts_memory(self.cwe) { Severity::High } else { Severity::Medium }),
            crash: Some(self.kind.clone()),
            stack,
            ..Finding::default()
        };
        finding.fingerprint = Some(identity::Fingerprint::of(&finding).to_string());
        finding
    }

    /// See [`same_bug`].
    pub fn is_same_bug(&self, other: &Self) -> bool {
        let nowhere = Repository::default();
        same_bug(&self.finding(&nowhere), &other.finding(&nowhere))
    }
}

/// Whether two crashes are of one family in one function, whatever their lines, callers, folders and compilers.
///
/// What either lacks cannot tell them apart: without symbols only the families count. Equal fingerprints are the
/// stricter test, with the exact kind and the two nearest callers.
pub fn same_bug(left: &Finding, right: &Finding) -> bool {
    if !kind::are_related(left, right) {
        return false;
    }
    let [left_sites, right_sites] = [left, right].map(identity::sites);
    let (Some(left_top), Some(right_top)) = (left_sites.first(), right_sites.first()) else { return true };
    if kind::strikes_anywhere(left) || kind::strikes_anywhere(right) {
        // The loop or the recursion is in a function that both are inside, and that is more than the entry point.
        let mut shared = left_sites.iter().filter(|site| right_sites.iter().any(|other| site.may_be(other)));
        shared.any(|site| !site.is_entry() || left_top.is_entry() || right_top.is_entry())
    } else {
        left_top.may_be(right_top)
    }
}
