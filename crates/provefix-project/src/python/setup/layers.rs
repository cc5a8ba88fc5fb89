//! Runs the set-up scripts in trials, and names the layers that they leave by their inputs.

use std::collections::BTreeMap;
use std::path::Path;

use provefix_evidence::{File, Sha256};
use provefix_sandbox::{Access, Cancel, Checkpoint, End, Executor, Limits, Outcome, Step, Trial};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::index::Index;
use super::installer::Installer;
use super::interpreter::Interpreter;
use super::manifest::Manifest;
use crate::host::Host;
use crate::{Config, Error, Result};

const SCRIPTS: [(&str, &str); 9] = [
    ("build_project.py", include_str!("guest/build_project.py")),
    ("call_backend.py", include_str!("guest/call_backend.py")),
    ("common.py", include_str!("guest/common.py")),
    ("download_release.py", include_str!("guest/download_release.py")),
    ("index_client.py", include_str!("guest/index_client.py")),
    ("install_packages.py", include_str!("guest/install_packages.py")),
    ("installed.py", include_str!("guest/installed.py")),
    ("query_index.py", include_str!("guest/query_index.py")),
    ("update_lock.py", include_str!("guest/update_lock.py")),
];
const ONLINE_JOB: &str = "tmp/job.json";
const RESULT: &str = "setup/result.json";
const LOG_TAIL_LINES: usize = 25;

/// What all set-up trials of a project have in common.
#[derive(Clone)]
pub struct Layers {
    pub root: String,
    pub access: Access,
    pub interpreter: Interpreter,
    pub installer: Installer,
    pub index: Index,
    limits: Limits,
}

/// What came of deriving a layer.
pub struct Derived {
    pub checkpoint: Option<Checkpoint>,
    outcome: Outcome,
}

impl Layers {
    pub fn new(
        executor: &dyn Executor,
        manifest: &Manifest<'_>,
        config: &Config,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let host = Host::current();
        let interpreter = Interpreter::choose(&host, manifest, &config.python, notes)?;
        let installer = Installer::find(&host, manifest.tree);
        let mut read_only = interpreter.read_only(&host);
        let uv = installer.program().filter(|uv| !read_only.iter().any(|shown| uv.starts_with(shown)));
        read_only.extend(uv.map(Path::to_owned));
        let limits = config.setup_limits();
        let access = Access { read_only, network: false };
        Ok(Self { root: executor.root().to_owned(), access, interpreter, installer, index: Index::read(&host), limits })
    }

    pub fn python(&self) -> String {
        format!("{}/env/bin/python", self.root)
    }

    pub fn python_step(&self, arguments: &[&str]) -> Step {
        let environment = [
            ("PATH", format!("{}/env/bin:/usr/local/bin:/usr/bin:/bin", self.root)),
            ("VIRTUAL_ENV", format!("{}/env", self.root)),
            ("PYTHONDONTWRITEBYTECODE", "1".to_owned()),
            ("PYTHONHASHSEED", "0".to_owned()),
            // A pool of threads that starts on import would keep the runner from forking.
            ("OPENBLAS_NUM_THREADS", "1".to_owned()),
        ];
        Step {
            command: [self.python()].into_iter().chain(arguments.iter().map(|word| (*word).to_owned())).collect(),
            directory: "project".to_owned(),
            environment: environment.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            may_fail: false,
        }
    }

    pub fn script_step(&self, script: &str, job_file: &str) -> Step {
        let mut step = self.python_step(&[&format!("{}/setup/{script}", self.root), job_file]);
        step.environment.insert("PYTHONPATH".to_owned(), format!("{}/{}", self.root, super::packages::SCRIPT_LIBRARY));
        step
    }

    pub fn trial(&self, checkpoint: &Checkpoint, steps: Vec<Step>, files: BTreeMap<String, String>) -> Trial {
        Trial {
            is_extra: false,
            checkpoint: checkpoint.clone(),
            files: files.into_iter().map(|(path, text)| (path, Some(File::new(text)))).collect(),
            steps,
            collect: vec![RESULT.to_owned()],
            access: self.access.clone(),
            limits: self.limits,
        }
    }

