//! Chooses an interpreter by looking at files only.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pep440_rs::{Version, VersionSpecifiers};
use provefix_sandbox::Tree;

use super::manifest::{Manifest, read_text};
use crate::host::{Host, trusted_program};
use crate::{Error, PythonConfig, Result};

const MINOR_VERSIONS: std::ops::RangeInclusive<u64> = 8..=20;

#[derive(Clone, Debug)]
pub struct Interpreter {
    pub program: PathBuf,
    prefix: PathBuf,
    minor: u64,
    /// Known where the headers are installed.
    patch: Option<u64>,
}

impl Interpreter {
    pub fn choose(
        host: &Host,
        manifest: &Manifest<'_>,
        config: &PythonConfig,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let tree = manifest.tree;
        let path = host.path();
        let default = path.iter().find_map(|folder| Self::at(&folder.join("python3"), tree));
        let all = || {
            let folders = path.iter().cloned().chain(host.other_program_folders()).filter(|folder| folder.is_dir());
            let programs =
                folders.flat_map(|folder| MINOR_VERSIONS.map(move |minor| folder.join(format!("python3.{minor}"))));
            default.clone().into_iter().chain(programs.filter_map(|program| Self::at(&program, tree)))
        };
        let missing = |wanted: &str| {
            let found: BTreeSet<_> = all().map(|each| each.version()).collect();
            let found = if found.is_empty() { "none".to_owned() } else { Vec::from_iter(found).join(", ") };
            Error::NoInterpreter { wanted: wanted.to_owned(), found }
        };
        if let Some(wanted) = &config.version {
            return all().find(|each| each.is(wanted, true)).ok_or_else(|| missing(wanted));
        }

        let file = read_text(tree, ".python-version").unwrap_or_default();
        let named: Vec<_> =
            file.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect();
        let first_named = |exactly| named.iter().find_map(|wanted| all().find(|each| each.is(wanted, exactly)));
        if let Some(interpreter) = first_named(true) {
            return Ok(interpreter);
        }
        // Old releases have ranges that no longer parse, and those allow any Python 3.
        let required = manifest.requires_python().and_then(|range| range.parse::<VersionSpecifiers>().ok());
        let allowed = |each: &Self| required.as_ref().is_none_or(|range| range.contains(&each.comparable()));
        let chosen = first_named(false)
            .or_else(|| default.clone().filter(allowed))
            .or_else(|| all().filter(allowed).max_by_key(Self::comparable))
            .ok_or_else(|| missing(&required.as_ref().map_or_else(|| ">=3.8".to_owned(), ToString::to_string)))?;
        if !named.is_empty() {
            notes.push(format!("Used Python {}: .python-version names no usable one.", chosen.version()));
        }
        Ok(chosen)
    }

    pub fn version(&self) -> String {
        format!("3.{}{}", self.minor, self.patch.map(|patch| format!(".{patch}")).unwrap_or_default())
    }

    /// What a trial must see to run it. A prefix that holds the user's own files is not shown whole.
    pub fn read_only(&self, host: &Host) -> Vec<PathBuf> {
        let home = host.home().canonicalize().unwrap_or_else(|_| host.home());
        if self.prefix.starts_with("/usr") {
            Vec::new()
        } else if home.join(".local").starts_with(&self.prefix) {
            let parts = ["lib", "include"].map(|part| self.prefix.join(part));
            parts.into_iter().filter(|part| part.exists()).chain([self.program.clone()]).collect()
        } else {
            vec![self.prefix.clone()]
        }
    }

    fn at(path: &Path, tree: &Tree) -> Option<Self> {
        let program = trusted_program(path, tree)?;
        let minor = program.file_name()?.to_str()?.strip_prefix("python3.")?.parse().ok()?;
        let prefix = program.parent()?.parent()?.to_owned();
        // A copy in a virtual environment has no standard library beside it.
        let complete = ["lib", "lib64"].iter().any(|lib| prefix.join(format!("{lib}/python3.{minor}/os.py")).exists());
        let header = std::fs::read_to_string(prefix.join(format!("include/python3.{minor}/patchlevel.h")));
        let patch = header.ok().and_then(|header| {
            header.lines().find_map(|line| line.strip_prefix("#define PY_MICRO_VERSION")?.trim().parse().ok())
        });
        (complete && MINOR_VERSIONS.contains(&minor)).then_some(Self { program, prefix, minor, patch })
    }

    fn is(&self, wanted: &str, exactly: bool) -> bool {
        let wanted = wanted.trim_start_matches("cpython").trim_start_matches("python").trim_start_matches(['-', '@']);
        let own = [Some(3), Some(self.minor), self.patch.filter(|_| exactly)];
        wanted.split('.').zip(own).all(|(wanted, own)| own.is_none_or(|own| wanted.parse() == Ok(own)))
    }

    pub fn comparable(&self) -> Version {
        Version::new([3, self.minor, self.patch.unwrap_or(99)])
    }
}
