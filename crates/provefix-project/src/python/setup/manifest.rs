//! What a project says about itself without being run.

use std::collections::BTreeMap;

use configparser::ini::Ini;
use provefix_sandbox::Tree;
use regex::Regex;
use toml::Value;

use super::poetry;
use super::requirement::normalise;
use crate::{Error, Result};

/// Lines in the syntax of a requirement file, by normalised name.
pub type Lists = BTreeMap<String, Vec<String>>;

pub struct Manifest<'a> {
    pub tree: &'a Tree,
    pyproject: Value,
    setup_cfg: Ini,
    setup_py: String,
    package_info: String,
}

impl<'a> Manifest<'a> {
    pub fn read(tree: &'a Tree) -> Result<Self> {
        Self::read_in(tree, "")
    }

    /// `folder` is empty, or ends in a slash.
    pub fn read_in(tree: &'a Tree, folder: &str) -> Result<Self> {
        Ok(Self {
            tree,
            pyproject: read_toml(tree, &format!("{folder}pyproject.toml"))?,
            setup_cfg: parse_ini(read_text(tree, &format!("{folder}setup.cfg"))?),
            setup_py: read_text(tree, &format!("{folder}setup.py"))?,
            package_info: read_text(tree, &format!("{folder}PKG-INFO"))?,
        })
    }

    /// A value of `pyproject.toml` by its dotted path.
    pub fn get(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(&self.pyproject, |value, key| value.get(key))
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.get(path)?.as_str().map(str::to_owned)
    }

    pub fn list(&self, path: &str) -> Vec<String> {
        self.get(path).map(string_list).unwrap_or_default()
    }

    /// A header of the metadata that a source release carries.
    pub fn released(&self, header: &str) -> Option<String> {
        let mut headers = self.package_info.lines().take_while(|line| !line.is_empty());
        headers.find_map(|line| line.strip_prefix(header)?.strip_prefix(':')).map(|value| value.trim().to_owned())
    }

    pub fn name(&self) -> Option<String> {
        let declared = self.text("project.name").or_else(|| self.text("tool.poetry.name"));
        let name = declared.or_else(|| self.released("Name")).or_else(|| self.setup_cfg.get("metadata", "name"));
        name.map(|name| normalise(&name))
    }

    pub fn has_setup_script(&self) -> bool {
        self.tree.contains("setup.py") || self.setup_cfg.get("metadata", "name").is_some()
    }

