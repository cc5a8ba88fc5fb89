//! A Python project, tested through pytest, which also runs unittest suites.

use std::sync::Arc;
use std::time::Duration;

use provefix_evidence::{ChangeSet, Edits, File, Sha256};
use provefix_sandbox::{Checkpoint, End, Executor, Fork, Limits, Outcome, Step, Tree, Trial};
use serde_json::json;

use super::django::Django;
use super::layout::PythonLayout;
use super::patched::patch_installed;
use super::report;
use super::setup::Environment;
use crate::{Config, Dependencies, Error, Layout, Plan, Project, Role, Start, Surroundings, TestRun};

macro_rules! embed {
    ($($path:literal),*) => { &[$((concat!("runner/", $path), include_str!(concat!("runner/", $path)))),*] };
}

const RUNNER: &[(&str, &str)] = embed![
    "build.py",
    "main.py",
    "provefix_runner/__init__.py",
    "provefix_runner/channel.py",
    "provefix_runner/coverage.py",
    "provefix_runner/deadline.py",
    "provefix_runner/folders.py",
    "provefix_runner/hotswap.py",
    "provefix_runner/managed.py",
    "provefix_runner/observer.py",
    "provefix_runner/places.py",
    "provefix_runner/plugin.py",
    "provefix_runner/tap.py",
    "provefix_runner/values.py",
    "provefix_runner/warm.py"
];
const REQUEST: &str = "runner/request.json";
const REPORT: &str = "runner/report.jsonl";
const COMPILED: [&str; 9] = [".c", ".h", ".cc", ".cpp", ".hpp", ".pyx", ".pxd", ".pxi", ".rs"];

#[derive(Clone)]
pub struct PythonProject {
    tree: Tree,
    layout: PythonLayout,
    environment: Arc<Environment>,
    checkpoint: Checkpoint,
    root: String,
    limits: Limits,
    /// Arguments for every run, and those that choose the suite.
    arguments: Vec<String>,
    suite_arguments: Vec<String>,
    test_modules: Vec<String>,
    django: Option<Django>,
    surroundings: Surroundings,
    toolchain: Vec<String>,
    logs: Vec<String>,
}

impl PythonProject {
    pub fn prepare(
        executor: &dyn Executor,
        tree: &Tree,
        config: &Config,
        progress: &dyn Fn(&str),
    ) -> Result<Self, Error> {
        let mut environment = Environment::prepare(executor, tree, config, progress)?;
        environment.access.network = config.network;
        let environment = Arc::new(environment);
        let built = environment.checkpoint.clone();
        Self::new(executor, tree, environment, built, config.limits())
    }

    fn new(
        executor: &dyn Executor,
        tree: &Tree,
        environment: Arc<Environment>,
        checkpoint: Checkpoint,
        limits: Limits,
    ) -> Result<Self, Error> {
        let config = &environment.config;
        let layout = PythonLayout::new(tree).with_home(&config.python);
        let root = executor.root().to_owned();
        let mut arguments: Vec<String> =
            ["-q", "--continue-on-collection-errors", "-p", "no:randomly", "--rootdir"].map(String::from).into();
        arguments.push(format!("{root}/project"));
        let home = config.python.project.iter().map(|folder| format!("{root}/project/{folder}"));
        let suite_arguments = home.chain(config.python.test_args.clone()).collect();
        if !names_its_test_files(tree, layout.home()) {
            // Adds unittest's convention to pytest's.
            arguments.extend(["-o", "python_files=test*.py *_test.py *_tests.py"].map(String::from));
        }
        let test_modules: Vec<String> =
            tree.paths().filter(|path| path.ends_with(".py") && layout.is_test(path)).map(String::from).collect();
        let mut project = Self {
            django: Django::detect(tree, layout.home(), &test_modules, &environment.toolchain, &config.surroundings),
            surroundings: config.surroundings.only_variables(),
            toolchain: environment.toolchain.clone(),
            logs: environment.logs.clone(),
            tree: tree.clone(),
            layout,
            environment,
            checkpoint,
            root,
            limits,
            arguments,
            suite_arguments,
            test_modules,
        };
        project.install_runner(executor)?;
        project.set_up(executor)?;
        Ok(project)
    }

    pub(super) fn environment(&self) -> &Environment {
        &self.environment
    }

    /// It leaves the bytecode of what pytest rewrites, and Django's test databases. It need not succeed.
    fn collection(&self) -> Trial {
        let mut trial = self.test_trial(&Start::default(), &Plan { select: Some(Vec::new()), ..Plan::default() });
        for step in &mut trial.steps {
            step.environment.remove("PYTHONDONTWRITEBYTECODE");
            let script = format!("\"$@\" >/dev/null 2>&1; rm -f '{}/{REPORT}'", self.root);
            step.command.splice(..0, ["sh", "-c", &script, "sh"].map(String::from));
        }
        trial
    }

