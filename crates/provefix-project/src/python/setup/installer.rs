//! The command lines of uv and pip.

use std::path::{Path, PathBuf};

use provefix_sandbox::Tree;

use super::strings;
use crate::host::{Host, trusted_program};

#[derive(Clone, Debug)]
pub enum Installer {
    Uv(PathBuf),
    Pip,
}

impl Installer {
    pub fn find(host: &Host, tree: &Tree) -> Self {
        if host.variable("PROVEFIX_INSTALLER") == Some("pip") {
            return Self::Pip;
        }
        let search =
            |folders: Vec<PathBuf>| folders.iter().find_map(|folder| trusted_program(&folder.join("uv"), tree));
        search(host.path()).or_else(|| search(host.other_program_folders())).map_or(Self::Pip, Self::Uv)
    }

    pub fn program(&self) -> Option<&Path> {
        match self {
            Self::Uv(program) => Some(program),
            Self::Pip => None,
        }
    }

    pub fn create_environment(&self, interpreter: &Path, folder: &str) -> Vec<String> {
        let interpreter = interpreter.to_string_lossy();
        match self {
            Self::Uv(uv) => strings([&uv.to_string_lossy(), "venv", "--no-config", "--python", &interpreter, folder]),
            Self::Pip => strings([&interpreter, "-I", "-m", "venv", folder]),
        }
    }

    /// The start of a command that installs for `python`.
    pub fn install(&self, python: &str) -> Vec<String> {
        match self {
            Self::Uv(uv) => strings([
                &uv.to_string_lossy(),
                "pip",
                "install",
                "--no-config",
                "--link-mode=copy",
                "--python",
                python,
            ]),
            Self::Pip => {
                let quiet = ["--disable-pip-version-check", "--no-input", "--progress-bar=off"];
                [strings([python, "-I", "-m", "pip", "install", "--no-compile"]), strings(quiet)].concat()
            }
        }
    }

    /// The variables that limit the tools with which source distributions are built. Old pip has only the first.
    pub fn build_constraint_variables(&self) -> &'static [&'static str] {
        match self {
            Self::Uv(_) => &["UV_BUILD_CONSTRAINT"],
            Self::Pip => &["PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"],
        }
    }
}
