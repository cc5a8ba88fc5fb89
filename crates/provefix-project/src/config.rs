//! Settings from `target.toml` and the user's own file, and what each of them is trusted to say.

use std::path::{Path, PathBuf};
use std::time::Duration;

use provefix_evidence::{Gate, Sha256};
use provefix_sandbox::Limits;
use serde::{Deserialize, Serialize};

pub use self::agent::{AgentConfig, Route};
pub(crate) use self::commands::paths;
pub use self::commands::{Command, GateCommands};
use self::file::ConfigFile;
pub use self::research::ResearchConfig;
use crate::{Error, Language, Result, Scope, Script, Surroundings};

mod agent;
mod commands;
mod file;
mod research;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub allow_local: bool,
    /// Whether `mode = "local"` asks to run unconfined. It takes `allow_local` too.
    pub local: bool,
    pub network: bool,
    /// The project's folder, relative to the one that the user names. See [`Config::project_folder`].
    pub root: PathBuf,
    pub required_gates: Option<Vec<Gate>>,
    /// What the policy gate lets through.
    pub allow: Vec<String>,
    pub test_cpu_seconds: u64,
    pub fuzz_seconds: u64,
    /// With `None`, it is detected.
    pub language: Option<Language>,
    pub gates: GateCommands,
    /// What the reproducer command prints when it shows the flaw.
    pub failure_regex: Option<String>,
    /// These two come from the request, and never from a file of settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<Script>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub application: Option<Box<Application>>,
    pub python: PythonConfig,
    pub c: CConfig,
    #[serde(skip_serializing_if = "Surroundings::is_empty")]
    pub surroundings: Surroundings,
    #[serde(skip_serializing_if = "Scope::is_whole")]
    pub scope: Scope,
    #[serde(skip_serializing_if = "BuildConfig::is_empty")]
    pub rust: BuildConfig,
    #[serde(skip_serializing_if = "BuildConfig::is_empty")]
    pub go: BuildConfig,
    #[serde(skip)]
    pub research: ResearchConfig,
    /// They stay out of a run folder, so that no rerun is sent to an endpoint.
    #[serde(skip)]
    pub models: provefix_model::Settings,
    pub timeout_seconds: u64,
    pub memory_mb: u64,
    pub disk_mb: u64,
    pub processes: u64,
    /// Never stored with a run, so that no run folder can name a command for its rerun.
    #[serde(skip)]
    pub agent: Option<AgentConfig>,
}

/// A project that depends on the one under repair, and whose suite has to pass on the patch too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Application {
    /// The name under which it installs the project.
    pub package: String,
    pub tree: Sha256,
    pub config: Config,
}

/// What is `None` is detected from the project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PythonConfig {
    pub version: Option<String>,
    pub requirements: Option<Vec<String>>,
    pub extras: Option<Vec<String>>,
    pub groups: Option<Vec<String>>,
    /// When false, the source is only put on the module path.
    pub install: bool,
    pub test_args: Vec<String>,
    /// In a monorepo, the folder of the project to test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

/// For a build that no command under `[gates]` gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CConfig {
    pub sanitizers: Vec<String>,
    pub fuzz_target: Option<String>,
    /// An OSS-Fuzz `build.sh`, and the name under which it looks for the project.
    pub build_script: Option<String>,
    pub name: Option<String>,
    /// There is a reproducer to feed, so the build has to give a program that takes it.
    pub needs_target: bool,
}

/// For Rust and for Go.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildConfig {
    /// Given to each command that builds.
    pub build_args: Option<Vec<String>>,
}

impl BuildConfig {
    fn is_empty(&self) -> bool {
        self.build_args.is_none()
    }
}