    fn set_up(&mut self, executor: &dyn Executor) -> Result<(), Error> {
        let surroundings = self.environment.config.surroundings.clone();
        let prepared = surroundings.prepare(executor, &self.step(Vec::new()), self.collection())?;
        (self.checkpoint, self.surroundings) = (prepared.checkpoint, surroundings);
        self.toolchain.extend(prepared.versions);
        self.logs.extend(prepared.log);
        Ok(())
    }

    fn python_step(&self, arguments: &[&str]) -> Step {
        self.surroundings.with_variables(self.environment.python_step(arguments), &self.root)
    }

    fn install_runner(&mut self, executor: &dyn Executor) -> Result<(), Error> {
        let (runner, mut trial) = (format!("{}/runner", self.root), self.collection());
        trial.steps.insert(0, self.environment.python_step(&["-I", "-m", "compileall", "-q", &runner]));
        trial.files.extend(RUNNER.iter().map(|(path, text)| ((*path).to_owned(), Some(File::new(*text)))));
        let variables = format!("{:?}", self.surroundings).into_bytes();
        let key = Sha256::of_parts(trial.files.values().flatten().map(|file| &file.bytes).chain([&variables]));
        let (checkpoint, outcome) = executor.derive(key, &trial)?;
        let log = || outcome.steps.iter().map(|step| step.output.as_str()).collect();
        self.checkpoint = checkpoint.ok_or_else(|| Error::Runner { log: log() })?;
        Ok(())
    }

    fn trial(&self, edits: &Edits, request: Option<serde_json::Value>, last: Step) -> Trial {
        let mut steps = self.surroundings.opening(&last, &self.root, self.surroundings.is_outdated_by(edits));
        steps.push(last);
        if needs_rebuild(edits) {
            steps.insert(0, self.environment.rebuild_step());
        }
        let access = self.environment.access.clone();
        Trial {
            checkpoint: self.checkpoint.clone(),
            files: with_request(edits, request),
            steps,
            collect: Vec::new(),
            access,
            limits: self.limits,
            is_extra: false,
        }
    }

    /// The name under which `path` is imported.
    fn module_name(&self, path: &str, edits: &Edits) -> Option<String> {
        let stem = path.strip_suffix(".py")?;
        let parts: Vec<&str> = stem.strip_suffix("/__init__").unwrap_or(stem).split('/').collect();
        let is_package = |depth: &usize| {
            let marker = format!("{}/__init__.py", parts[..*depth].join("/"));
            self.tree.contains(&marker) || edits.contains_key(&marker)
        };
        let outermost = (1..parts.len()).find(is_package).unwrap_or(parts.len());
        Some(parts[outermost - 1..].join("."))
    }
}

fn needs_rebuild(edits: &Edits) -> bool {
    edits.keys().any(|path| COMPILED.iter().any(|ending| path.ends_with(ending)))
}

fn written_modules(edits: &Edits) -> impl Iterator<Item = &String> {
    edits.iter().filter(|(path, file)| file.is_some() && path.ends_with(".py")).map(|(path, _)| path)
}

fn names_its_test_files(tree: &Tree, home: &str) -> bool {
    ["pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"]
        .iter()
        .flat_map(|name| [(*name).to_owned(), format!("{home}{name}")])
        .filter_map(|path| tree.read(&path).ok().flatten())
        .any(|file| String::from_utf8_lossy(&file.bytes).contains("python_files"))
}

fn with_request(edits: &Edits, request: Option<serde_json::Value>) -> Edits {
    let files = edits.iter().map(|(path, file)| (format!("project/{path}"), file.clone()));
    files.chain(request.map(|request| (REQUEST.to_owned(), Some(File::new(request.to_string()))))).collect()
}

fn collected(plan: &Plan) -> Vec<String> {
    plan.collect.iter().cloned().chain([REPORT.to_owned()]).collect()
}

impl Project for PythonProject {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn layout(&self) -> &dyn Layout {
        &self.layout
    }

    fn id(&self) -> Sha256 {
        Sha256::of(format!(
            "{} {:?} {:?} {:?}",
            self.checkpoint.id(),
            self.arguments,
            self.suite_arguments,
            (self.limits, self.environment.access.network)
        ))
    }

    fn toolchain(&self) -> &[String] {
        &self.toolchain
    }

