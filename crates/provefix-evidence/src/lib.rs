//! The data model that every other crate shares, and the run folder that stores it.

mod affected;
mod change;
mod digest;
mod embargo;
mod error;
mod finding;
mod gate;
mod hash;
mod hint;
mod patch;
mod path;
mod progress;
mod render;
mod report;
mod research;
mod run;
mod text;
mod usage;
mod worktree;

pub use affected::{Affected, Bound};
pub use change::{Candidate, ChangeSet, Edits, File, FileChange};
pub use digest::digest;
pub use embargo::Recipient;
pub use error::{Error, Result};
pub use finding::{Attachment, Cwe, EvidenceBundle, Finding, Frame, Location, Severity, Trace};
pub use gate::{Claim, Gate, GateResult, Source, Status};
pub use hash::Sha256;
pub use hint::{Hint, causes};
pub use patch::{Patch, Replacement};
pub use path::relative_path;
pub use progress::{Progress, State};
pub use render::summary;
pub use report::{Attempt, FORMAT_VERSION, Inputs, Isolation, NotReproduced, Report, Verdict};
pub use research::{Cited, Page, Research};
pub use run::{Checked, Event, Excerpt, Origin, Record, Run, StoredRun, check, read_object};
pub use usage::{Completion, ReplyOrigin, Usage};
