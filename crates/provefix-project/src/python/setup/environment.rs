//! A project with its dependencies installed and its source built, as a checkpoint.

use std::collections::BTreeSet;

use provefix_sandbox::{Access, Checkpoint, Executor, Step, Tree};
use serde::Deserialize;
use serde_json::json;

use super::layers::Layers;
use super::manifest::Manifest;
use super::packages::{Choice, Packages};
use super::plan::{Plan, Tier};
use super::recipe::{Recipe, source_folders};
use super::requirement::Requirement;
use super::strings;
use crate::{Config, Error, PythonConfig, Result};

const BUILD_JOB: &str = "setup/build.json";
/// Each round can learn of further build tools, and then of dependencies.
const BUILD_ROUNDS: usize = 5;

pub struct Environment {
    /// The dependencies, and the source installed on them.
    pub checkpoint: Checkpoint,
    /// What every trial on the checkpoint needs.
    pub access: Access,
    /// The interpreter, then `name==version` of everything installed.
    pub toolchain: Vec<String>,
    pub notes: Vec<String>,
    /// The output of each layer's set-up, without credentials.
    pub logs: Vec<String>,
    pub(super) built_name: Option<String>,
    packages: Packages,
    plan: Plan,
    config: PythonConfig,
}

/// What `build_project.py` reports.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Built {
    missing_tools: Vec<String>,
    missing_dependencies: Vec<String>,
    name: Option<String>,
    interpreter: String,
    installed: Vec<String>,
}

impl Environment {
    /// Starts no process when every layer is cached.
    pub fn prepare(executor: &dyn Executor, tree: &Tree, config: &Config, progress: &dyn Fn(&str)) -> Result<Self> {
        let manifest = Manifest::read(tree)?;
        let plan = Plan::detect(&manifest, &config.python)?;
        let recipe = Recipe::detect(&manifest, &config.python);
        let left_out = |line| format!("Left out the requirement line `{line}`.");
        let mut notes = plan.set.left_out.iter().map(left_out).collect();
        let layers = Layers::new(executor, &manifest, config, &mut notes)?;

        progress(&format!("preparing the project for Python {}", layers.interpreter.version()));
        let mut packages = Packages::start(executor, layers, notes)?;
        // Below the dependencies, because many projects have the same build tools.
        packages.add_tools(executor, &recipe.tool_sets)?;
        packages.add_dependencies(executor, choices(&plan))?;
        let (checkpoint, built) = build(executor, &mut packages, tree, recipe, &plan)?;
        Ok(Self {
            checkpoint,
            access: packages.layers.access.clone(),
            toolchain: [built.interpreter].into_iter().chain(built.installed).collect(),
            notes: std::mem::take(&mut packages.notes),
            logs: std::mem::take(&mut packages.logs),
            built_name: built.name,
            packages,
            plan,
            config: config.python.clone(),
        })
    }

    /// Runs the environment's `python` with `arguments`, in the project's folder.
    pub fn python_step(&self, arguments: &[&str]) -> Step {
        self.packages.layers.python_step(arguments)
    }

    /// Builds the project again, without a network, so that changes to compiled extensions take effect.
    pub fn rebuild_step(&self) -> Step {
        let mut step = build_step(&self.packages.layers);
        step.command.push("--again".to_owned());
        step
    }

    /// Builds another release of the project on the same dependencies, adding only those that it lacks.
    pub fn build_other(&self, executor: &dyn Executor, tree: &Tree) -> Result<Checkpoint> {
        let recipe = Recipe::detect(&Manifest::read(tree)?, &self.config);
        Ok(build(executor, &mut self.packages.clone(), tree, recipe, &self.plan)?.0)
    }
}

