//! A project with its dependencies installed and its source built, as a checkpoint.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use provefix_sandbox::{Access, Checkpoint, Executor, Step, Tree};
use serde::Deserialize;
use serde_json::json;

use super::declared::Declarations;
use super::graph::{Graph, Need, Package};
use super::layers::Layers;
use super::manifest::Manifest;
use super::packages::{Choice, Packages};
use super::plan::{Plan, Tier};
use super::recipe::{Recipe, source_folders};
use super::requirement::{Requirement, normalise};
use super::{monorepo, strings};
use crate::{Config, Error, Result};

const BUILD_JOB: &str = "setup/build.json";
/// Each round can learn of further build tools, and then of dependencies.
const BUILD_ROUNDS: usize = 5;
const LOCK_LEFT_OUT: &str = "The locked versions do not install here, so others were chosen.";
const DEVELOPMENT_LEFT_OUT: &str = "The development requirements do not install here, and were left out.";
const NO_PACKAGE: &str = "The project does not build as a package, so its source is on the path.";
/// The notes which say that set-up went on without something.
pub(super) const COMPROMISES: [&str; 3] = [LOCK_LEFT_OUT, DEVELOPMENT_LEFT_OUT, NO_PACKAGE];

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
    /// Normalised.
    pub(super) own_name: Option<String>,
    pub(super) own_version: Option<String>,
    pub(super) tree: Tree,
    pub(super) graph: Graph,
    pub(super) packages: Packages,
    pub(super) plan: Plan,
    pub(crate) config: Config,
    declarations: OnceLock<Declarations>,
}

/// What `build_project.py` reports.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Built {
    missing_tools: Vec<String>,
    missing_dependencies: Vec<String>,
    name: Option<String>,
    interpreter: String,
    installed: BTreeMap<String, Package>,
}

impl Environment {
    /// Starts no process when every layer is cached.
    pub fn prepare(executor: &dyn Executor, tree: &Tree, config: &Config, progress: &dyn Fn(&str)) -> Result<Self> {
        let folder = config.python.project.as_deref();
        let described = folder.map_or_else(|| Ok(tree.clone()), |folder| monorepo::manifests(tree, folder))?;
        let manifest = Manifest::read(&described)?;
        let plan = match folder {
            Some(folder) => monorepo::plan(tree, folder, &manifest, &config.python)?,
            None => Plan::detect(&manifest, &config.python)?,
        };
        let recipe = Recipe::detect(&manifest, &config.python);
        let left_out = |line| format!("Left out the requirement line `{line}`.");
        let mut notes: Vec<_> = plan.set.left_out.iter().map(left_out).collect();
        notes.extend(folder.map(|folder| format!("The suite is that of `{folder}`, and not those of its siblings.")));
        let layers = Layers::new(executor, &manifest, config, &mut notes)?;

        progress(&format!("preparing the project for Python {}", layers.interpreter.version()));
        let mut packages = Packages::start(executor, layers, notes)?;
        // Below the dependencies, because many projects have the same build tools.
        packages.add_tools(executor, &recipe.tool_sets)?;
        packages.add_dependencies(executor, choices(&plan))?;
        let (checkpoint, built) = build(executor, &mut packages, tree, recipe, &plan)?;
        let mut versions: Vec<_> =
            built.installed.iter().map(|(name, each)| format!("{name}=={}", each.version)).collect();
        versions.sort();
        let own_name = built.name.map(|name| normalise(&name)).or_else(|| manifest.name());
        let installed = own_name.as_ref().and_then(|name| built.installed.get(name)).map(|own| own.version.clone());
        Ok(Self {
            own_version: installed
                .or_else(|| manifest.text("project.version"))
                .or_else(|| manifest.released("Version")),
            checkpoint,
            access: packages.layers.access.clone(),
            toolchain: [built.interpreter].into_iter().chain(versions).collect(),
            notes: std::mem::take(&mut packages.notes),
            logs: std::mem::take(&mut packages.logs),
            graph: graph(built.installed, own_name.as_ref(), &plan),
            own_name,
            tree: tree.clone(),
            packages,
            plan,
            config: config.clone(),
            declarations: OnceLock::new(),
        })
    }

    pub(super) fn declarations(&self) -> &Declarations {
        self.declarations.get_or_init(|| Declarations::read(&self.tree, &self.plan.set.files))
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
        let recipe = Recipe::detect(&Manifest::read(tree)?, &self.config.python);
        Ok(build(executor, &mut self.packages.clone(), tree, recipe, &self.plan)?.0)
    }
}

fn graph(mut packages: BTreeMap<String, Package>, own_name: Option<&String>, plan: &Plan) -> Graph {
    let own = own_name.and_then(|name| packages.remove(name)).unwrap_or_default();
    let listed =
        plan.set.requirements.iter().chain(plan.set.constraints.iter().filter(|each| !each.version.starts_with("==")));
    let listed = listed.map(|each| Need {
        name: each.name.clone(),
        // A line with a marker may be for another Python.
        specifier: if each.marker.is_none() { each.version.clone() } else { String::new() },
        extras: each.extras.clone(),
        only_for: Vec::new(),
    });
    let roots = own.needs.into_iter().chain(listed).filter(|need| packages.contains_key(&need.name)).collect();
    Graph { packages, roots }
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
        choices.push(noted(LOCK_LEFT_OUT, choice));
    }
    if matches!(plan.tier, Tier::TestRunner | Tier::Development) {
        let choice = Choice { requirements: plan.essential.clone(), ..Choice::default() };
        choices.push(noted(DEVELOPMENT_LEFT_OUT, choice));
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
                packages.notes.push(NO_PACKAGE.to_owned());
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