impl Default for PythonConfig {
    fn default() -> Self {
        Self {
            version: None,
            requirements: None,
            extras: None,
            groups: None,
            install: true,
            test_args: Vec::new(),
            project: None,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        let limits = Limits::default();
        Self {
            allow_local: false,
            local: false,
            network: false,
            root: PathBuf::from("."),
            required_gates: None,
            allow: Vec::new(),
            test_cpu_seconds: 10,
            fuzz_seconds: 5,
            language: None,
            gates: GateCommands::default(),
            failure_regex: None,
            script: None,
            application: None,
            python: PythonConfig::default(),
            c: CConfig::default(),
            surroundings: Surroundings::default(),
            scope: Scope::default(),
            rust: BuildConfig::default(),
            go: BuildConfig::default(),
            research: ResearchConfig::default(),
            models: provefix_model::Settings::default(),
            timeout_seconds: limits.time.as_secs(),
            memory_mb: limits.memory_bytes >> 20,
            disk_mb: limits.disk_bytes >> 20,
            processes: limits.processes,
            agent: None,
        }
    }
}

impl Config {
    /// Reads the `user`'s file, if it exists, and over it the `named` file or else the `repository`'s.
    /// The notes say what the repository asked for and did not get.
    pub fn load(repository: Option<&[u8]>, named: Option<&Path>, user: Option<&Path>) -> Result<(Self, Vec<String>)> {
        let mut config = Self::default();
        let mut notes = Vec::new();
        for path in user.filter(|path| path.exists()).into_iter().chain(named) {
            let bytes = std::fs::read(path).map_err(Error::io(path))?;
            config.apply(ConfigFile::parse(&path.display().to_string(), &bytes)?)?;
        }
        if let (Some(bytes), None) = (repository, named) {
            let mut file = ConfigFile::parse("target.toml", bytes)?;
            notes = config.remove_untrusted(&mut file);
            config.apply(file)?;
        }
        Ok((config, notes))
    }

    /// The folder of a `target.toml` or `target.NAME.toml` that says where its project is.
    pub fn anchor(named: &Path) -> Option<&Path> {
        let is_target = named.file_name()?.to_str()?.starts_with("target.");
        let file = ConfigFile::parse("", &std::fs::read(named).ok().filter(|_| is_target)?).ok()?;
        file.project.root.and(named.parent()).filter(|folder| *folder != "")
    }

    pub fn limits(&self) -> Limits {
        Limits {
            time: Duration::from_secs(self.timeout_seconds),
            memory_bytes: self.memory_mb << 20,
            disk_bytes: self.disk_mb << 20,
            processes: self.processes,
            ..Limits::default()
        }
    }

    /// Limits that are tight enough for tests must not starve an installation.
    pub(crate) fn setup_limits(&self) -> Limits {
        let (own, default) = (self.limits(), Limits::default());
        Limits {
            time: own.time.max(default.time),
            memory_bytes: own.memory_bytes.max(default.memory_bytes),
            processes: own.processes.max(default.processes),
            disk_bytes: own.disk_bytes.max(default.disk_bytes),
            output_bytes: own.output_bytes,
        }
    }

    /// `root` resolved below `folder`. Neither `..` nor a link may lead out of it.
    pub fn project_folder(&self, folder: &Path) -> Result<PathBuf> {
        let resolve = |path: &Path| path.canonicalize().map_err(Error::io(path));
        let project = resolve(&folder.join(&self.root))?;
        if project.starts_with(resolve(folder)?) { Ok(project) } else { Err(Error::RootOutside(self.root.clone())) }
    }