/// From what the project asks for down to the least that can run its tests.
fn choices(plan: &Plan) -> Vec<Choice> {
    let set = &plan.set;
    let asked =
        Choice { requirements: set.requirements.clone(), constraints: set.constraints.clone(), ..Choice::default() };
    let noted = |note: &str, choice: Choice| Choice { note: Some(note.to_owned()), ..choice };
    let mut choices = vec![asked.clone()];
    if !set.index_options.is_empty() {
        let choice = Choice { index_options: set.index_options.clone(), ..asked.clone() };
        choices.push(noted("Some dependencies come from an index that the repository names.", choice));
    }
    if !set.constraints.is_empty() {
        let choice = Choice { constraints: BTreeSet::new(), ..asked };
        choices.push(noted("The locked versions do not install here, so others were chosen.", choice));
    }
    if matches!(plan.tier, Tier::TestRunner | Tier::Development) {
        let choice = Choice { requirements: plan.essential.clone(), ..Choice::default() };
        choices.push(noted("The development requirements do not install here, and were left out.", choice));
    }
    choices
}

fn build_step(layers: &Layers) -> Step {
    layers.script_step("build_project.py", BUILD_JOB)
}

/// What a build finds missing is installed below the source, where there is a network, and the build is repeated.
fn build(
    executor: &dyn Executor,
    packages: &mut Packages,
    tree: &Tree,
    mut recipe: Recipe,
    plan: &Plan,
) -> Result<(Checkpoint, Built)> {
    let mut missing = Vec::new();
    for _ in 0..BUILD_ROUNDS {
        let tools = packages.add_tools(executor, &recipe.tool_sets)?;
        let layers = &packages.layers;
        let files = [(BUILD_JOB.to_owned(), build_job(layers, tree, &recipe, plan, &tools))].into();
        let trial = layers.trial(&executor.with_tree(&packages.checkpoint, tree)?, vec![build_step(layers)], files);
        let derived = layers.derive_offline(executor, &trial)?;
        let (checkpoint, built): (_, Built) = derived.finish(|log| Error::Build { log })?;
        packages.logs.push(derived.log());

        missing = [built.missing_tools.as_slice(), &built.missing_dependencies].concat();
        let requirements: BTreeSet<_> = missing.iter().filter_map(|line| Requirement::parse(line)).collect();
        if missing.is_empty() {
            if built.name.is_none() && !tools.is_empty() {
                packages
                    .notes
                    .push("The project does not build as a package, so its source is on the path.".to_owned());
            }
            return Ok((checkpoint, built));
        } else if built.missing_tools.is_empty() {
            packages.add_dependencies(executor, further_choices(requirements, plan))?;
        } else {
            recipe.tool_sets.iter_mut().for_each(|set| set.extend(requirements.iter().cloned()));
        }
    }
    Err(Error::Build { log: format!("these requirements are still not met: {}", missing.join(", ")) })
}

/// Keeps to the versions that the project chose, if that is possible.
fn further_choices(requirements: BTreeSet<Requirement>, plan: &Plan) -> Vec<Choice> {
    let chosen = plan.set.requirements.iter().chain(&plan.set.constraints);
    let versioned = chosen.filter(|each| !each.version.is_empty() && each.url().is_none());
    let constraints = versioned.map(|each| Requirement { extras: Vec::new(), ..each.clone() }).collect();
    let free = Choice { requirements, ..Choice::default() };
    vec![Choice { constraints, ..free.clone() }, free]
}

fn build_job(layers: &Layers, tree: &Tree, recipe: &Recipe, plan: &Plan, tools: &[String]) -> String {
    let local_packages: Vec<_> =
        plan.set.local_packages.iter().flat_map(|folder| source_folders(tree, folder)).collect();
    json!({
        "name": recipe.name,
        "backend": recipe.backend,
        "backend_path": recipe.backend_path,
        "environment": recipe.environment,
        "must_build": recipe.must_build,
        "tools": tools,
        "install_wheel": ([layers.installer.install(&layers.python()), strings(["--no-deps", "--no-index"])].concat()),
        "source_folders": source_folders(tree, ""),
        "local_packages": local_packages,
        "extras": plan.set.extras,
        "extra_tiers": plan.extra_tiers(),
        "pinned": plan.pinned,
    })
    .to_string()
}
