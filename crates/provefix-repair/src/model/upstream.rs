//! Upstream's change, for a model to adapt. With the backport, it is the one reader of the oracle.

use provefix_evidence::{ChangeSet, FileChange};

use super::{Desk, prompts};

const LONGEST_CHANGE: usize = 24_000;

/// The user's commit, or else what the fixed release changed in the files that rank highest.
pub fn task(desk: &Desk<'_>, commit: Option<&[u8]>) -> Option<String> {
    let change = commit.map(<[u8]>::to_vec).or_else(|| in_release(desk)).filter(|change| !change.is_empty())?;
    let change = prompts::within(&String::from_utf8_lossy(&change), LONGEST_CHANGE);
    Some(format!("{} {}\n\n{}", prompts::PATCH, prompts::ADAPT, prompts::fenced(&change)))
}

fn in_release(desk: &Desk<'_>) -> Option<Vec<u8>> {
    let (base, oracle) = (desk.session.base(), desk.session.oracle_tree()?);
    let is_added =
        |path: &&str| !base.tree().contains(path) && base.layout().role(path) == provefix_project::Role::Source;
    let mut paths = Vec::new();
    for path in desk.excerpts.iter().map(|own| own.path.as_str()).chain(oracle.paths().filter(is_added)) {
        paths.extend((!paths.contains(&path)).then_some(path));
    }
    let patch = |path: &str| {
        let change =
            FileChange { path: path.to_owned(), before: base.tree().read(path).ok()?, after: oracle.read(path).ok()? };
        Some(ChangeSet::from_iter([change]).to_patch())
    };
    Some(paths.into_iter().filter_map(patch).flatten().take(LONGEST_CHANGE + 1).collect())
}
