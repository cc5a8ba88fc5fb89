//! Chooses the requirements that a project's tests need.

use std::collections::BTreeSet;

use super::manifest::{Manifest, parse_ini, read_text, read_toml};
use super::requirement::Requirement;
use super::requirement_set::{Collector, RequirementSet};
use super::{locks, poetry};
use crate::{PythonConfig, Result};

const TEST_NAMES: &[&str] = &["test", "tests", "testing"];
const DEVELOPMENT_NAMES: &[&str] = &["dev", "develop", "development"];

/// Where the test requirements were found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tier {
    /// Files that are named for tests, or that the configuration names. Their versions win over any other.
    Files,
    Declared,
    TestRunner,
    Development,
    Nowhere,
}

pub struct Plan {
    pub tier: Tier,
    pub set: RequirementSet,
    /// Names whose version the test requirement files decide.
    pub pinned: BTreeSet<String>,
    /// What is left when a guessed list of development tools does not install.
    pub essential: BTreeSet<Requirement>,
}

impl Plan {
    pub fn detect(manifest: &Manifest<'_>, config: &PythonConfig) -> Result<Self> {
        let mut tests = Collector::new(manifest)?;
        let tier = add_test_requirements(&mut tests, manifest, config)?;
        let mut set = tests.set;
        set.requirements = set.requirements.into_iter().flat_map(with_pytest_that_starts).collect();
        let pins = set.requirements.iter().filter(|each| tier == Tier::Files && each.version.starts_with("=="));
        let pinned: BTreeSet<_> = pins.map(|each| each.name.clone()).collect();

        let mut runtime = Collector::new(manifest)?;
        runtime.add_lines(&manifest.dependencies())?;
        runtime.add_lines(&poetry::requirements(read_toml(manifest.tree, "Pipfile")?.get("packages")))?;
        if config.requirements.is_none() && !manifest.declares_dependencies() {
            add_first_file(&mut runtime, manifest, RUNTIME_FILES.map(str::to_owned))?;
        }
        let is_old = manifest.has_setup_script() && manifest.get("project").is_none();
        let mut listed = set.requirements.iter().chain(&runtime.set.requirements);
        if !listed.any(|each| each.name == "pytest" && each.marker.is_none()) {
            let has_plugins = set.requirements.iter().any(|each| each.name.starts_with("pytest"));
            // pytest 8 no longer runs tests that were written for nose.
            runtime.add_lines(&[if is_old && !has_plugins { "pytest<8" } else { "pytest" }.to_owned()])?;
        }
        if is_old && tier != Tier::Files && !set.requirements.iter().any(|each| each.name == "setuptools") {
            // Projects of that age import `pkg_resources` without asking for it.
            runtime.add_lines(&["setuptools<70".to_owned()])?;
        }
        let is_listed = |name: &&str| set.requirements.iter().any(|each| each.name == *name);
        let plugins = configured_plugins(manifest)?.into_iter().filter(|name| !is_listed(name));
        runtime.add_lines(&plugins.map(str::to_owned).collect::<Vec<_>>())?;
        let runtime = runtime.set;
        let unpin = |each: Requirement| match pinned.contains(&each.name) {
            true => Requirement { version: String::new(), ..each },
            false => each,
        };
        let mut essential: BTreeSet<_> = runtime.requirements.into_iter().map(unpin).collect();
        set.requirements.extend(essential.iter().cloned());
        essential.extend(Requirement::parse("pytest"));
        set.constraints.extend(runtime.constraints);
        set.local_packages.extend(runtime.local_packages);
        set.index_options.extend(runtime.index_options);
        set.files.extend(runtime.files);
        set.left_out.extend(runtime.left_out);
        if tier != Tier::Files {
            let own_name = manifest.name();
            let locked = locks::constraints(manifest.tree)?;
            set.constraints.extend(locked.into_iter().filter(|pin| Some(&pin.name) != own_name.as_ref()));
        }
        Ok(Self { tier, set, pinned, essential })
    }

    /// The extras to look for in the built metadata, where only `setup.py` knows them: the first list with a match.
    pub fn extra_tiers(&self) -> &'static [&'static [&'static str]] {
        match self.tier {
            Tier::Files | Tier::Declared => &[],
            Tier::TestRunner | Tier::Development => &[TEST_NAMES],
            Tier::Nowhere => &[TEST_NAMES, DEVELOPMENT_NAMES],
        }
    }
}

