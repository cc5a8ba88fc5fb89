//! How an installation stands to an advisory, and the upgrade out of it.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{Affected, Bound, ChangeSet, File, FileChange};
use provefix_sandbox::Executor;
use semver::Version;
use serde_json::json;

use super::installation::Installation;
use super::manifest::asked;
use crate::{Concern, Dependencies, Exposure, Reinstalled, Result, Standing, Upgraded};

const ECOSYSTEM: &str = "npm";

fn is_ours(entry: &Affected) -> bool {
    entry.ecosystem.as_ref().is_none_or(|ecosystem| ecosystem.eq_ignore_ascii_case(ECOSYSTEM))
}

fn names(affected: &[Affected]) -> BTreeSet<&str> {
    affected.iter().filter(|entry| is_ours(entry)).map(|entry| entry.package.as_str()).collect()
}

/// `None` when the advisory's versions cannot be compared with it.
fn affects(affected: &[Affected], name: &str, version: &str) -> Option<bool> {
    let version: Version = version.parse().ok()?;
    let entries = affected.iter().filter(|entry| is_ours(entry) && entry.package == name);
    let answers: Vec<_> = entries.map(|entry| entry.contains(&version, |text| text.parse().ok())).collect();
    answers.contains(&Some(true)).then_some(true).or((!answers.contains(&None)).then_some(false))
}

/// The first of the `releases` after `own` that the advisory does not affect.
fn next_safe<'a>(
    affected: &[Affected],
    name: &str,
    own: Option<Version>,
    releases: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let safe = releases.filter(|release| affects(affected, name, release) == Some(false));
    let later = safe
        .filter_map(|release| release.parse::<Version>().ok())
        .filter(|release| own.as_ref() < Some(release) && release.pre.is_empty());
    later.min().map(|release| release.to_string())
}

impl Installation {
    /// A tree may hold several versions of one package.
    pub(super) fn versions(&self, name: &str) -> BTreeSet<&str> {
        self.inventory
            .packages
            .iter()
            .filter(|package| package.name == name)
            .map(|package| package.version.as_str())
            .collect()
    }

    fn standing(&self, affected: &[Affected], name: &str) -> Standing {
        let with = |answer| {
            self.versions(name).into_iter().find(|own| affects(affected, name, own) == answer).map(str::to_owned)
        };
        if self.manifests.0.values().any(|manifest| manifest["name"] == name) {
            return Standing::Own;
        }
        let known = with(Some(true)).map(Standing::Affected).or(with(None).map(Standing::Unknown));
        known.or(with(Some(false)).map(Standing::Unaffected)).unwrap_or(Standing::Absent)
    }
}

impl Dependencies for Installation {
    fn exposures(&self, affected: &[Affected]) -> Vec<Exposure> {
        let ours = names(affected).into_iter().map(|name| (name, self.standing(affected, name)));
        let foreign = affected.iter().filter(|entry| !is_ours(entry));
        let foreign = foreign.filter_map(|entry| Some((&*entry.package, Standing::Foreign(entry.ecosystem.clone()?))));
        ours.chain(foreign)
            .map(|(name, standing)| Exposure { package: name.to_owned(), standing, pins: Vec::new() })
            .collect()
    }

    fn fixed_release(&self, affected: &[Affected]) -> Option<String> {
        let (name, version) = (self.manifests.root()["name"].as_str()?, self.manifests.root()["version"].as_str());
        let bounds = affected
            .iter()
            .filter(|entry| is_ours(entry) && entry.package == name)
            .flat_map(|entry| entry.ranges.iter().flatten());
        let fixed = bounds.filter(|bound| matches!(bound, Bound::Fixed(_))).map(Bound::version);
        next_safe(affected, name, version.and_then(|own| own.parse().ok()), fixed)
    }

    fn reinstall(
        &self,
        executor: &dyn Executor,
        fix: &ChangeSet,
        refused: &dyn Fn(Concern) -> bool,
    ) -> Result<Option<Reinstalled>> {
        super::review::reinstall(self, executor, fix, refused)
    }

    fn upgrade(&self, executor: &dyn Executor, affected: &[Affected]) -> Result<Result<Upgraded, String>> {
        let (mut moves, mut notes, mut releases) = (Vec::new(), Vec::new(), Vec::new());
        for name in names(affected) {
            let from: Vec<&str> =
                self.versions(name).into_iter().filter(|own| affects(affected, name, own) == Some(true)).collect();
            let Some(latest) = from.iter().filter_map(|own| own.parse::<Version>().ok()).max() else { continue };
            let published: Vec<String> =
                match self.installer.ask(executor, &self.tree, &json!({ "job": "versions", "name": name }))? {
                    Ok(published) => published,
                    Err(log) => return Ok(Err(format!("the registry does not tell the releases of `{name}`: {log}"))),
                };
            let Some(to) = next_safe(affected, name, Some(latest.clone()), published.iter().map(String::as_str)) else {
                return Ok(Err(format!(
                    "the registry has no release of `{name}` after {latest} that the advisory leaves out"
                )));
            };
            let is_direct = self.manifests.0.values().flat_map(asked).any(|(own, _)| own == name);
            let is_brought = !is_direct || self.inventory.packages.iter().any(|package| package.needs.contains(name));
            let how = if is_brought { ", by an override for the packages that need it" } else { "" };
            notes.push(format!("`{name}` goes from {} to {to}{how}.", from.join(" and ")));
            moves.push(json!({ "name": name, "from": from, "to": to, "is_brought": is_brought }));
            releases.push(Affected {
                ecosystem: Some(ECOSYSTEM.to_owned()),
                package: name.to_owned(),
                ranges: Vec::new(),
                versions: vec![to],
            });
        }
        let files: Result<BTreeMap<String, String>, _> =
            self.installer.ask(executor, &self.tree, &json!({ "job": "upgrade", "moves": moves }))?;
        let change = |(path, text): (String, String)| {
            let before = self.tree.read(&path).ok()?.filter(|before| before.bytes != text.as_bytes())?;
            Some(FileChange { path, before: Some(before), after: Some(File::new(text)) })
        };
        let fix = files.map(|files| files.into_iter().filter_map(change).collect());
        Ok(fix
            .map(|fix| Upgraded { fix, notes, releases })
            .map_err(|log| format!("the upgrade does not resolve: {log}")))
    }
}
