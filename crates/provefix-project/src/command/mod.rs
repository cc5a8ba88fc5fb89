//! A project that commands build and test. Each test is a process, and is judged from outside by how it ends.

mod builds;
mod feed;
mod junit;
mod reading;
mod script;
mod steps;

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{Edits, Sha256};
use provefix_intake::Repository;
use provefix_sandbox::{Executor, Outcome, Step, Tree, Trial};
use regex::Regex;

use self::builds::Builds;
pub(crate) use self::builds::{failure, in_project, key as derivation_key, log};
use self::steps::Label;
use crate::script::is_script;
use crate::{Command, Config, Error, Harness, Layout, Plan, Project, Role, Sample, Start, TestRun, is_reproducer};

/// Each costs a build.
const MOST_MUTANTS: usize = 5;

/// What a language adds to the commands.
pub trait Ecosystem: Sync {
    fn layout(&self, tree: &Tree, config: &Config) -> Box<dyn Layout>;

    /// The configured commands, and detected ones for the rest. `root` is the executor's.
    fn recipe(&self, tree: &Tree, config: &Config, root: &str) -> Result<Recipe, Error>;

    /// See [`Project::not_checked`].
    fn not_checked(&self) -> &'static [&'static str] {
        &[]
    }

    /// The files to build again when these change, since a build's own rules may not know.
    fn dependents(&self, tree: &Tree, changed: &[&str]) -> Vec<String>;

    /// See [`Harness::tap`].
    fn tap(&self, tree: &Tree, root: &str) -> Edits;

    /// `built` are the source files that went into a program.
    fn samples(&self, tree: &Tree, built: &BTreeSet<String>) -> Vec<Sample>;
}

#[derive(Debug, Default)]
pub struct Recipe {
    /// Prints the tools' versions, one on each line.
    pub versions: String,
    /// Prints the names of the source files that went into a program, one on each line.
    pub built_sources: String,
    /// Support files, by their path below the executor's root.
    pub files: Edits,
    pub environment: BTreeMap<String, String>,
    /// Runs once, before the first build.
    pub configure: Vec<Command>,
    pub build: Vec<Command>,
    pub reproducer: Vec<Command>,
    pub tests: Vec<Command>,
    /// Below the executor's root.
    pub junit: Option<String>,
    pub notes: Vec<String>,
}

pub struct CommandProject {
    ecosystem: &'static dyn Ecosystem,
    tree: Tree,
    repository: Repository,
    layout: Box<dyn Layout>,
    config: Config,
    failure: Option<Regex>,
    recipe: Recipe,
    root: String,
    builds: Builds,
}

impl CommandProject {
    /// `extra` are files to lay over the tree before it is built.
    pub fn prepare(
        ecosystem: &'static dyn Ecosystem,
        executor: &dyn Executor,
        (tree, extra): (&Tree, Edits),
        config: &Config,
        recipe: Recipe,
    ) -> Result<Self, Error> {
        let mut project = Self {
            ecosystem,
            tree: tree.clone(),
            repository: Repository::of_files(tree.paths().chain(extra.keys().map(String::as_str))),
            layout: ecosystem.layout(tree, config),
            config: config.clone(),
            failure: config.failure_regex.as_deref().and_then(|pattern| Regex::new(&format!("(?m){pattern}")).ok()),
            recipe,
            root: executor.root().to_owned(),
            builds: Builds::default(),
        };
        project.builds = project.build_base(executor, &extra)?;
        Ok(project)
    }
}

impl Project for CommandProject {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn layout(&self) -> &dyn Layout {
        &*self.layout
    }

    fn id(&self) -> Sha256 {
        let (config, recipe) = (&self.config, &self.recipe);
        let asked = (&recipe.reproducer, &recipe.tests, &recipe.junit, config.limits(), config.network);
        Sha256::of(format!("{} {asked:?}", self.builds.base.id()))
    }

    fn toolchain(&self) -> &[String] {
        &self.builds.toolchain
    }

    fn notes(&self) -> &[String] {
        &self.builds.notes
    }

