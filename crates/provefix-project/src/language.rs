//! Tells which ecosystem a tree belongs to.

use provefix_evidence::Edits;
use provefix_sandbox::{Executor, Store, Tree};
use serde::{Deserialize, Serialize};

use crate::command::{CommandProject, Ecosystem};
use crate::compiled::{self, CompiledProject};
use crate::go::Go;
use crate::node::{NodeLayout, NodeProject};
use crate::other::Other;
use crate::python::layout::PythonLayout;
use crate::python::pytest::PythonProject;
use crate::rust::Rust;
use crate::{Config, Error, Layout, Project, c};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    /// C++ too.
    C,
    /// TypeScript too.
    JavaScript,
    Rust,
    Go,
    /// Known only by the commands under `[gates]`.
    Other,
}

/// A manifest at the root claims a tree for its language. Of several, the one with the most code has it.
const MANIFESTS: &[(Language, &[&str], &[&str])] = &[
    (Language::Python, &["setup.py", "setup.cfg", "pyproject.toml"], &[".py"]),
    (Language::JavaScript, &["package.json"], &[".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"]),
    (Language::Rust, &["Cargo.toml"], &[".rs"]),
    (Language::Go, &["go.mod"], &[".go"]),
];

impl Language {
    fn by_manifest(tree: &Tree) -> Option<(Self, usize)> {
        let claims = MANIFESTS.iter().filter(|(_, manifests, _)| manifests.iter().any(|path| tree.contains(path)));
        let code = |endings: &[&str]| tree.paths().filter(|path| endings.iter().any(|own| path.ends_with(own))).count();
        let claims = claims.map(|(language, _, endings)| (*language, code(endings)));
        claims.filter(|(_, files)| *files > 0).rev().max_by_key(|(_, files)| *files)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        match &*name.to_lowercase() {
            "javascript" | "typescript" | "node" => Some(Self::JavaScript),
            "python" => Some(Self::Python),
            "c" | "c++" | "cpp" | "cxx" | "c/c++" => Some(Self::C),
            "rust" => Some(Self::Rust),
            "go" | "golang" => Some(Self::Go),
            "other" => Some(Self::Other),
            _ => None,
        }
    }

    pub fn of(tree: &Tree, config: &Config) -> Result<Self, Error> {
        let python = tree.paths().filter(|path| path.ends_with(".py")).count();
        let native = tree.paths().filter(|path| c::is_code(path)).count();
        let claimed = Self::by_manifest(tree);
        // A manifest of another language may be there for tools or bindings alone.
        let is_package =
            claimed.is_some_and(|(language, files)| language == Self::Python || files >= native.max(python));
        match config.language {
            None if config.gates.replace_runner() && native + python == 0 => Ok(Self::Other),
            Some(Self::Rust | Self::Go | Self::JavaScript) if config.gates.replace_runner() => Ok(Self::Other),
            Some(Self::Python) | None
                if config.gates.replace_runner() && (native == 0 || config.language.is_some()) =>
            {
                Err(Error::OnlyForC("`build`, `reproducer` and `tests` under `[gates]` work"))
            }
            Some(language) => Ok(language),
            None if config.gates.replace_runner() || (native > python && !is_package) => Ok(Self::C),
            None => {
                let claimed = claimed.filter(|_| is_package).map(|(language, _)| language);
                claimed.or((python > 0).then_some(Self::Python)).ok_or(Error::UnknownLanguage)
            }
        }
    }

    /// A crashing input is for the C code of a tree, even if that is a Python package.
    pub fn for_bare_input(tree: &Tree, config: &Config) -> Result<Self, Error> {
        if Self::of(tree, config).is_ok_and(|own| own == Self::Other) && !config.gates.reproducer.is_empty() {
            return Ok(Self::Other);
        }
        let fits = config.language.map_or_else(|| tree.paths().any(c::is_code), |language| language == Self::C);
        if fits { Ok(Self::C) } else { Err(Error::OnlyForC("a reproducer works")) }
    }
}

pub fn detect_layout(tree: &Tree, config: &Config) -> Result<Box<dyn Layout>, Error> {
    Ok(match Language::of(tree, config)? {
        Language::JavaScript => Box::new(NodeLayout),
        Language::Python => Box::new(PythonLayout::new(tree).with_home(&config.python)),
        Language::C => c::C.layout(tree, config),
        Language::Rust => Box::new(Rust),
        Language::Go => Box::new(Go),
        Language::Other => Other.layout(tree, config),
    })
}

/// Installs or builds the project, or finds its checkpoint in the cache.
pub fn prepare(
    executor: &dyn Executor,
    tree: &Tree,
    config: &Config,
    progress: &dyn Fn(&str),
) -> Result<Box<dyn Project>, Error> {
    let by_commands = |ecosystem: &'static dyn Ecosystem| {
        progress("Building the project");
        let recipe = ecosystem.recipe(tree, config, executor.root())?;
        CommandProject::prepare(ecosystem, executor, (tree, Edits::new()), config, recipe).map(Box::new)
    };
    Ok(match Language::of(tree, config)? {
        Language::JavaScript => Box::new(NodeProject::prepare(executor, tree, config, progress)?),
        Language::Python => Box::new(PythonProject::prepare(executor, tree, config, progress)?),
        Language::C => by_commands(&c::C)?,
        Language::Other => by_commands(&Other)?,
        Language::Rust => Box::new(CompiledProject::prepare(&Rust, executor, tree, config, progress)?),
        Language::Go => Box::new(CompiledProject::prepare(&Go, executor, tree, config, progress)?),
    })
}

/// The source of the project in `tree` at `version`, from its ecosystem's registry. Nothing in it is run.
pub fn download_release(
    executor: &dyn Executor,
    store: &Store,
    tree: &Tree,
    version: &str,
    config: &Config,
) -> Result<Tree, Error> {
    match Language::of(tree, config)? {
        Language::JavaScript => crate::node::download_release(executor, store, tree, version, config),
        Language::Rust => compiled::download_release(&Rust, (executor, store), tree, version, config),
        Language::Go => compiled::download_release(&Go, (executor, store), tree, version, config),
        Language::Other => Err(Error::Unnamed { version: version.to_owned() }),
        // C code may come as a Python package.
        Language::Python | Language::C => {
            crate::python::setup::download_release(executor, store, tree, version, config)
        }
    }
}
