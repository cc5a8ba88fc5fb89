//! The base's build, and the builds on top of it that are kept as checkpoints.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use provefix_evidence::{Edits, Sha256};
use provefix_sandbox::{Access, Checkpoint, Executor, Outcome, Step, Trial};

use super::CommandProject;
use super::steps::with_options;
use crate::{Command, Error, is_reproducer};

const LOG_LINES: usize = 40;

#[derive(Default)]
pub struct Builds {
    pub base: Checkpoint,
    /// Set when the build cannot run twice in one tree. Each patch then starts from here.
    unbuilt: Option<Checkpoint>,
    kept: Mutex<Vec<(Edits, Checkpoint)>>,
    pub toolchain: Vec<String>,
    pub notes: Vec<String>,
    pub logs: Vec<String>,
    pub sources: BTreeSet<String>,
    pub is_fuzzer: bool,
}

impl CommandProject {
    fn trial(&self, checkpoint: &Checkpoint, files: Edits, steps: Vec<Step>) -> Trial {
        let access = Access { network: self.config.network, ..Access::default() };
        Trial { checkpoint: checkpoint.clone(), files, steps, access, limits: self.config.limits(), ..Trial::default() }
    }

    /// The programs that a build runs for itself, such as the checks of `configure`, may leak.
    fn build_steps(&self, commands: &[Command]) -> Vec<Step> {
        let step = |command: &Command| with_options(self.bare_step(command.expand(&self.root, "")), "detect_leaks=0");
        commands.iter().map(step).collect()
    }