    fn not_checked(&self) -> Vec<String> {
        self.ecosystem.not_checked().iter().map(|text| (*text).to_owned()).collect()
    }

    fn setup_logs(&self) -> &[String] {
        &self.builds.logs
    }

    fn other_release(&self, executor: &dyn Executor, tree: &Tree) -> Result<Box<dyn Project>, Error> {
        // A release as it was published has no harness, and none of the files that build one.
        let is_lacking =
            |path: &&str| !tree.contains(path) && !matches!(self.layout.role(path), Role::Source | Role::Prose);
        let lacking = self.tree.paths().filter(is_lacking);
        let extra = lacking.filter_map(|path| Some((path.to_owned(), Some(self.tree.read(path).ok()??)))).collect();
        let recipe = self.ecosystem.recipe(&self.tree, &self.config, &self.root)?;
        let release = Self::prepare(self.ecosystem, executor, (tree, extra), &self.config, recipe);
        Ok(Box::new(release.map_err(|error| Error::OtherRelease(error.into()))?))
    }

    fn build_trial(&self, edits: &Edits) -> Trial {
        self.incremental(edits)
    }

    fn keep_build(&self, executor: &dyn Executor, edits: &Edits) -> Result<Option<Outcome>, Error> {
        self.build_and_keep(executor, edits).map(Some)
    }

    fn step(&self, command: Vec<String>) -> Step {
        self.bare_step(command)
    }

    fn harness(&self) -> Option<&dyn Harness> {
        self.recipe.reproducer.iter().any(Command::takes_input).then_some(self)
    }

    fn most_mutants(&self) -> usize {
        MOST_MUTANTS
    }

    fn test_trial(&self, start: &Start, plan: &Plan) -> Trial {
        let mut trial = self.incremental(&start.edits);
        let surroundings = &self.config.surroundings;
        let is_set_up = trial.checkpoint.layers.starts_with(&self.builds.base.layers);
        let sets_up_again = !is_set_up || surroundings.is_outdated_by(&start.edits);
        trial.steps.extend(surroundings.opening(&self.bare_step(Vec::new()), &self.root, sets_up_again));
        let (inputs, others): (Vec<_>, Vec<_>) = start.test_files.iter().partition(|path| is_reproducer(path));
        let is_selected = |id: &&&String| plan.select.as_ref().is_none_or(|select| select.contains(id));
        for path in inputs.iter().filter(is_selected) {
            let limit = plan.cpu_seconds_by_test.get(*path).copied().or(plan.cpu_seconds);
            let input = format!("{}/project/{path}", self.root);
            let step =
                |command: &Command| self.test_step(Label::Input(path), command.expand(&self.root, &input), limit);
            trial.steps.extend(self.recipe.reproducer.iter().map(step));
        }
        for script in
            self.config.script.iter().filter(|own| others.iter().filter(is_selected).any(|id| **id == own.path))
        {
            let limit = plan.cpu_seconds_by_test.get(&script.path).copied().or(plan.cpu_seconds);
            trial.steps.push(self.script_step(script, limit));
        }
        let has_suite = |ids: &[String]| ids.iter().any(|id| !is_reproducer(id) && !is_script(id));
        if plan.select.as_deref().is_none_or(has_suite) && (start.test_files.is_empty() || has_suite(&start.test_files))
        {
            for command in &self.recipe.tests {
                let id = command.to_string();
                let limit = plan.cpu_seconds_by_test.get(&id).copied();
                trial.steps.push(self.test_step(Label::Suite(&id), command.expand(&self.root, ""), limit));
            }
            // A report that the build left, or that came with the tree, must not pass for this run's.
            trial.files.extend(self.recipe.junit.clone().map(|report| (report, None)));
            trial.collect.extend(self.recipe.junit.clone());
        }
        trial.collect.extend(plan.collect.iter().cloned());
        trial
    }

    fn read(&self, plan: &Plan, outcome: &Outcome) -> TestRun {
        self.read_tests(plan, outcome)
    }
}
