//! A prepared project's dependencies, as the gates and the proposers see them.

use pep440_rs::Version;
use provefix_evidence::{Affected, Bound, ChangeSet};
use provefix_sandbox::Executor;

use super::requirement::normalise;
use super::{Environment, review, upgrade};
use crate::{Concern, Dependencies, Exposure, Reinstalled, Result, Standing, Upgraded};

const ECOSYSTEM: &str = "PyPI";

/// The entries of an advisory that are about one package here.
pub struct Advised<'a> {
    pub name: String,
    pub entries: Vec<&'a Affected>,
}

impl<'a> Advised<'a> {
    pub fn all(affected: &'a [Affected]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for entry in affected.iter().filter(|entry| foreign_ecosystem(entry).is_none()) {
            let name = normalise(&entry.package);
            match all.iter_mut().find(|known| known.name == name) {
                Some(known) => known.entries.push(entry),
                None => all.push(Self { name, entries: vec![entry] }),
            }
        }
        all
    }

    pub fn affects(&self, version: &Version) -> Option<bool> {
        // A local build, such as `2.0+cpu`, has the flaws of its release.
        let version = version.clone().without_local();
        let answers: Vec<_> =
            self.entries.iter().map(|entry| entry.contains(&version, |text| text.parse().ok())).collect();
        if answers.contains(&Some(true)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
    }
}

fn foreign_ecosystem(entry: &Affected) -> Option<&String> {
    entry.ecosystem.as_ref().filter(|ecosystem| !ecosystem.eq_ignore_ascii_case(ECOSYSTEM))
}

impl Environment {
    fn exposure(&self, advised: &Advised<'_>) -> Exposure {
        let standing = match self.graph.packages.get(&advised.name).map(|package| package.version.clone()) {
            _ if self.own_name.as_ref() == Some(&advised.name) => Standing::Own,
            None => Standing::Absent,
            Some(version) => match version.parse().ok().and_then(|version| advised.affects(&version)) {
                Some(true) => Standing::Affected(version),
                Some(false) => Standing::Unaffected(version),
                None => Standing::Unknown(version),
            },
        };
        let mentions = self.declarations().own_mentions().filter(|(_, mention)| mention.name() == advised.name);
        let pins = mentions.filter_map(|(file, mention)| {
            let pin = mention.pin().filter(|pin| advised.affects(pin) == Some(true))?;
            Some((file.location(mention.entry.start), pin.to_string()))
        });
        Exposure { package: advised.name.clone(), standing, pins: pins.collect() }
    }
}

impl Dependencies for Environment {
    fn exposures(&self, affected: &[Affected]) -> Vec<Exposure> {
        let foreign = affected.iter().filter_map(|entry| {
            let standing = Standing::Foreign(foreign_ecosystem(entry)?.clone());
            Some(Exposure { package: entry.package.clone(), standing, pins: Vec::new() })
        });
        Advised::all(affected).iter().map(|advised| self.exposure(advised)).chain(foreign).collect()
    }

    fn fixed_release(&self, affected: &[Affected]) -> Option<String> {
        let advised =
            Advised::all(affected).into_iter().find(|advised| self.own_name.as_ref() == Some(&advised.name))?;
        let own: Option<Version> = self.own_version.as_ref().and_then(|version| version.parse().ok());
        let bounds = advised.entries.iter().flat_map(|entry| entry.ranges.iter().flatten());
        let fixed =
            bounds.filter(|bound| matches!(bound, Bound::Fixed(_))).filter_map(|bound| bound.version().parse().ok());
        // Records may disagree, and then a release counts as fixed only if none of them says otherwise.
        let is_next =
            |fixed: &Version| own.as_ref().is_none_or(|own| own < fixed) && advised.affects(fixed) != Some(true);
        fixed.filter(is_next).min().map(|version| version.to_string())
    }

    fn reinstall(
        &self,
        executor: &dyn Executor,
        fix: &ChangeSet,
        refused: &dyn Fn(Concern) -> bool,
    ) -> Result<Option<Reinstalled>> {
        review::reinstall(self, executor, fix, refused)
    }

    fn upgrade(&self, executor: &dyn Executor, affected: &[Affected]) -> Result<Result<Upgraded, String>> {
        match upgrade::propose(self, executor, &Advised::all(affected)) {
            Ok(upgraded) => Ok(Ok(upgraded)),
            Err(upgrade::Stop::Blocked(reason)) => Ok(Err(reason)),
            Err(upgrade::Stop::Failed(error)) => Err(error),
        }
    }
}
