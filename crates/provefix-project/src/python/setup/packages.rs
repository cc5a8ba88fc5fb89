//! Installs packages from the user's index into new layers. These have a network, and never the project's source.

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{File, Sha256};
use provefix_sandbox::{Checkpoint, Executor, Trial};
use serde::Deserialize;
use serde_json::{Value, json};

use super::layers::{Derived, Layers};
use super::recipe::OLDER_SETUPTOOLS;
use super::requirement::Requirement;
use crate::{Error, Result};

/// Where the set-up scripts find the one library that they need.
pub const SCRIPT_LIBRARY: &str = "setup/library";
const OLDER_TOOLS_FILE: &str = "tmp/older-tools.txt";

/// One way to fill a folder.
#[derive(Clone, Default)]
pub struct Choice {
    pub requirements: BTreeSet<Requirement>,
    pub constraints: BTreeSet<Requirement>,
    /// Further indexes that the repository asks for.
    pub index_options: Vec<String>,
    /// What to tell the user when it comes to this choice.
    pub note: Option<String>,
}

struct Target {
    /// `None` is the virtual environment.
    folder: Option<String>,
    choices: Vec<Choice>,
    optional: bool,
}

/// How each choice is tried, in order. Wheels come first because installing them runs nothing.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Wheels,
    Sources,
    SourcesWithOlderTools,
}

const WAYS: [(Way, &str); 3] = [
    (Way::Wheels, "wheels only"),
    (Way::Sources, "with source distributions"),
    (Way::SourcesWithOlderTools, "with source distributions and older build tools"),
];

#[derive(Deserialize)]
struct Installed {
    /// For each target, the number of the attempt that worked.
    attempts: Vec<Option<usize>>,
}

/// A growing stack of layers without source.
#[derive(Clone)]
pub struct Packages {
    pub layers: Layers,
    pub checkpoint: Checkpoint,
    pub notes: Vec<String>,
    pub logs: Vec<String>,
    /// The folders of build tools that were asked for, and whether they could be filled.
    tool_folders: BTreeMap<String, bool>,
}

impl Packages {
    /// An empty virtual environment, which all projects on this interpreter share.
    pub fn start(executor: &dyn Executor, layers: Layers, notes: Vec<String>) -> Result<Self> {
        let trial = layers.first_trial();
        let mut packages =
            Self { layers, checkpoint: Checkpoint::default(), notes, logs: Vec::new(), tool_folders: BTreeMap::new() };
        let library =
            Choice { requirements: Requirement::parse("packaging").into_iter().collect(), ..Choice::default() };
        let mut targets = [Target { folder: Some(SCRIPT_LIBRARY.to_owned()), choices: vec![library], optional: false }];
        let derived = packages.derive(executor, trial, &mut targets)?;
        if derived.checkpoint.is_none() && derived.steps_started() < 2 {
            let version = packages.layers.interpreter.version();
            return Err(Error::NoVirtualEnvironment { version, log: derived.log_tail() });
        }
        packages.push(&derived, &targets)?;
        Ok(packages)
    }

    /// Installs each set apart from the tests' packages, and returns the folders. Only the first set has to install.
    pub fn add_tools(&mut self, executor: &dyn Executor, sets: &[BTreeSet<Requirement>]) -> Result<Vec<String>> {
        let folders: Vec<_> = sets.iter().map(|set| format!("tools/{}", Sha256::of(lines(set)).short())).collect();
        let new = sets.iter().zip(&folders).filter(|(_, folder)| !self.tool_folders.contains_key(*folder));
        let target = |(set, folder): (&BTreeSet<Requirement>, &String)| Target {
            folder: Some(folder.clone()),
            choices: vec![Choice { requirements: set.clone(), ..Choice::default() }],
            optional: *folder != folders[0],
        };
        let mut targets: Vec<_> = new.map(target).collect();
        if !targets.is_empty() {
            self.add(executor, &mut targets)?;
        }
        Ok(folders.into_iter().filter(|folder| self.tool_folders.get(folder) == Some(&true)).collect())
    }

    /// Installs the first of `choices` that works into the virtual environment.
    pub fn add_dependencies(&mut self, executor: &dyn Executor, choices: Vec<Choice>) -> Result<()> {
        self.add(executor, &mut [Target { folder: None, choices, optional: false }])
    }

