//! The data model that every other crate shares, and the run folder that stores it.

mod change;
mod finding;
mod gate;
mod hash;
mod hint;
mod report;

pub use change::{Candidate, ChangeSet, Edits, File, FileChange};
pub use finding::{Cwe, Finding, Location};
pub use gate::{Claim, Gate, GateResult, Source, Status};
pub use hash::Sha256;
pub use hint::Hint;
pub use report::{Attempt, FORMAT_VERSION, Inputs, Isolation, NotReproduced, Report, Verdict};
