//! The installed packages, and what each needs of the others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use pep440_rs::Version;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Need {
    pub name: String,
    pub specifier: String,
    pub extras: Vec<String>,
    /// The extras of its package that bring it. With none, it always holds.
    pub only_for: Vec<String>,
}

impl fmt::Display for Need {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.name, self.specifier)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Package {
    pub version: String,
    pub needs: Vec<Need>,
    /// pytest loads it unasked.
    pub plugin: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// By normalised name, without the project.
    pub packages: BTreeMap<String, Package>,
    /// What the project and its tests ask for.
    pub roots: Vec<Need>,
}

/// A need, with the package that has it. `None` is the project.
pub type Edge<'a> = (Option<&'a str>, &'a Need);

impl Graph {
    pub fn version(&self, name: &str) -> Option<Version> {
        self.packages.get(name)?.version.parse().ok()
    }

    /// The needs that hold, those nearest to the project first.
    pub fn edges(&self) -> Vec<Edge<'_>> {
        let mut waiting: VecDeque<Edge<'_>> = self.roots.iter().map(|need| (None, need)).collect();
        let (mut edges, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some((from, need)) = waiting.pop_front() {
            edges.push((from, need));
            let Some((name, package)) = self.packages.get_key_value(&need.name) else { continue };
            for (number, further) in package.needs.iter().enumerate() {
                let holds =
                    further.only_for.is_empty() || further.only_for.iter().any(|extra| need.extras.contains(extra));
                if holds && seen.insert((name, number)) {
                    waiting.push_back((Some(name), further));
                }
            }
        }
        edges
    }

    /// A shortest way from the project to a package, which is the last of it.
    pub fn chain<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let (edges, mut chain) = (self.edges(), vec![name]);
        while let Some((Some(parent), _)) = edges.iter().find(|(_, need)| need.name == chain[0]) {
            chain.insert(0, parent);
        }
        chain
    }

    pub fn describe(&self, chain: &[&str]) -> String {
        let link = |name: &&str| match self.packages.get(*name) {
            Some(package) => format!(" → {name} {}", package.version),
            None => format!(" → {name}"),
        };
        format!("the project{}", chain.iter().map(link).collect::<String>())
    }
}
