//! What a compiled language has to tell.

use std::collections::BTreeMap;
use std::path::PathBuf;

use provefix_evidence::{Edits, File};
use provefix_sandbox::Tree;
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::{Config, Failure, Layout, Result};

/// Its script `tool.sh` takes the commands `versions`, `support`, `download`, `release`, `upgrade`, `build` and `tests`.
pub trait Toolchain: Layout {
    fn facts(&self) -> &'static Facts;

    fn tools(&self, host: &Host, tree: &Tree, config: &Config, root: &str) -> Result<Tools>;

    /// The user's registry settings, for the trials that have a network.
    fn registry(&self, host: &Host) -> Tools;

    fn package_name(&self, tree: &Tree) -> Option<String>;

    /// Each package in the text of [`Facts::lock`], with its version and line.
    fn locked(&self, lock: &str) -> Vec<(String, String, u32)>;

    /// Changes that every build of these files needs.
    fn adapt(&self, _files: &mut Files<'_>, _test_files: &[String]) {}

    /// Lets the files at `paths` call the tap.
    fn link_tap(&self, _files: &mut Files<'_>, _paths: &[&String]) {}

    /// Adds a test that fails, beside those of `test_file`.
    fn plant_canary(&self, files: &mut Files<'_>, test_file: &str, name: &str);

    /// The arguments of `tests` that build no more than these files need. With none, it builds all.
    fn targets(&self, test_files: &[String], known: &[Test]) -> Vec<String>;

    /// Reads what `tests` printed.
    fn inventory(&self, output: &str, files: &Files<'_>, root: &str) -> Inventory;

    /// The arguments that make a test's program run only the test, or the part of it, that has this name.
    fn arguments(&self, name: &str, fuzz_seconds: Option<u64>) -> Vec<String>;

    /// What a test's process said of the test and its parts, those first.
    fn reports(&self, test: &Test, output: &str, root: &str) -> Vec<Report>;
}

pub struct Facts {
    /// As OSV names it.
    pub ecosystem: &'static str,
    pub extension: &'static str,
    /// The file that says which version of each package is used.
    pub lock: &'static str,
    pub guest: &'static [(&'static str, &'static str)],
    /// The expression that gives the number of the mutant to run.
    pub chosen_mutant: &'static str,
    pub not_checked: &'static [&'static str],
}

/// It may hold credentials, so it is not `Debug`.
#[derive(Clone, Default)]
pub struct Tools {
    pub read_only: Vec<PathBuf>,
    pub environment: BTreeMap<String, String>,
    /// By their paths below the executor's root.
    pub files: Edits,
}

/// A tree with edits.
#[derive(Clone)]
pub struct Files<'a> {
    pub tree: &'a Tree,
    pub edits: Edits,
}

impl Files<'_> {
    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.edits.get(path).cloned().unwrap_or_else(|| self.tree.read(path).ok().flatten()).map(|file| file.bytes)
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&self.bytes(path).unwrap_or_default()).into_owned()
    }

    pub fn contains(&self, path: &str) -> bool {
        self.edits.get(path).map_or_else(|| self.tree.contains(path), Option::is_some)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let added = self.edits.keys().map(String::as_str).filter(|path| !self.tree.contains(path));
        self.tree.paths().chain(added).filter(|path| self.contains(path))
    }

    pub fn write(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.edits.insert(path.to_owned(), Some(File::new(bytes)));
    }
}

pub fn text_of(tree: &Tree, path: &str) -> String {
    Files { tree, edits: Edits::new() }.text(path).trim_start_matches('\u{feff}').to_owned()
}

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub tests: Vec<Test>,
    pub errors: Vec<CompileError>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Test {
    pub file: String,
    /// As its program knows it.
    pub name: String,
    pub function: String,
    /// Where it runs, below the project's folder.
    pub folder: String,
    #[serde(skip)]
    pub program: String,
    /// The arguments of `tests` that build its program.
    #[serde(skip)]
    pub target: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CompileError {
    /// The files and lines that it names, the main one first.
    pub places: Vec<(String, u32)>,
    pub text: String,
}

pub struct Report {
    pub name: String,
    pub said: Said,
    pub seconds: f64,
}

pub enum Said {
    Passed,
    Skipped,
    /// The reader settles which frames are in tests, and with that whose fault a panic is.
    Failed(Failure),
    /// It started, and the process ended before it did.
    Nothing,
}