    fn remove_untrusted(&self, file: &mut ConfigFile) -> Vec<String> {
        let defaults = Self::default();
        let executor = &mut file.executor;
        let above = |limit: &mut Option<file::Amount>, default: u64, own: u64| {
            limit.take_if(|limit| u64::from(limit.get()) > default.min(own)).is_some()
        };
        // Asking for what holds anyway deserves no note.
        let ignored = [
            ("executor.allow_local", executor.allow_local.take().is_some_and(|asked| asked != self.allow_local)),
            ("executor.network", executor.network.take().is_some_and(|asked| asked != self.network)),
            ("executor.mode", executor.mode.take().is_some_and(|mode| mode != "native" || self.local)),
            ("executor.image", executor.image.take().is_some()),
            ("agent", file.agent.take().is_some()),
            ("research", file.research.take().is_some()),
            ("models", file.models.take().is_some()),
            ("policy.allow", file.policy.allow.take().is_some()),
            (
                "executor.timeout_seconds",
                above(&mut executor.timeout_seconds, defaults.timeout_seconds, self.timeout_seconds),
            ),
            ("executor.memory_mb", above(&mut executor.memory_mb, defaults.memory_mb, self.memory_mb)),
            ("executor.disk_mb", above(&mut executor.disk_mb, defaults.disk_mb, self.disk_mb)),
            ("executor.processes", above(&mut executor.processes, defaults.processes, self.processes)),
        ];
        ignored
            .into_iter()
            .filter(|(_, ignored)| *ignored)
            .map(|(key, _)| {
                format!(
                    "Ignored `{key}` in the repository's target.toml: only your own configuration or --config can set it."
                )
            })
            .collect()
    }

    fn apply(&mut self, file: ConfigFile) -> Result<()> {
        if let Some(setting) = file.unsupported() {
            return Err(Error::NotSupported { file: file.name, setting });
        }
        let agent = file.agent.clone().map(AgentConfig::read).transpose();
        set(&mut self.agent, agent.map_err(|message| Error::Agent { file: file.name.clone(), message })?);
        self.models = file.models.clone().unwrap_or_default().over(self.models.clone());
        let ConfigFile { project, executor, reproduction, verification, policy, python, c, gates, .. } = file;
        set(&mut self.language, project.language.as_deref().map(Language::named));
        set(&mut self.gates, gates);
        set(&mut self.surroundings.environment, file.environment);
        set(&mut self.surroundings.setup, file.setup);
        set(&mut self.surroundings.services, file.services);
        set(&mut self.scope.select, verification.select);
        set(&mut self.scope.only_reaching, verification.only_reaching);
        set(&mut self.python.project, python.project.map(|folder| Some(folder.0)));
        set(&mut self.rust, file.rust);
        set(&mut self.go, file.go);
        set(&mut self.research, file.research);
        set(&mut self.failure_regex, reproduction.failure_regex.map(|pattern| Some(pattern.0)));
        set(&mut self.c.name, project.name.map(Some));
        set(&mut self.c.sanitizers, c.sanitizers.map(|names| names.into_iter().map(|name| name.0).collect()));
        set(&mut self.c.fuzz_target, c.fuzz_target.map(Some));
        set(&mut self.c.build_script, c.build_script.map(Some));
        set(&mut self.root, project.root);
        set(&mut self.allow_local, executor.allow_local);
        set(&mut self.local, executor.mode.map(|mode| mode == "local"));
        set(&mut self.network, executor.network);
        for (field, amount) in [
            (&mut self.timeout_seconds, executor.timeout_seconds),
            (&mut self.memory_mb, executor.memory_mb),
            (&mut self.disk_mb, executor.disk_mb),
            (&mut self.processes, executor.processes),
            (&mut self.test_cpu_seconds, verification.test_cpu_seconds),
            (&mut self.fuzz_seconds, verification.fuzz_seconds),
        ] {
            set(field, amount.map(|amount| amount.get().into()));
        }
        set(&mut self.required_gates, verification.required_gates.map(Some));
        set(&mut self.allow, policy.allow);
        set(&mut self.python.version, python.version.map(Some));
        set(&mut self.python.requirements, python.requirements.map(Some));
        set(&mut self.python.extras, python.extras.map(Some));
        set(&mut self.python.groups, python.groups.map(Some));
        set(&mut self.python.install, python.install);
        set(&mut self.python.test_args, python.test_args);
        Ok(())
    }
}

fn set<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}
