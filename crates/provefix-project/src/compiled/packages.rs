//! The project's dependencies, by its lock file.

use provefix_evidence::{Affected, Bound, ChangeSet, File, FileChange, Location};
use provefix_sandbox::{Cancel, Executor};
use semver::Version;

use super::CompiledProject;
use super::setup::{MANIFESTS, Setup};
use crate::command::log;
use crate::{Concern, Dependencies, Error, Exposure, Reinstalled, Remark, Result, Role, Standing, Upgraded};

fn parse(version: &str) -> Option<Version> {
    Version::parse(version.trim_start_matches('v').split('+').next()?).ok()
}

/// The first release after `version` that the advisory calls fixed.
fn fixed_after(affected: &Affected, version: &str) -> Option<String> {
    let own = parse(version)?;
    let fixed = affected.ranges.iter().flatten().filter(|bound| matches!(bound, Bound::Fixed(_)));
    let fixed = fixed.filter_map(|bound| parse(bound.version()));
    fixed
        .filter(|fixed| *fixed > own && affected.contains(fixed, parse) == Some(false))
        .min()
        .map(|own| own.to_string())
}

impl CompiledProject {
    fn exposure(&self, affected: &Affected) -> Exposure {
        let (toolchain, facts) = (self.setup.toolchain, self.setup.toolchain.facts());
        let locked = toolchain.locked(&self.lock).into_iter().filter(|(name, ..)| *name == affected.package);
        let judged: Vec<_> =
            locked.map(|own| (parse(&own.1).and_then(|version| affected.contains(&version, parse)), own)).collect();
        let with = |answer| judged.iter().find(|(own, _)| *own == answer).map(|(_, (_, version, _))| version.clone());
        let standing = match &affected.ecosystem {
            Some(other) if other != facts.ecosystem => Standing::Foreign(other.clone()),
            _ if toolchain.package_name(&self.setup.tree).as_ref() == Some(&affected.package) => Standing::Own,
            _ => (with(Some(true)).map(Standing::Affected))
                .or(with(None).map(Standing::Unknown))
                .or(with(Some(false)).map(Standing::Unaffected))
                .unwrap_or(Standing::Absent),
        };
        let is_pinned = matches!(standing, Standing::Affected(_)) && self.setup.tree.contains(facts.lock);
        let pins = judged.into_iter().filter(|(own, _)| is_pinned && *own == Some(true));
        let pins = pins.map(|(_, (_, version, line))| (Location { path: facts.lock.to_owned(), line }, version));
        Exposure { package: affected.package.clone(), standing, pins: pins.collect() }
    }

    fn remarks(&self, lock: &str) -> Vec<Remark> {
        let toolchain = self.setup.toolchain;
        let (before, own) = (toolchain.locked(&self.lock), toolchain.package_name(&self.setup.tree));
        let remark = |(name, version, _): (String, String, u32)| {
            let old: Vec<&str> = before.iter().filter(|old| old.0 == name).map(|old| old.1.as_str()).collect();
            match old[..] {
                _ if old.contains(&&*version) || own.as_ref() == Some(&name) => None,
                [] => Some(Concern::NewCode.remark(format!("the patch brings in the package `{name}`"), None)),
                _ => Some(Concern::Note.remark(format!("`{name}` goes from {} to {version}", old.join(", ")), None)),
            }
        };
        toolchain.locked(lock).into_iter().filter_map(remark).collect()
    }
}

impl Dependencies for CompiledProject {
    fn exposures(&self, affected: &[Affected]) -> Vec<Exposure> {
        affected.iter().map(|own| self.exposure(own)).collect()
    }

    fn fixed_release(&self, affected: &[Affected]) -> Option<String> {
        let locked = self.setup.toolchain.locked(&self.lock);
        let own = affected.iter().filter(|own| self.exposure(own).standing == Standing::Own);
        own.into_iter().find_map(|own| fixed_after(own, &locked.iter().find(|(name, ..)| *name == own.package)?.1))
    }

    fn reinstall(
        &self,
        executor: &dyn Executor,
        fix: &ChangeSet,
        refused: &dyn Fn(Concern) -> bool,
    ) -> Result<Option<Reinstalled>> {
        let (toolchain, config) = (self.setup.toolchain, &self.setup.config);
        let manifests = || fix.files().iter().filter(|change| toolchain.role(&change.path) == Role::Manifest);
        // The policy gate refuses a manifest that steers, and nothing is downloaded on its word.
        let steers = manifests().any(|change| toolchain.steers_runner(change).is_some()) && refused(Concern::Plugin);
        if steers || !manifests().any(|change| toolchain.alters_installation(change)) {
            return Ok(None);
        }
        let is_installed = |path: &String| toolchain.role(path) == Role::Manifest || path.starts_with("vendor/");
        let tree = self.setup.tree.edited(&fix.edits().into_iter().filter(|(path, _)| is_installed(path)).collect())?;
        let (mut setup, mut remarks) = (Setup::new(toolchain, executor, &tree, config)?, Vec::new());
        let project = setup.download(executor).and_then(|lock| {
            remarks = self.remarks(&lock);
            let is_refused = remarks.iter().any(|remark| refused(remark.concern));
            (!is_refused).then(|| Self::build(setup, lock, executor)).transpose()
        });
        let project = match project {
            Err(Error::Dependencies { log } | Error::Command { log, .. }) => {
                let remark = Concern::Broken.remark("the base does not build with the patch's manifests", None);
                remarks.push(Remark { excerpt: Some(log), ..remark });
                None
            }
            other => other?,
        };
        Ok(Some(Reinstalled { project: project.map(|own| Box::new(own) as _), remarks }))
    }

    fn upgrade(&self, executor: &dyn Executor, affected: &[Affected]) -> Result<Result<Upgraded, String>> {
        let (setup, lock) = (&self.setup, self.setup.toolchain.facts().lock);
        if setup.is_vendored() || !setup.tree.contains(lock) {
            return Ok(Err(format!("an upgrade needs a {lock}, and dependencies that are not vendored")));
        }
        let (mut arguments, mut notes, mut releases) = (vec!["upgrade".to_owned()], Vec::new(), Vec::new());
        for own in affected {
            for (_, version) in self.exposure(own).pins {
                let Some(fixed) = fixed_after(own, &version) else {
                    return Ok(Err(format!(
                        "the advisory names no release of `{}` after {version} as fixed",
                        own.package
                    )));
                };
                notes.push(format!("Upgrades `{}` from {version} to {fixed}.", own.package));
                arguments.extend([own.package.clone(), version, fixed.clone()]);
                releases.push(Affected { ranges: Vec::new(), versions: vec![fixed], ..own.clone() });
            }
        }
        let (_, mut trial) = setup.online(&Vec::from_iter(arguments.iter().map(String::as_str)));
        let paths = || setup.tree.paths().filter(|path| setup.toolchain.role(path) == Role::Manifest);
        trial.collect = paths().map(|path| format!("{MANIFESTS}/{path}")).collect();
        let mut outcome = executor.run_one(&trial, &Cancel::default())?;
        if !outcome.succeeded() {
            return Ok(Err(format!("the package manager refuses the upgrade:\n{}", log(&outcome).trim_end())));
        }
        let change = |path: &str| {
            let after = outcome.files.remove(&format!("{MANIFESTS}/{path}")).map(File::new);
            Some(FileChange { path: path.to_owned(), before: setup.tree.read(path).ok()?, after })
        };
        Ok(Ok(Upgraded { fix: paths().filter_map(change).collect(), notes, releases }))
    }
}
