use std::path::{Path, PathBuf};

use provefix_evidence::Hint;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] provefix_sandbox::Error),

    #[error("cannot use {}", path.display())]
    Io { path: PathBuf, source: std::io::Error },

    #[error("{file}, line {line}: {message}")]
    Config { file: String, line: usize, message: String },

    #[error("{file}, under [agent]: {message}")]
    Agent { file: String, message: String },

    #[error("{file}: {setting} is not supported yet")]
    NotSupported { file: String, setting: String },

    #[error("`project.root` is {}, which is outside the project", .0.display())]
    RootOutside(PathBuf),

    #[error("cannot list the project's files")]
    Walk(#[from] ignore::Error),

    #[error("`git {command}` failed: {message}")]
    Git { command: String, message: String },

    #[error("no merge base of `{reference}` and HEAD")]
    NoMergeBase { reference: String, source: Box<Error> },

    #[error("`{0}` is no branch, tag or commit of the project's repository")]
    UnknownReference(String),

    #[error("the installed package cannot be patched: {0}")]
    NotPatchable(String),

    #[error("the path `{0}` leads out of its tree")]
    UnsafePath(String),

    #[error("cannot read {file}: {message}")]
    Manifest { file: String, message: String },

    #[error("no interpreter for Python {wanted} (found: {found})")]
    NoInterpreter { wanted: String, found: String },

    #[error("cannot create a virtual environment with Python {version}:\n{log}")]
    NoVirtualEnvironment { version: String, log: String },

    #[error("the project's dependencies do not install:\n{log}")]
    Dependencies { log: String },

    #[error("Node is not on the PATH")]
    NoNode,

    #[error("cannot read {file}: {message}")]
    PackageManifest { file: String, message: String },

    #[error("the project's dependencies do not install:\n{log}")]
    NodeDependencies { log: String },

    #[error("cannot ask the package index about {name}:\n{log}")]
    Index { name: String, log: String },

    #[error("the project does not install:\n{log}")]
    Build { log: String },

    #[error("the test runner cannot be set up:\n{log}")]
    Runner { log: String },

    #[error("there is no project here in a language that provefix sets up by itself")]
    UnknownLanguage,

    #[error("{0} is not installed")]
    NoToolchain(&'static str),

    #[error("{0} only for C and C++")]
    OnlyForC(&'static str),

    #[error("there is no CMake, Meson, Autotools or Make build here")]
    NoBuildSystem,

    #[error("the project has several fuzz targets: {0}")]
    SeveralHarnesses(String),

    #[error("the project does not build: `{command}` ended with {end}\n{log}")]
    Command { command: String, end: String, log: String },

    #[error("the set-up failed: `{command}` ended with {end}\n{log}")]
    Setup { command: String, end: String, log: String },

    #[error(
        "services need trials with a network of their own, or they would share a database with each other and this machine"
    )]
    SharedNetwork,

    #[error("the fixed release cannot be used")]
    OtherRelease(#[source] Box<Error>),

    #[error("the project has no package name, so its release {version} cannot be looked up")]
    Unnamed { version: String },

    #[error("cannot get the source of {name} {version}:\n{log}")]
    Release { name: String, version: String, log: String },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Sandbox(error) => return error.hint(),
            Self::Io { .. } | Self::NotPatchable(_) | Self::Walk(_) | Self::UnsafePath(_) | Self::Runner { .. } => {
                return None;
            }
            Self::UnknownLanguage => {
                "run provefix in the project's folder or name it with -C; for another language, give `tests` under `[gates]` in target.toml"
            }
            Self::NoToolchain(_) => "install it outside the project, and put its programs on PATH",
            Self::OnlyForC(_) => "give a Python project a test with --test, and set up its suite under `[python]`",
            Self::OtherRelease(_) => "it has to build with the base's settings and harness",
            Self::NoBuildSystem => "give the commands that build it as `build` under `[gates]` in target.toml",
            Self::SeveralHarnesses(_) => "name the one that takes the reproducer as `c.fuzz_target` in target.toml",
            Self::Command { .. } => {
                "install what the build needs (a detected one needs clang and its sanitizer runtimes), or set `[gates]` in target.toml"
            }
            Self::Setup { .. } => {
                "install the servers on this machine, and check `[[services]]` and `[setup]` in target.toml; they have no network"
            }
            Self::SharedNetwork => "run in the sandbox, and without `executor.network`",
            Self::Config { .. } => "correct or remove that line: every key is optional (see docs/configuration.md)",
            Self::Agent { .. } => "see docs/agents.md for the keys of each mode",
            Self::NotSupported { .. } => "remove the setting, or name another file with --config",
            Self::RootOutside(_) => "give `project.root` as a folder below the one that -C names",
            Self::Git { .. } => "check that git is installed and that `git status` works in the project",
            Self::UnknownReference(_) => "fetch it first; a shallow clone needs `git fetch --unshallow`",
            Self::NoMergeBase { .. } => {
                "name a branch, tag or commit of this repository; a shallow clone needs `git fetch --unshallow`"
            }
            Self::Manifest { .. } => "correct the file, or the `[python]` setting in target.toml that names it",
            Self::NoInterpreter { .. } => {
                "install Python 3.8 or later (as with `uv python install`), or set `python.version` in target.toml"
            }
            Self::NoVirtualEnvironment { .. } => "install uv, or Python's venv module (python3-venv on Debian)",
            Self::Dependencies { .. } => {
                "check your package index settings, or choose `python.version` and `python.requirements` in target.toml"
            }
            Self::NoNode => "install Node 20 or later with npm, and put its own folder on the PATH, not a shim's",
            Self::PackageManifest { .. } => "correct the file: it has to be a JSON object",
            Self::NodeDependencies { .. } => {
                "check the registry settings in your own .npmrc; the project's is not read"
            }
            Self::Index { .. } => "check your package index settings",
            Self::Build { .. } => {
                "if the tests need only the source on the path, set `install = false` under `[python]` in target.toml"
            }
            Self::Unnamed { .. } | Self::Release { .. } => {
                "check the version, or unpack that source yourself and give its folder to --oracle or -C"
            }
        };
        Some(hint.to_owned())
    }
}