/// pytest before 6.2.5 cannot read a module on Python 3.10, so such a pin holds only on older versions.
fn with_pytest_that_starts(requirement: Requirement) -> Vec<Requirement> {
    let pin = requirement.version.strip_prefix("==").filter(|_| requirement.name == "pytest");
    let numbers: Vec<u32> = pin.iter().flat_map(|pin| pin.split('.')).map(|part| part.parse().unwrap_or(99)).collect();
    if pin.is_none() || numbers.as_slice() >= [6, 2, 5].as_slice() {
        return vec![requirement];
    }
    let own = requirement.marker.as_ref().map(|marker| format!("({marker}) and ")).unwrap_or_default();
    let on = |python: &str, version: &str| Requirement {
        version: version.to_owned(),
        marker: Some(format!("{own}python_version {python} '3.10'")),
        ..requirement.clone()
    };
    vec![on("<", &requirement.version), on(">=", "==6.2.5")]
}

/// The plug-ins without which pytest refuses the project's own `addopts`.
fn configured_plugins(manifest: &Manifest<'_>) -> Result<Vec<&'static str>> {
    const OPTIONS: [(&str, &str); 7] = [
        ("--asyncio-mode", "pytest-asyncio"),
        ("--benchmark-", "pytest-benchmark"),
        ("--cov", "pytest-cov"),
        ("--disable-socket", "pytest-socket"),
        ("--ds=", "pytest-django"),
        ("--numprocesses", "pytest-xdist"),
        ("--timeout", "pytest-timeout"),
    ];
    let mut options = manifest.list("tool.pytest.ini_options.addopts");
    options.extend(manifest.text("tool.pytest.ini_options.addopts"));
    for (file, section) in [("pytest.ini", "pytest"), ("tox.ini", "pytest"), ("setup.cfg", "tool:pytest")] {
        options.extend(parse_ini(read_text(manifest.tree, file)?).get(section, "addopts"));
    }
    let is_used = |option: &str| options.iter().any(|text| text.contains(option));
    Ok(OPTIONS.into_iter().filter(|(option, _)| is_used(option)).map(|(_, plugin)| plugin).collect())
}

const RUNTIME_FILES: [&str; 4] =
    ["requirements.txt", "requirements/base.txt", "requirements/main.txt", "requirements/prod.txt"];

fn add_test_requirements(
    collector: &mut Collector<'_>,
    manifest: &Manifest<'_>,
    config: &PythonConfig,
) -> Result<Tier> {
    if config.requirements.is_some() || config.extras.is_some() || config.groups.is_some() {
        config.requirements.iter().flatten().try_for_each(|file| collector.add_file(file))?;
        config.extras.iter().flatten().try_for_each(|extra| collector.add_extra(extra))?;
        config.groups.iter().flatten().try_for_each(|group| collector.add_group(group))?;
        return Ok(if config.requirements.iter().flatten().next().is_some() { Tier::Files } else { Tier::Declared });
    }
    if add_first_file(collector, manifest, file_names(TEST_NAMES))? {
        return Ok(Tier::Files);
    }
    if add_declared(collector, TEST_NAMES)? {
        return Ok(Tier::Declared);
    }
    let lines = manifest.test_runner_requirements()?;
    if !lines.is_empty() {
        collector.add_lines(&lines)?;
        return Ok(Tier::TestRunner);
    }
    let found = add_first_file(collector, manifest, file_names(DEVELOPMENT_NAMES))?
        || add_declared(collector, DEVELOPMENT_NAMES)?
        || (manifest.declares_dependencies() && add_first_file(collector, manifest, RUNTIME_FILES.map(str::to_owned))?);
    Ok(if found { Tier::Development } else { Tier::Nowhere })
}

fn file_names(names: &[&str]) -> impl Iterator<Item = String> {
    const PATTERNS: [&str; 8] = [
        "requirements-*.txt",
        "requirements_*.txt",
        "requirements.*.txt",
        "requirements/*.txt",
        "requirements/requirements-*.txt",
        "*-requirements.txt",
        "*_requirements.txt",
        "*/requirements.txt",
    ];
    PATTERNS.into_iter().flat_map(move |pattern| names.iter().map(move |name| pattern.replace('*', name)))
}

fn add_first_file(
    collector: &mut Collector<'_>,
    manifest: &Manifest<'_>,
    files: impl IntoIterator<Item = String>,
) -> Result<bool> {
    let file = files.into_iter().find(|file| manifest.tree.contains(file));
    file.map_or(Ok(false), |file| collector.add_file(&file).map(|()| true))
}

fn add_declared(collector: &mut Collector<'_>, names: &[&str]) -> Result<bool> {
    let mut found = false;
    for name in names {
        if collector.groups.contains_key(*name) {
            collector.add_group(name)?;
            found = true;
        }
        if collector.extras.contains_key(*name) {
            collector.add_extra(name)?;
            found = true;
        }
    }
    Ok(found)
}
