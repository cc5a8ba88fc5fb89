//! A Node project, tested by its own runner under the supervisor in `runner/`.

use std::collections::BTreeMap;
use std::sync::Arc;

use provefix_evidence::{Edits, File, Sha256};
use provefix_sandbox::{Checkpoint, End, Executor, Outcome, Step, Tree, Trial};
use provefix_syntax::Source;
use provefix_syntax::javascript::{instrumented, is_code};
use serde_json::json;

use super::installation::{Installation, Installer, key, last_lines};
use super::manifest::{Manifests, text};
use super::suite::{Run, Runner, Suite};
use super::{NodeLayout, report};
use crate::{Config, Dependencies, Error, Layout, Plan, Project, Result, Role, Start, TestRun};

macro_rules! embed {
    ($($name:literal)*) => { &[$((concat!("runner/", $name), include_str!(concat!("runner/", $name)))),*] };
}

const RUNNER: &[(&str, &str)] = embed!["channel.js" "commands.js" "effects.js" "errors.js" "folders.js" "globals.js"
    "harness.js" "jest.js" "main.js" "mocha.js" "node-hooks.mjs" "node.js" "observer.js" "script.js" "tap.js" "tape.js"
    "values.js" "vitest-runner.mjs" "vitest.js"];
const REPORT: &str = "runner/report.jsonl";
const LARGEST_WATCHED_BYTES: usize = 1 << 20;
const MUTANTS_OF_A_HEAVY_RUNNER: usize = 30;
/// A project whose types do not check before the patch is not asked for that after it.
const NOTE_TYPES: &str = "if [ -f tsconfig.json ] && tsc --noEmit >/dev/null 2>&1; then touch ../runner/typed; fi";
const CHECK_TYPES: &str = "[ ! -f ../runner/typed ] || tsc --noEmit";

pub struct NodeProject {
    tree: Tree,
    installation: Arc<Installation>,
    suite: Suite,
    whole_suite: Vec<Run>,
    test_files: Vec<String>,
    checkpoint: Checkpoint,
    /// The same with instrumented sources.
    watched: Checkpoint,
}

impl NodeProject {
    pub fn prepare(executor: &dyn Executor, tree: &Tree, config: &Config, progress: &dyn Fn(&str)) -> Result<Self> {
        progress("Installing the project's dependencies");
        let installation = Installer::new(executor, tree, config)?.install(executor, tree)?;
        let suite = Suite::read(tree, &installation.manifests);
        Self::new(executor, tree, Arc::new(installation), suite)
    }

    fn new(executor: &dyn Executor, tree: &Tree, installation: Arc<Installation>, suite: Suite) -> Result<Self> {
        let test_files = tree
            .paths()
            .filter(|path| is_code(path) && NodeLayout.role(path) == Role::Test)
            .map(String::from)
            .collect();
        let checkpoint = executor.with_tree(&installation.checkpoint, tree)?;
        let mut trial = installation.installer.trial(&checkpoint, &json!({ "job": "link" }));
        let (tree, whole_suite, watched) = (tree.clone(), suite.whole(tree), checkpoint.clone());
        let mut project = Self { tree, installation, suite, whole_suite, test_files, checkpoint, watched };
        let derive = |trial: &Trial| {
            let (checkpoint, outcome) = executor.derive(key(trial, ""), trial)?;
            checkpoint.ok_or_else(|| Error::Runner { log: last_lines(&outcome) })
        };
        trial.files.extend(RUNNER.iter().map(|(path, text)| ((*path).to_owned(), Some(File::new(*text)))));
        trial.steps.extend(project.build_steps().chain([project.shell(NOTE_TYPES)]));
        // Jest keeps what it has transpiled.
        if project.whole_suite.iter().any(|run| run.runner == Runner::Jest) {
            trial.files.extend(
                project.test_trial(&Start::default(), &Plan { select: Some(Vec::new()), ..Plan::default() }).files,
            );
            trial.steps.push(project.shell(&format!("node ../runner/main.js >/dev/null 2>&1; rm -f ../{REPORT}")));
        }
        project.checkpoint = derive(&trial)?;
        let sources = project.tree.paths().filter(|path| is_source(path));
        let sources: Edits =
            sources.filter_map(|path| Some((path.to_owned(), Some(project.tree.read(path).ok()??)))).collect();
        project.watched = derive(&project.trial(&sources, true, project.shell("true")))?;
        Ok(project)
    }

    pub(super) fn installation(&self) -> &Installation {
        &self.installation
    }

    fn shell(&self, script: &str) -> Step {
        self.installation.installer.toolchain.step("project", &["sh", "-c", script])
    }

    fn build_steps(&self) -> impl Iterator<Item = Step> {
        let toolchain = &self.installation.installer.toolchain;
        self.suite
            .builds
            .iter()
            .map(|(folder, script)| toolchain.step(&format!("project/{folder}"), &["npm", "run", "--silent", script]))
    }

    fn trial(&self, edits: &Edits, is_watched: bool, last: Step) -> Trial {
        let watch = |path: &str, file: &File| {
            let is_wanted = is_watched && is_source(path) && file.bytes.len() <= LARGEST_WATCHED_BYTES;
            let bytes = is_wanted.then(|| instrumented(&Source::parse(path, file.bytes.clone()))).flatten();
            bytes.map_or_else(|| file.clone(), |bytes| File { bytes, executable: file.executable })
        };
        let files =
            edits.iter().map(|(path, file)| (format!("project/{path}"), file.as_ref().map(|file| watch(path, file))));
        let is_stale = edits.keys().any(|path| NodeLayout.role(path) == Role::Source || path.ends_with(".ts"));
        let Installer { toolchain, config, .. } = &self.installation.installer;
        Trial {
            checkpoint: self.checkpoint.clone(),
            files: files.collect(),
            steps: self.build_steps().filter(|_| is_stale).chain([last]).collect(),
            collect: Vec::new(),
            access: toolchain.access(config.network),
            limits: config.limits(),
            is_extra: false,
        }
    }
}