    fn add(&mut self, executor: &dyn Executor, targets: &mut [Target]) -> Result<()> {
        let trial = self.layers.trial(&self.checkpoint, Vec::new(), BTreeMap::new());
        let derived = self.derive(executor, trial, targets)?;
        self.push(&derived, targets)
    }

    fn push(&mut self, derived: &Derived, targets: &[Target]) -> Result<()> {
        let (checkpoint, Installed { attempts }) = derived.finish(|log| Error::Dependencies { log })?;
        self.checkpoint = checkpoint;
        self.logs.push(derived.log());
        for (target, attempt) in targets.iter().zip(attempts) {
            let choice = attempt.and_then(|attempt| target.choices.get(attempt / WAYS.len()));
            self.notes.extend(choice.and_then(|choice| choice.note.clone()));
            self.tool_folders.extend(target.folder.clone().map(|folder| (folder, choice.is_some())));
        }
        Ok(())
    }

    fn derive(&mut self, executor: &dyn Executor, mut trial: Trial, targets: &mut [Target]) -> Result<Derived> {
        let older_tools = format!("{}\ncython<3\n", OLDER_SETUPTOOLS.join("\n"));
        trial.files.insert(OLDER_TOOLS_FILE.to_owned(), Some(File::new(older_tools)));
        let mut jobs = Vec::new();
        for target in targets {
            self.protect_credentials(&mut target.choices);
            let mut attempts = Vec::new();
            for choice in &target.choices {
                let command = self.command(choice, target.folder.as_deref(), &mut trial);
                attempts.extend(WAYS.map(|(way, label)| self.attempt(command.clone(), way, label)));
            }
            let folder = target.folder.as_deref().unwrap_or("env");
            jobs.push(json!({ "folder": folder, "optional": target.optional, "attempts": attempts }));
        }
        self.layers.derive_online(executor, trial, "install_packages.py", json!({ "targets": jobs }))
    }

    /// Code from an address that the repository chose would be built within reach of the user's credentials.
    fn protect_credentials(&mut self, choices: &mut Vec<Choice>) {
        if !self.layers.index.has_credentials() {
            return;
        }
        let mut refused = BTreeSet::new();
        for choice in choices.iter_mut() {
            refused.extend(choice.index_options.iter().cloned());
            for set in [&mut choice.requirements, &mut choice.constraints] {
                refused.extend(set.extract_if(.., |each| each.url().is_some()).map(|each| each.name));
            }
        }
        choices.retain(|choice| choice.index_options.is_empty());
        let note =
            |what| format!("Left out `{what}`: the repository's addresses are not used beside your credentials.");
        self.notes.extend(refused.into_iter().map(note));
    }

    fn command(&self, choice: &Choice, folder: Option<&str>, trial: &mut Trial) -> Vec<String> {
        let root = &self.layers.root;
        let mut command = self.layers.installer.install(&self.layers.python());
        for (option, set) in [("-r", &choice.requirements), ("-c", &choice.constraints)] {
            if option == "-r" || !set.is_empty() {
                let file = format!("tmp/{}.txt", Sha256::of(lines(set)).short());
                command.extend([option.to_owned(), format!("{root}/{file}")]);
                trial.files.insert(file, Some(File::new(lines(set))));
            }
        }
        command.extend(folder.map(|folder| format!("--target={root}/{folder}")));
        command.extend(self.layers.index.is_disabled().then(|| "--no-index".to_owned()));
        command.extend(choice.index_options.iter().cloned());
        command
    }

    fn attempt(&self, mut command: Vec<String>, way: Way, label: &str) -> Value {
        command.extend((way == Way::Wheels).then(|| "--only-binary=:all:".to_owned()));
        let variables = self.layers.installer.build_constraint_variables().iter();
        let environment: BTreeMap<_, _> = variables
            .filter(|_| way == Way::SourcesWithOlderTools)
            .map(|name| (name, format!("{}/{OLDER_TOOLS_FILE}", self.layers.root)))
            .collect();
        json!({ "label": label, "command": command, "environment": environment })
    }
}

fn lines(set: &BTreeSet<Requirement>) -> String {
    set.iter().map(|requirement| format!("{requirement}\n")).collect()
}