    fn notes(&self) -> &[String] {
        &self.environment.notes
    }

    fn setup_logs(&self) -> &[String] {
        &self.logs
    }

    fn dependencies(&self) -> Option<&dyn Dependencies> {
        Some(self.environment())
    }

    fn other_release(&self, executor: &dyn Executor, tree: &Tree) -> Result<Box<dyn Project>, Error> {
        let built = self.environment.build_other(executor, tree)?;
        let environment = Arc::clone(&self.environment);
        Ok(Box::new(Self::new(executor, tree, environment, built, self.limits)?))
    }

    fn with_patched_dependency(
        &self,
        executor: &dyn Executor,
        package: &str,
        fix: &ChangeSet,
    ) -> Result<Box<dyn Project>, Error> {
        let idle = Trial { steps: Vec::new(), ..self.trial(&Edits::new(), None, Step::default()) };
        let checkpoint = patch_installed(executor, &self.environment, idle, (package, fix))?;
        Ok(Box::new(Self { checkpoint, ..self.clone() }))
    }

    fn build_trial(&self, edits: &Edits) -> Trial {
        let new_modules: Vec<_> = written_modules(edits)
            .filter(|path| !self.tree.contains(path))
            .filter_map(|path| Some((path, self.module_name(path, edits)?)))
            .filter(|(_, name)| !name.contains('.') && name != "test")
            .collect();
        let request = json!([written_modules(edits).collect::<Vec<_>>(), new_modules]).to_string();
        let step = self.python_step(&[&format!("{}/runner/build.py", self.root), &request]);
        self.trial(edits, None, step)
    }

    fn step(&self, command: Vec<String>) -> Step {
        Step { command, ..self.python_step(&[]) }
    }

    fn shadowed(&self, outcome: &Outcome) -> Vec<(String, String)> {
        let lines = outcome.steps.iter().flat_map(|step| step.output.lines());
        let pairs = lines.filter_map(|line| line.strip_prefix("shadows ")?.split_once(' '));
        pairs.map(|(name, path)| (name.to_owned(), path.to_owned())).collect()
    }

    fn stale_copy(&self, path: &str, run: &TestRun) -> Option<String> {
        let loaded = run.modules.get(&self.module_name(path, &Edits::new())?)?;
        let is_ours = |file: &String| file.starts_with(&format!("{}/project/", self.root)) && file.ends_with(path);
        let is_library = !loaded.starts_with(&self.root);
        (!is_library && !run.modules.values().any(is_ours)).then(|| loaded.clone())
    }

    fn test_trial(&self, start: &Start, plan: &Plan) -> Trial {
        let chosen = if start.test_files.is_empty() { &self.suite_arguments } else { &start.test_files };
        // An absolute path cannot be mistaken for an option.
        let chosen = chosen.iter().map(|word| match start.test_files.is_empty() {
            true => word.clone(),
            false => format!("{}/project/{word}", self.root),
        });
        let terse = start.is_terse.then(|| "--assert=plain".to_owned());
        let added = start.edits.keys().filter(|path| self.layout.role(path) == Role::Test);
        let request = json!({
            "arguments": self.arguments.iter().cloned().chain(terse).chain(chosen).collect::<Vec<_>>(),
            "django": self.django,
            "is_terse": start.is_terse,
            "test_files": self.test_modules.iter().chain(added).chain(&start.test_files).collect::<Vec<_>>(),
            "swappable": start.swappable,
            "forks_early": start.forks_early,
            "written": written_modules(&start.edits).collect::<Vec<_>>(),
            "plan": plan,
        });
        let step = self.python_step(&[&format!("{}/runner/main.py", self.root)]);
        Trial { collect: collected(plan), is_extra: plan.is_extra, ..self.trial(&start.edits, Some(request), step) }
    }

    fn test_fork(&self, edits: &Edits, plan: &Plan, time: Duration) -> Option<Fork> {
        let request = json!({ "swapped": edits.keys().collect::<Vec<_>>(), "plan": plan });
        // A runner's forks would share its services, and the connections that it opened to them.
        let needs_own_start = !self.surroundings.services.is_empty() || self.surroundings.is_outdated_by(edits);
        (!needs_rebuild(edits) && !needs_own_start).then(|| Fork {
            files: with_request(edits, Some(request)),
            collect: collected(plan),
            time,
        })
    }

    fn read(&self, _: &Plan, outcome: &Outcome) -> TestRun {
        let end = outcome.steps.last().map_or(End::TimedOut, |step| step.end);
        report::read(outcome.files.get(REPORT).map_or(&[], Vec::as_slice), end)
    }
}