fn is_source(path: &str) -> bool {
    is_code(path) && NodeLayout.role(path) == Role::Source && !path.contains(".min.")
}

impl Project for NodeProject {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn layout(&self) -> &dyn Layout {
        &NodeLayout
    }

    fn id(&self) -> Sha256 {
        let config = &self.installation.installer.config;
        Sha256::of(format!("{} {:?} {:?}", self.watched.id(), self.suite, (config.limits(), config.network)))
    }

    fn toolchain(&self) -> &[String] {
        &self.installation.inventory.toolchain
    }

    fn notes(&self) -> &[String] {
        &self.installation.inventory.compromises
    }

    fn not_checked(&self) -> Vec<String> {
        vec![
            "What the code hands to callbacks, streams and HTTP responses, beyond what the tests assert of it."
                .to_owned(),
        ]
    }

    fn setup_logs(&self) -> &[String] {
        &self.installation.logs
    }

    fn dependencies(&self) -> Option<&dyn Dependencies> {
        Some(self.installation())
    }

    fn other_release(&self, executor: &dyn Executor, tree: &Tree) -> Result<Box<dyn Project>> {
        let (base, theirs) = (&self.installation, Manifests::read(tree)?);
        // A published package lacks the settings that its tests need.
        let lacking = base.tree.paths().filter(|path| NodeLayout.role(path) == Role::Settings && !tree.contains(path));
        let lacking: Edits =
            lacking.filter_map(|path| Some((path.to_owned(), Some(base.tree.read(path).ok()??)))).collect();
        let mut installation = Arc::clone(base);
        if theirs.root()["dependencies"] != base.manifests.root()["dependencies"] {
            let mut manifest = base.manifests.root().clone();
            manifest["dependencies"] = json!(theirs.root()["dependencies"].as_object().cloned().unwrap_or_default());
            let manifests =
                base.tree.edited(&Edits::from([("package.json".to_owned(), Some(File::new(manifest.to_string())))]))?;
            installation = Arc::new(base.installer.clone().install(executor, &manifests)?);
        }
        let mut suite = self.suite.clone();
        // It may come built, and without its source.
        let has_source = base.tree.paths().any(|path| is_source(path) && tree.contains(path));
        suite.builds.retain(|_| has_source);
        let project = Self::new(executor, &tree.edited(&lacking)?, installation, suite);
        Ok(Box::new(project.map_err(|error| Error::OtherRelease(Box::new(error)))?))
    }

    fn build_trial(&self, edits: &Edits) -> Trial {
        let mut trial = self.trial(edits, false, self.shell(CHECK_TYPES));
        // Node does not know JSX or Flow, and the grammar not every new syntax, so both have to object.
        let is_suspect = |(path, file): &(&String, &Option<File>)| {
            path.ends_with("js")
                && file.as_ref().is_some_and(|file| Source::parse(path, file.bytes.clone()).has_syntax_error())
        };
        let check =
            |(path, _): (&String, _)| self.step(vec!["node".to_owned(), "--check".to_owned(), format!("./{path}")]);
        trial.steps.splice(..0, edits.iter().filter(is_suspect).map(check));
        trial
    }

    fn step(&self, command: Vec<String>) -> Step {
        Step { command, ..self.shell("") }
    }

    fn most_mutants(&self) -> usize {
        if self.suite.is_heavy() { MUTANTS_OF_A_HEAVY_RUNNER } else { usize::MAX }
    }

    fn test_trial(&self, start: &Start, plan: &Plan) -> Trial {
        let source = |path: &str| match start.edits.get(path) {
            Some(file) => file.iter().map(|file| String::from_utf8_lossy(&file.bytes)).collect(),
            None => text(&self.tree, path),
        };
        let is_selected = |file: &&String| {
            plan.select.as_ref().is_none_or(|ids| ids.iter().any(|id| id.split("::").next() == Some(file)))
        };
        let files: Vec<String> = start.test_files.iter().filter(is_selected).cloned().collect();
        let titles =
            |path: &String| Source::parse(path, source(path)).functions().flat_map(|own| own.names.clone()).collect();
        let titles: BTreeMap<&String, Vec<String>> = files.iter().map(|path| (path, titles(path))).collect();
        let added = start.edits.keys().filter(|path| NodeLayout.role(path) == Role::Test);
        let request = json!({
            "runs": if start.test_files.is_empty() { self.whole_suite.clone() } else { self.suite.runs_of(&files, source) },
            "titles": titles,
            "test_files": self.test_files.iter().chain(added).chain(&start.test_files).collect::<Vec<_>>(),
            "plan": plan,
        });
        let is_watched = plan.profile || plan.watch.is_some();
        let mut trial =
            self.trial(&start.edits, is_watched, self.step(vec!["node".to_owned(), "../runner/main.js".to_owned()]));
        trial.files.insert("runner/request.json".to_owned(), Some(File::new(request.to_string())));
        Trial {
            checkpoint: if is_watched { &self.watched } else { &self.checkpoint }.clone(),
            collect: plan.collect.iter().cloned().chain([REPORT.to_owned()]).collect(),
            is_extra: plan.is_extra,
            ..trial
        }
    }

    fn read(&self, plan: &Plan, outcome: &Outcome) -> TestRun {
        let end = outcome.steps.last().map_or(End::TimedOut, |step| step.end);
        report::read(outcome.files.get(REPORT).map_or(&[], Vec::as_slice), end, !plan.swaps.is_empty())
    }
}