    pub(super) fn build_base(&self, executor: &dyn Executor, extra: &Edits) -> Result<Builds, Error> {
        let recipe = &self.recipe;
        let script =
            |text: &str| Step { may_fail: true, ..self.bare_step(["sh", "-c", text].map(String::from).into()) };
        let asked = self.trial(&Checkpoint::default(), Edits::new(), vec![script(&recipe.versions)]);
        let toolchain: Vec<String> =
            log(&executor.run_one(&asked, &Default::default())?).lines().map(String::from).collect();
        let mut logs = Vec::new();
        let mut derive = |parent: &Checkpoint, files: Edits, steps: Vec<Step>| {
            let trial = self.trial(parent, files, steps);
            let key = Sha256::of(format!("{toolchain:?} {}", key(&trial)));
            let (checkpoint, outcome) = executor.derive(key, &trial)?;
            logs.push(log(&outcome));
            Ok::<_, Error>(checkpoint.map(|made| (made, log(&outcome))).ok_or_else(|| failure(&trial, &outcome)))
        };
        let files = recipe.files.clone().into_iter().chain(in_project(extra.clone())).collect();
        let tree = executor.with_tree(&Checkpoint::default(), &self.tree)?;
        let (configured, _) = derive(&tree, files, self.build_steps(&recipe.configure))??;
        let (base, _) = derive(&configured, Edits::new(), self.build_steps(&recipe.build))??;
        let unbuilt = derive(&base, Edits::new(), self.build_steps(&recipe.build))?.is_err().then_some(configured);

        // libFuzzer lists its flags when asked to. To any other program the flag is a file that does not exist.
        let help = recipe.reproducer.last().filter(|command| command.takes_input());
        let mut ask =
            script(&format!(r#"{}; timeout 10 "$@" 2>&1 | grep -o max_total_time; true"#, recipe.built_sources));
        ask.command.push("sh".to_owned());
        ask.command.extend(help.map_or(vec!["true".to_owned()], |command| command.expand(&self.root, "-help=1")));
        let (_, answer) = derive(&base, Edits::new(), vec![ask])??;
        let names: BTreeSet<&str> = answer.lines().collect();
        let is_named = |path: &&str| path.rsplit('/').next().is_some_and(|name| names.contains(name));
        let nothing_more = self.trial(&base, Edits::new(), Vec::new());
        let prepared = self.config.surroundings.prepare(executor, &self.bare_step(Vec::new()), nothing_more)?;
        let (base, toolchain) = (prepared.checkpoint, [toolchain, prepared.versions].concat());
        logs.extend(prepared.log);
        let mut notes = recipe.notes.clone();
        notes.extend(
            unbuilt.iter().map(|_| "The build cannot run twice in one tree, so each patch costs a full one.".into()),
        );
        logs.retain(|log| !log.is_empty());
        Ok(Builds {
            sources: self.tree.paths().filter(is_named).map(String::from).collect(),
            is_fuzzer: names.contains("max_total_time"),
            kept: Mutex::default(),
            base,
            unbuilt,
            toolchain,
            notes,
            logs,
        })
    }

    /// Starts from the kept build that lacks least, and has no steps when that lacks only inputs.
    pub(super) fn incremental(&self, edits: &Edits) -> Trial {
        let kept = self.builds.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let (none, code) = (Edits::new(), code(edits));
        let usable = kept.iter().map(|(own, checkpoint)| (own, checkpoint)).chain([(&none, &self.builds.base)]);
        let usable = usable.filter(|(own, _)| own.keys().all(|path| code.contains_key(path)));
        let shared = |own: &Edits| own.iter().filter(|(path, file)| code.get(*path) == Some(file)).count();
        let (own, checkpoint) = usable.max_by_key(|(own, _)| shared(own)).unwrap_or((&none, &self.builds.base));
        let mut files = edits.clone();
        let is_built = *own == code;
        if let Some(unbuilt) = self.builds.unbuilt.as_ref().filter(|_| !is_built) {
            return self.trial(unbuilt, in_project(files).collect(), self.build_steps(&self.recipe.build));
        }
        files.retain(|path, file| own.get(path) != Some(file));
        let changed: Vec<&str> = files.keys().map(String::as_str).filter(|path| !is_reproducer(path)).collect();
        for path in self.ecosystem.dependents(&self.tree, &changed) {
            let file = edits.get(&path).cloned().or_else(|| self.tree.read(&path).ok());
            files.extend(file.map(|file| (path, file)));
        }
        let steps = if is_built { Vec::new() } else { self.build_steps(&self.recipe.build) };
        self.trial(checkpoint, in_project(files).collect(), steps)
    }

    pub(super) fn build_and_keep(&self, executor: &dyn Executor, edits: &Edits) -> Result<Outcome, Error> {
        let code = code(edits);
        let trial = self.incremental(&code);
        if trial.steps.is_empty() {
            return Ok(Outcome::default());
        }
        let (checkpoint, outcome) = executor.derive(key(&trial), &trial)?;
        self.builds.kept.lock().unwrap_or_else(PoisonError::into_inner).extend(checkpoint.map(|made| (code, made)));
        Ok(outcome)
    }
}

fn code(edits: &Edits) -> Edits {
    edits.iter().filter(|(path, _)| !is_reproducer(path)).map(|(path, file)| (path.clone(), file.clone())).collect()
}

pub fn in_project(edits: Edits) -> impl Iterator<Item = (String, Option<provefix_evidence::File>)> {
    edits.into_iter().map(|(path, file)| (format!("project/{path}"), file))
}

pub fn key(trial: &Trial) -> Sha256 {
    let files = trial
        .files
        .iter()
        .map(|(path, file)| (path, file.as_ref().map(|own| (Sha256::of(&own.bytes), own.executable))));
    Sha256::of(format!("{:?} {:?} {}", Vec::from_iter(files), trial.steps, trial.access.network))
}

pub fn log(outcome: &Outcome) -> String {
    outcome.steps.iter().map(|step| step.output.as_str()).collect()
}

pub fn failure(trial: &Trial, outcome: &Outcome) -> Error {
    let (command, end) =
        trial.steps.iter().zip(&outcome.steps).next_back().map(|(step, own)| (step.command.join(" "), own.end)).unzip();
    let text = log(outcome);
    let lines: Vec<&str> = text.lines().collect();
    let log = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
    Error::Command {
        command: command.unwrap_or_default(),
        end: end.map(crate::results::describe).unwrap_or_default(),
        log,
    }
}
