//! Other people's packages in a project, in terms that hold for any ecosystem.

use provefix_evidence::{Affected, ChangeSet, Location};
use provefix_sandbox::Executor;

use crate::{Project, Result};

pub trait Dependencies: Send + Sync {
    /// How this installation stands to each package of an advisory.
    fn exposures(&self, affected: &[Affected]) -> Vec<Exposure>;

    /// When the advisory is about the project itself, the first later release that it calls fixed.
    fn fixed_release(&self, affected: &[Affected]) -> Option<String>;

    /// Installs what `fix` asks for, unless it raises a concern that is `refused`. `None` when it asks for nothing new.
    fn reinstall(
        &self,
        executor: &dyn Executor,
        fix: &ChangeSet,
        refused: &dyn Fn(Concern) -> bool,
    ) -> Result<Option<Reinstalled>>;

    /// The smallest change that takes the installed packages out of the affected ranges, or what stands in its way.
    fn upgrade(&self, executor: &dyn Executor, affected: &[Affected]) -> Result<Result<Upgraded, String>>;
}

#[derive(Clone, Debug)]
pub struct Exposure {
    pub package: String,
    pub standing: Standing,
    /// Where the project's files hold it at an affected version, each with that version.
    pub pins: Vec<(Location, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The package belongs to this other ecosystem.
    Foreign(String),
    /// The advisory is about the project itself.
    Own,
    Absent,
    /// Installed at this version, as in the next two.
    Affected(String),
    Unaffected(String),
    /// The advisory's versions cannot be compared with it.
    Unknown(String),
}

#[derive(Default)]
pub struct Reinstalled {
    /// `None` when it was refused, or does not install.
    pub project: Option<Box<dyn Project>>,
    pub remarks: Vec<Remark>,
}

/// What a reviewer should know about a change of dependencies.
#[derive(Clone, Debug)]
pub struct Remark {
    pub concern: Concern,
    pub text: String,
    pub location: Option<Location>,
    pub excerpt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    /// Code comes from a package or a place that the project did not use before.
    NewCode,
    /// The test runner would load something new.
    Plugin,
    /// The build itself changes, and it runs before any test.
    Packaging,
    /// It does not install as it is written.
    Broken,
    /// The trials do not run on what a line asks for.
    Untried,
    /// No concern: it says what changed.
    Note,
}

impl Concern {
    pub(crate) fn remark(self, text: impl Into<String>, location: Option<Location>) -> Remark {
        Remark { concern: self, text: text.into(), location, excerpt: None }
    }
}

pub struct Upgraded {
    pub fix: ChangeSet,
    pub notes: Vec<String>,
    /// Where the advisory's packages go. Added to the advisory, these give the next upgrade.
    pub releases: Vec<Affected>,
}