    pub fn requires_python(&self) -> Option<String> {
        self.text("project.requires-python")
            .or_else(|| self.text("tool.poetry.dependencies.python").map(|range| poetry::specifier(&range)))
            .or_else(|| self.setup_cfg.get("options", "python_requires"))
            .or_else(|| self.released("Requires-Python"))
            .or_else(|| self.in_setup_py(r#"python_requires\s*=\s*["']([^"']+)"#).map(str::to_owned))
    }

    pub fn dependencies(&self) -> Vec<String> {
        let mut lines = self.list("project.dependencies");
        if lines.is_empty() {
            lines = poetry::requirements(self.get("tool.poetry.dependencies"));
        }
        lines.extend(self.setup_cfg.get("options", "install_requires").iter().flat_map(|value| ini_list(value)));
        lines
    }

    /// Whether the package's metadata names its dependencies, so that a `requirements.txt` is only for developers.
    pub fn declares_dependencies(&self) -> bool {
        !self.dependencies().is_empty() || self.setup_py.contains("install_requires") || !self.package_info.is_empty()
    }

    pub fn extras(&self) -> Lists {
        let declared = self.entries("project.optional-dependencies").map(|(name, list)| (name, string_list(list)));
        let section = self.setup_cfg.get_map_ref().get("options.extras_require").into_iter().flatten();
        declared.chain(section.filter_map(|(name, value)| Some((normalise(name), ini_list(value.as_ref()?))))).collect()
    }

    /// An included group is the line `--group NAME`.
    pub fn groups(&self) -> Result<Lists> {
        let line = |item: &Value| match item.get("include-group") {
            Some(group) => Some(format!("--group {}", group.as_str()?)),
            None => item.as_str().map(str::to_owned),
        };
        let mut groups = Lists::new();
        let mut add = |name: String, lines: Vec<String>| groups.entry(name).or_default().extend(lines);
        for (name, items) in self.entries("dependency-groups").chain(self.entries("tool.pdm.dev-dependencies")) {
            add(name, items.as_array().into_iter().flatten().filter_map(line).collect());
        }
        for (name, group) in self.entries("tool.poetry.group") {
            add(name, poetry::requirements(group.get("dependencies")));
        }
        for (name, environment) in self.entries("tool.hatch.envs") {
            add(name, environment.get("dependencies").map(string_list).unwrap_or_default());
        }
        add("dev".to_owned(), self.list("tool.uv.dev-dependencies"));
        add("dev".to_owned(), poetry::requirements(self.get("tool.poetry.dev-dependencies")));
        add("dev".to_owned(), poetry::requirements(read_toml(self.tree, "Pipfile")?.get("dev-packages")));
        groups.retain(|_, lines| !lines.is_empty());
        Ok(groups)
    }

    /// What tox installs in every environment, and the `tests_require` of setuptools.
    pub fn test_runner_requirements(&self) -> Result<Vec<String>> {
        let tox = parse_ini(read_text(self.tree, "tox.ini")?);
        let setting = |key| tox.get("testenv", key).iter().flat_map(|value| ini_list(value)).collect::<Vec<_>>();
        let mut lines = [setting("deps"), self.list("tool.tox.env_run_base.deps")].concat();
        lines.extend(setting("extras").iter().map(|extras| format!(".[{extras}]")));
        lines.extend(setting("dependency_groups").iter().map(|group| format!("--group {group}")));
        lines = lines.iter().map(|line| line.replace("{toxinidir}", ".")).collect();
        // The others depend on the environment, as in `py27: mock`.
        lines.retain(|line| !line.contains(['{', ':']));
        lines.extend(self.setup_cfg.get("options", "tests_require").iter().flat_map(|value| ini_list(value)));
        let literal = self.in_setup_py(r#"(?i)tests_require\s*=\s*\[((?:\s*(?:"[^"]*"|'[^']*')\s*,?)*)\s*\]"#);
        let mut rest = literal.unwrap_or_default();
        while let Some(start) = rest.find(['"', '\''])
            && let Some((text, after)) = rest[start + 1..].split_once(&rest[start..=start])
        {
            lines.push(text.to_owned());
            rest = after;
        }
        Ok(lines)
    }

    fn entries(&self, path: &str) -> impl Iterator<Item = (String, &Value)> {
        self.get(path).and_then(Value::as_table).into_iter().flatten().map(|(name, value)| (normalise(name), value))
    }

    fn in_setup_py(&self, pattern: &str) -> Option<&str> {
        Some(Regex::new(pattern).ok()?.captures(&self.setup_py)?.get(1)?.as_str())
    }
}

/// Empty when the file is absent.
pub fn read_text(tree: &Tree, path: &str) -> Result<String> {
    let file =
        tree.read(path).map_err(|error| Error::Manifest { file: path.to_owned(), message: error.to_string() })?;
    let bytes = file.map(|file| file.bytes).unwrap_or_default();
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub fn read_toml(tree: &Tree, path: &str) -> Result<Value> {
    let table = read_text(tree, path)?.parse::<toml::Table>();
    table.map(Value::Table).map_err(|error| Error::Manifest { file: path.to_owned(), message: error.to_string() })
}

/// A file that does not parse counts as empty: the tool that owns it reports the fault, if it matters.
pub fn parse_ini(text: String) -> Ini {
    let mut ini = Ini::new();
    ini.set_multiline(true);
    ini.set_inline_comment_symbols(Some(&[]));
    ini.read(text).map_or_else(|_| Ini::new(), |_| ini)
}

pub fn string_list(value: &Value) -> Vec<String> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn ini_list(value: &str) -> Vec<String> {
    match value.trim().strip_prefix("file:") {
        Some(files) => files.split(',').map(|file| format!("-r {}", file.trim())).collect(),
        None => value.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect(),
    }
}
