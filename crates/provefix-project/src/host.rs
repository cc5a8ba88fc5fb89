//! The user's side of set-up: their variables, and the folders in which their programs are found.
//! No program is started here, so a shim never gets the chance to run anything.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use provefix_sandbox::Tree;

/// Folders below the home folder that hold one installation in each sub-folder.
const COLLECTIONS: [&str; 4] =
    [".local/share/uv/python", ".local/share/mise/installs/python", ".asdf/installs/python", ".conda/envs"];
const CONDA_HOMES: [&str; 5] = ["miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba"];
const CONNECTION: [&str; 6] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"];

#[derive(Clone)]
pub struct Host {
    pub variables: BTreeMap<String, String>,
    /// Where system-wide configuration is.
    pub etc: PathBuf,
}

impl Host {
    pub fn current() -> Self {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self { variables: variables.collect(), etc: PathBuf::from("/etc") }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The user's proxy and certificate variables, for the one trial that downloads. They may hold credentials.
    pub fn connection(&self) -> BTreeMap<String, String> {
        let named = |name: &String| CONNECTION.contains(&name.to_uppercase().as_str());
        self.variables.clone().into_iter().filter(|(name, _)| named(name)).collect()
    }

    pub fn home(&self) -> PathBuf {
        self.variable("HOME").unwrap_or("/nonexistent").into()
    }

    /// The folder in `variable`, or else `default` below the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.home().join(default), PathBuf::from)
    }

    /// `PATH`, with pyenv's shims replaced by the versions that the user chose outside any project.
    pub fn path(&self) -> Vec<PathBuf> {
        let folders = std::env::split_paths(self.variable("PATH").unwrap_or_default());
        let see_through = |folder: PathBuf| match folder.parent() {
            Some(pyenv) if folder.ends_with("shims") => {
                let chosen = self.variable("PYENV_VERSION").map(|versions| versions.replace(':', " "));
                let chosen = chosen.or_else(|| std::fs::read_to_string(pyenv.join("version")).ok()).unwrap_or_default();
                let installed = children(&pyenv.join("versions"));
                let named = |name: &str| {
                    let is_meant = |path: &&PathBuf| {
                        let found = path.file_name().unwrap_or_default().to_string_lossy();
                        found == name || found.starts_with(&format!("{name}."))
                    };
                    installed.iter().rfind(is_meant).map(|version| version.join("bin"))
                };
                chosen.split_whitespace().filter_map(named).collect()
            }
            _ => vec![folder],
        };
        folders.filter(|folder| folder.is_absolute()).flat_map(see_through).collect()
    }

    /// The program folders of pyenv, uv, conda and their like, on `PATH` or not.
    pub fn other_program_folders(&self) -> Vec<PathBuf> {
        let home = self.home();
        let mut condas: Vec<_> = CONDA_HOMES.iter().map(|name| home.join(name)).collect();
        condas.extend(
            ["CONDA_PREFIX", "MAMBA_ROOT_PREFIX"].iter().filter_map(|name| self.variable(name)).map(Into::into),
        );
        let mut collections = vec![self.folder("PYENV_ROOT", ".pyenv").join("versions")];
        collections.extend(self.variable("UV_PYTHON_INSTALL_DIR").map(PathBuf::from));
        collections.extend(self.variable("XDG_DATA_HOME").map(|data| Path::new(data).join("uv/python")));
        collections.extend(COLLECTIONS.iter().map(|folder| home.join(folder)));
        collections.extend(condas.iter().map(|conda| conda.join("envs")));
        let prefixes = collections.iter().flat_map(|collection| children(collection)).chain(condas);
        prefixes.chain([home.join(".local"), home.join(".cargo")]).map(|prefix| prefix.join("bin")).collect()
    }
}

/// The real file behind `path`, if it is a compiled program that the project did not bring along.
pub fn trusted_program(path: &Path, tree: &Tree) -> Option<PathBuf> {
    let program = path.canonicalize().ok().filter(|program| program.is_file())?;
    let mut magic = [0; 4];
    std::fs::File::open(&program).ok()?.read_exact(&mut magic).ok()?;
    (magic == *b"\x7fELF" && !program.ancestors().skip(1).any(|folder| holds_tree(folder, tree))).then_some(program)
}

/// A tree does not know where it came from, so its folder is recognised by a sample of its files.
fn holds_tree(folder: &Path, tree: &Tree) -> bool {
    let sample: Vec<_> = tree.paths().step_by(1 + tree.paths().count() / 8).collect();
    2 * sample.iter().filter(|path| folder.join(path).symlink_metadata().is_ok()).count() > sample.len()
}

pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    children.sort();
    children
}