    /// Adds `script` to `trial` and runs it with the user's index, whose credentials join the job after the key is made.
    pub fn derive_online(
        &self,
        executor: &dyn Executor,
        mut trial: Trial,
        script: &str,
        public: Value,
    ) -> Result<Derived> {
        trial.steps.push(self.script_step(script, ONLINE_JOB));
        let key = key(&trial, &[public.to_string(), self.index.identity(), self.interpreter_stamp()]);
        self.connect(&mut trial, &self.index, public);
        Derived::new(executor, key, &trial)
    }

    /// Adds `script` to `trial` and runs it with `index`. Nothing is kept.
    pub fn run_online(
        &self,
        executor: &dyn Executor,
        mut trial: Trial,
        index: &Index,
        script: &str,
        job: Value,
    ) -> Result<Derived> {
        trial.steps.push(self.script_step(script, ONLINE_JOB));
        self.connect(&mut trial, index, job);
        Ok(Derived { checkpoint: None, outcome: executor.run_one(&trial, &Cancel::default())? })
    }

    fn connect(&self, trial: &mut Trial, index: &Index, mut job: Value) {
        job["secrets"] = json!(index.secrets());
        job["indexes"] = json!(index.indexes());
        job["find_links"] = json!(index.list("find-links"));
        job["trusted_hosts"] = json!(index.list("trusted-host"));
        trial.files.insert(ONLINE_JOB.to_owned(), Some(File::new(job.to_string())));
        index.connect(trial, &self.root);
    }

    pub fn derive_offline(&self, executor: &dyn Executor, trial: &Trial) -> Result<Derived> {
        Derived::new(executor, key(trial, &[]), trial)
    }

    /// The trial that makes an empty virtual environment, with the scripts beside it.
    pub fn first_trial(&self) -> Trial {
        let command = self.installer.create_environment(&self.interpreter.program, &format!("{}/env", self.root));
        let step = Step { command, directory: "tmp".to_owned(), ..Step::default() };
        let scripts = SCRIPTS.iter().map(|(name, text)| (format!("setup/{name}"), (*text).to_owned()));
        self.trial(&Checkpoint::default(), vec![step], scripts.collect())
    }

    /// Changes when the interpreter is replaced.
    fn interpreter_stamp(&self) -> String {
        let metadata = self.interpreter.program.metadata().ok();
        format!("{:?}", metadata.map(|metadata| (metadata.len(), metadata.modified().ok())))
    }
}

fn key(trial: &Trial, more: &[String]) -> Sha256 {
    let steps = json!(trial.steps).to_string();
    let files =
        trial.files.iter().flat_map(|(path, file)| [path.as_bytes(), file.as_ref().map_or(&[], |file| &file.bytes)]);
    Sha256::of_parts(files.chain([steps.as_bytes()]).chain(more.iter().map(String::as_bytes)))
}

impl Derived {
    fn new(executor: &dyn Executor, key: Sha256, trial: &Trial) -> Result<Self> {
        let (checkpoint, outcome) = executor.derive(key, trial)?;
        Ok(Self { checkpoint, outcome })
    }

    pub fn steps_started(&self) -> usize {
        self.outcome.steps.len()
    }

    pub fn log(&self) -> String {
        let mut log: String = self.outcome.steps.iter().map(|step| step.output.as_str()).collect();
        if let Some(end) = self.outcome.steps.last().map(|step| step.end).filter(|end| !matches!(end, End::Exited(_))) {
            log.push_str(&format!("\nstopped: {}", json!(end)));
        }
        log
    }

    pub fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(LOG_TAIL_LINES)..].join("\n")
    }

    /// The layer and what its script reported, or else `failure` with the end of the log.
    pub fn finish<T: DeserializeOwned>(&self, failure: impl FnOnce(String) -> Error) -> Result<(Checkpoint, T)> {
        self.checkpoint.clone().zip(self.result()).ok_or_else(|| failure(self.log_tail()))
    }

    /// A script that failed leaves the result of the layer below.
    pub fn result<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(self.outcome.files.get(RESULT).filter(|_| self.outcome.succeeded())?).ok()
    }
}
