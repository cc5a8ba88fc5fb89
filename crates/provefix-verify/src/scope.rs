//! Narrows the suite to a selection, or to the tests that reach a change.

use std::collections::BTreeSet;

use provefix_evidence::ChangeSet;
use provefix_project::{Reach, Role, covers};
use provefix_syntax::{Definition, DefinitionKind, Revision};

use crate::Session;
use crate::subject::revision;
use crate::wording::code;

/// The files that a patch changes, or is expected to.
#[derive(Default)]
pub struct Change {
    pub paths: BTreeSet<String>,
    /// Loading a file is enough to feel it.
    pub acts_on_load: bool,
}

impl Change {
    pub fn of(patch: &ChangeSet) -> Self {
        Self {
            paths: patch.files().iter().map(|change| change.path.clone()).collect(),
            acts_on_load: patch.files().iter().any(|change| change.after.is_none() || acts_on_load(&revision(change))),
        }
    }
}

fn acts_on_load(revision: &Revision) -> bool {
    let acts = |own: &Definition| match own.kind {
        DefinitionKind::Function => false,
        DefinitionKind::Other => true,
        _ => revision.before.counterpart(own).is_some(),
    };
    revision.hunks.iter().flat_map(|hunk| revision.definitions_of(hunk)).flatten().any(acts)
}

/// The part of the suite that runs.
#[derive(Clone, Default, PartialEq)]
pub struct Part {
    /// Folders, files and test ids. With `None`, the whole suite.
    pub within: Option<Vec<String>>,
    /// How it was chosen, as in "the tests that reach the change".
    pub description: Option<String>,
}

impl Part {
    /// Whether some test of this file or folder belongs to it.
    pub fn overlaps(&self, path: &str) -> bool {
        self.within.as_ref().is_none_or(|parts| parts.iter().any(|own| covers(own, path) || covers(path, own)))
    }
}

impl Session<'_> {
    /// `regression` are files that belong to it in any case.
    pub(crate) fn part(&self, change: impl FnOnce() -> Change, regression: &[String]) -> Part {
        let scope = &self.settings.scope;
        let reaching = scope.only_reaching.then(|| self.reaching(&change())).flatten();
        let selected = scope.select.iter().map(|part| code(part)).collect::<Vec<_>>().join(", ");
        let (mut within, description) = match reaching {
            Some(files) if scope.select.is_empty() => {
                (Vec::from_iter(files), "the tests that reach the change".to_owned())
            }
            Some(files) => {
                let pairs = files.iter().flat_map(|file| scope.select.iter().map(move |part| (file, part)));
                let common = pairs.filter_map(|(file, part)| {
                    covers(part, file).then_some(file).or(covers(file, part).then_some(part))
                });
                (common.cloned().collect(), format!("the tests in {selected} that reach the change"))
            }
            None if scope.select.is_empty() || !self.base.layout().is_divisible() => return Part::default(),
            None => (scope.select.clone(), format!("the tests in {selected}")),
        };
        within.extend(regression.iter().filter(|path| self.base.tree().contains(path)).cloned());
        Part { within: Some(within), description: Some(description) }
    }

    /// `None` when any test may.
    fn reaching(&self, change: &Change) -> Option<BTreeSet<String>> {
        let (tree, layout, history) = (self.base.tree(), self.base.layout(), self.history());
        let paths: BTreeSet<String> =
            change.paths.iter().filter(|path| layout.role(path) != Role::Prose).cloned().collect();
        let Reach { mut loading, opaque } = layout.reach(tree, &paths).filter(|_| !paths.is_empty())?;
        for (path, record) in history {
            if !record.ran.is_disjoint(&paths) {
                loading.insert(path);
            } else if !change.acts_on_load && record.holds_for(&path, tree) {
                loading.remove(&path);
            }
        }
        Some(&loading | &opaque)
    }
}
