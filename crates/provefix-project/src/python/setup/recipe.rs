//! How the project itself is built.

use std::collections::{BTreeMap, BTreeSet};

use provefix_sandbox::Tree;
use toml::Value;

use super::manifest::Manifest;
use super::requirement::Requirement;
use crate::PythonConfig;

/// The last releases that still take `use_2to3` and loose version strings, or else have `pkg_resources`.
pub const OLDER_SETUPTOOLS: [&str; 3] = [
    "setuptools<58 ; python_version < '3.12'",
    "wheel<0.38 ; python_version < '3.12'",
    "setuptools<70 ; python_version >= '3.12'",
];

/// Tools that take the version from git accept it from these instead.
const VERSION_VARIABLES: [&str; 5] = [
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "PBR_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
];

pub struct Recipe {
    pub name: Option<String>,
    pub backend: String,
    pub backend_path: Vec<String>,
    /// The build requirements of each attempt. With none, the source is only put on the path.
    pub tool_sets: Vec<BTreeSet<Requirement>>,
    /// False for what is often an application that was never meant to be built.
    pub must_build: bool,
    pub environment: BTreeMap<&'static str, String>,
}

impl Recipe {
    pub fn detect(manifest: &Manifest<'_>, config: &PythonConfig) -> Self {
        let backend = manifest.text("build-system.build-backend");
        let backend = backend.unwrap_or_else(|| "setuptools.build_meta:__legacy__".to_owned());
        let switched_off = |key| manifest.get(key).and_then(Value::as_bool) == Some(false);
        let wanted = config.install
            && config.project.is_none()
            && !switched_off("tool.uv.package")
            && !switched_off("tool.poetry.package-mode");
        let is_package = manifest.has_setup_script() || manifest.get("build-system").is_some();
        let builds = wanted && (is_package || manifest.get("project").is_some());
        // `poetry init` writes a build system for every project.
        let maybe_application = backend.starts_with("poetry") && manifest.get("tool.poetry.build").is_none();
        let version = manifest.released("Version").unwrap_or_else(|| "0.0.0".to_owned());
        Self {
            name: manifest.name(),
            backend_path: manifest.list("build-system.backend-path"),
            tool_sets: if builds { tool_sets(manifest, &backend) } else { Vec::new() },
            must_build: builds && is_package && !maybe_application,
            environment: VERSION_VARIABLES.into_iter().map(|name| (name, version.clone())).collect(),
            backend,
        }
    }
}

fn tool_sets(manifest: &Manifest<'_>, backend: &str) -> Vec<BTreeSet<Requirement>> {
    let is_setuptools = backend.starts_with("setuptools.") && manifest.get("build-system.backend-path").is_none();
    // What these backends would ask for in a second round.
    let implied: &[&str] = match backend {
        _ if is_setuptools => &["setuptools", "wheel"],
        "hatchling.build" => &["editables~=0.3"],
        _ => &[],
    };
    let declared = manifest.list("build-system.requires");
    let lines = declared.iter().map(String::as_str).chain(implied.iter().copied());
    let current: BTreeSet<_> = lines.filter_map(Requirement::parse).collect();
    if !is_setuptools || manifest.get("project").is_some() {
        return vec![current];
    }
    let others = current.iter().filter(|tool| tool.name != "setuptools").cloned();
    let older = others.chain(OLDER_SETUPTOOLS.into_iter().filter_map(Requirement::parse)).collect();
    vec![current, older]
}

/// The folders from which the modules of the package in `folder` are imported, when no build says so.
pub fn source_folders(tree: &Tree, folder: &str) -> Vec<String> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let holds_modules = |name: &String| {
        let start = format!("{name}/");
        !tree.contains(&format!("{start}__init__.py"))
            && tree.paths().any(|path| path.starts_with(&start) && path.ends_with(".py"))
    };
    let layouts = ["src", "lib"].into_iter().map(|name| format!("{prefix}{name}"));
    layouts.filter(holds_modules).chain([folder.to_owned()]).collect()
}
