//! Gathers requirements from lines in pip's syntax, following files, groups and the project's own extras.

use std::collections::BTreeSet;

use super::manifest::{Lists, Manifest, read_text};
use super::requirement::{Requirement, normalise, split_extras};
use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct RequirementSet {
    pub requirements: BTreeSet<Requirement>,
    pub constraints: BTreeSet<Requirement>,
    /// Of the project itself.
    pub extras: BTreeSet<String>,
    /// Folders of the tree that are named as requirements.
    pub local_packages: BTreeSet<String>,
    pub index_options: Vec<String>,
    pub left_out: Vec<String>,
    /// The requirement files that were read.
    pub files: BTreeSet<String>,
}

pub struct Collector<'a> {
    manifest: &'a Manifest<'a>,
    own_name: Option<String>,
    pub extras: Lists,
    pub groups: Lists,
    seen: BTreeSet<String>,
    pub set: RequirementSet,
}

/// Where a line stands.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    folder: &'a str,
    constraining: bool,
}

impl<'a> Collector<'a> {
    pub fn new(manifest: &'a Manifest<'a>) -> Result<Self> {
        Ok(Self {
            manifest,
            own_name: manifest.name(),
            extras: manifest.extras(),
            groups: manifest.groups()?,
            seen: BTreeSet::new(),
            set: RequirementSet::default(),
        })
    }

    pub fn add_lines(&mut self, lines: &[String]) -> Result<()> {
        lines.iter().try_for_each(|line| self.add_line(line, Context::default()))
    }

    pub fn add_file(&mut self, path: &str) -> Result<()> {
        if self.include(path, Context::default())? {
            return Ok(());
        }
        Err(Error::Manifest { file: path.to_owned(), message: "the project has no such file".to_owned() })
    }

    pub fn add_extra(&mut self, name: &str) -> Result<()> {
        match (self.set.extras.insert(normalise(name)), self.extras.get(&normalise(name))) {
            (true, Some(lines)) => self.add_lines(&lines.clone()),
            _ => Ok(()),
        }
    }

    pub fn add_group(&mut self, name: &str) -> Result<()> {
        let lines = self.groups.get(&normalise(name)).cloned().ok_or_else(|| Error::Manifest {
            file: "pyproject.toml".to_owned(),
            message: format!("it has no dependency group `{name}`"),
        })?;
        if self.seen.insert(format!("--group {}", normalise(name))) { self.add_lines(&lines) } else { Ok(()) }
    }

    /// Returns whether the tree has the file.
    fn include(&mut self, path: &str, context: Context<'_>) -> Result<bool> {
        let Some(path) = resolve(context.folder, path).filter(|path| self.manifest.tree.contains(path)) else {
            return Ok(false);
        };
        if self.seen.insert(format!("{} {path}", context.constraining)) {
            self.set.files.insert(path.clone());
            let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
            let text = read_text(self.manifest.tree, &path)?;
            let text = text.lines().map(without_comment).collect::<Vec<_>>().join("\n").replace("\\\n", " ");
            text.lines().try_for_each(|line| self.add_line(line, Context { folder, ..context }))?;
        }
        Ok(true)
    }

    fn add_line(&mut self, line: &str, context: Context<'_>) -> Result<()> {
        let line = without_comment(line);
        let understood = match split_option(line) {
            None => line.is_empty() || self.add_target(line, context)?,
            Some(("-e" | "--editable", target)) => self.add_target(target, context)?,
            Some(("-r" | "--requirement", path)) => self.include(path, context)?,
            Some(("-c" | "--constraint", path)) => self.include(path, Context { constraining: true, ..context })?,
            Some(("--group", name)) => {
                self.groups.contains_key(&normalise(name)) && self.add_group(name).map(|()| true)?
            }
            Some((option @ ("-i" | "--index-url" | "--extra-index-url" | "-f" | "--find-links"), url))
                if url.starts_with("http") =>
            {
                let option = if ["-f", "--find-links"].contains(&option) { "find-links" } else { "extra-index-url" };
                self.set.index_options.push(format!("--{option}={url}"));
                true
            }
            Some(_) => false,
        };
        if !understood {
            self.set.left_out.push(line.to_owned());
        }
        Ok(())
    }

    fn add_target(&mut self, target: &str, context: Context<'_>) -> Result<bool> {
        let named = target.split_once("#egg=").filter(|(url, _)| url.contains("://") && !url.contains(' '));
        let named = named.map(|(url, name)| match name.split_once('&') {
            Some((name, options)) => format!("{name} @ {url}#{options}"),
            None => format!("{name} @ {url}"),
        });
        let Some(requirement) = Requirement::parse(named.as_deref().unwrap_or(target)) else {
            return self.add_folder(target);
        };
        if Some(&requirement.name) == self.own_name.as_ref() {
            requirement.extras.iter().try_for_each(|extra| self.add_extra(extra))?;
        } else if requirement.url().is_some_and(|url| !url.contains("://") || url.contains("file:")) {
            return Ok(false);
        } else if context.constraining {
            self.set.constraints.insert(Requirement { extras: Vec::new(), ..requirement });
        } else {
            self.set.requirements.insert(requirement);
        }
        Ok(true)
    }

    /// As in pip, a folder is relative to where the installer runs and not to the file.
    fn add_folder(&mut self, target: &str) -> Result<bool> {
        let (path, extras) = target.split_at(target.find('[').unwrap_or(target.len()));
        let Some(folder) = resolve("", path.trim().trim_start_matches("file:")) else { return Ok(false) };
        if folder.is_empty() {
            split_extras(extras).0.iter().try_for_each(|extra| self.add_extra(extra))?;
            return Ok(true);
        }
        let holds = |name| self.manifest.tree.contains(&format!("{folder}/{name}"));
        let is_package = holds("pyproject.toml") || holds("setup.py");
        self.set.local_packages.extend(is_package.then_some(folder));
        Ok(is_package)
    }
}

pub fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices('#').map(|(index, _)| index);
    line[..marks.find(|index| *index == 0 || line[..*index].ends_with([' ', '\t'])).unwrap_or(line.len())].trim()
}

pub fn split_option(line: &str) -> Option<(&str, &str)> {
    let (option, value) = match line.strip_prefix('-')? {
        long if long.starts_with('-') => line.split_once([' ', '=']).unwrap_or((line, "")),
        _ => line.split_at_checked(2)?,
    };
    Some((option, value.trim()))
}

/// `None` when the path leaves the tree.
pub fn resolve(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
}
