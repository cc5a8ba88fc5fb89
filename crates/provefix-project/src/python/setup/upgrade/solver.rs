//! Finds the smallest step out of an advisory's ranges. Versions only go up, and only those that have to.

use std::collections::BTreeMap;

use pep440_rs::Version;

use super::Stop;
use crate::python::setup::declared::admits;
use crate::python::setup::graph::{Edge, Graph, Need, Package};
use crate::python::setup::installation::Advised;
use crate::python::setup::registry::{Details, Registry, Release};

const MOST_RELEASES_TRIED: usize = 8;
const MOST_MOVES: usize = 40;

#[derive(Clone, Debug)]
pub struct Move {
    /// `None` for a package that was not installed.
    pub from: Option<Version>,
    pub to: Version,
    pub details: Details,
    /// Why it has to move. `None` for a package of the advisory.
    pub because: Option<String>,
}

pub type Moves = BTreeMap<String, Move>;

#[derive(Clone)]
pub struct Solver<'a> {
    registry: &'a dyn Registry,
    base: &'a Graph,
    python: &'a Version,
    pub graph: Graph,
    pub moves: Moves,
}

impl<'a> Solver<'a> {
    pub fn new(registry: &'a dyn Registry, base: &'a Graph, python: &'a Version) -> Self {
        Self { registry, base, python, graph: base.clone(), moves: Moves::new() }
    }

    /// Moves the package to the first release that the advisory leaves out and that all the others can live with.
    pub fn leave(&mut self, advised: &Advised<'_>) -> Result<(), Stop> {
        let name = advised.name.as_str();
        let mut releases = self.later_releases(name)?;
        releases.retain(|release| advised.affects(&release.version) == Some(false));
        releases.sort_by_key(|release| release.version.any_prerelease());
        // The project's own range for it is what the patch rewrites, apart from the releases that it rules out.
        let roots = self.graph.roots.iter_mut().filter(|need| need.name == name);
        roots.for_each(|need| need.specifier = exclusions(&need.specifier));
        let mut first_obstacle = None;
        for release in releases.iter().take(MOST_RELEASES_TRIED) {
            let mut attempt = self.clone();
            match attempt.take(name, release, None).and_then(|()| attempt.settle(name)) {
                Ok(()) => {
                    *self = attempt;
                    return Ok(());
                }
                Err(Stop::Blocked(obstacle)) => _ = first_obstacle.get_or_insert(obstacle),
                Err(failure) => return Err(failure),
            }
        }
        Err(Stop::Blocked(first_obstacle.unwrap_or_else(|| {
            let cause = match advised.entries.iter().any(|entry| entry.names_a_fix()) {
                true => "your index has no later release outside the affected ranges",
                false => "the advisory names no fixed version",
            };
            let ranges = advised.entries.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            format!("{cause} (`{ranges}`), for {}", self.chain(name))
        })))
    }

    fn chain(&self, name: &str) -> String {
        self.base.describe(&self.graph.chain(name))
    }

    fn later_releases(&self, name: &str) -> Result<Vec<Release>, Stop> {
        let (mut releases, installed) = (self.registry.releases(name)?, self.graph.version(name));
        releases.retain(|release| installed.as_ref().is_none_or(|installed| release.version > *installed));
        Ok(releases)
    }

    /// Those that a package may be moved to for the sake of another.
    fn usable_releases(&self, name: &str) -> Result<Vec<Release>, Stop> {
        let mut releases = self.later_releases(name)?;
        let roots = || self.graph.roots.iter().filter(|need| need.name == name);
        releases.retain(|Release { version, python }| {
            !version.any_prerelease()
                && admits(python, self.python)
                && roots().all(|need| admits(&exclusions(&need.specifier), version))
        });
        Ok(releases)
    }

    fn take(&mut self, name: &str, release: &Release, because: Option<String>) -> Result<(), Stop> {
        let to = release.version.clone();
        let details = self.registry.details(name, &to)?.unwrap_or_default();
        if let Some(range) = [&release.python, &details.python].into_iter().find(|range| !admits(range, self.python)) {
            let (python, chain) = (self.python.release(), self.chain(name));
            let python = python.iter().take(2).map(u64::to_string).collect::<Vec<_>>().join(".");
            return Err(Stop::Blocked(format!(
                "{name} {to} needs Python `{range}` and the project runs on {python}, for {chain}"
            )));
        }
        let package = Package { version: to.to_string(), needs: details.needs.clone(), plugin: false };
        self.graph.packages.insert(name.to_owned(), package);
        self.moves.insert(name.to_owned(), Move { from: self.base.version(name), to, details, because });
        Ok(())
    }

    /// A need that a move has broken. What was amiss on the base is not this patch's affair.
    fn broken_need(&self) -> Option<(Option<String>, Need)> {
        let is_broken = |(from, need): &Edge<'_>| {
            let is_touched = from.iter().chain([&need.name.as_str()]).any(|name| self.moves.contains_key(*name));
            is_touched && !self.graph.version(&need.name).is_some_and(|version| admits(&need.specifier, &version))
        };
        self.graph.edges().into_iter().find(is_broken).map(|(from, need)| (from.map(str::to_owned), need.clone()))
    }

    fn settle(&mut self, advised: &str) -> Result<(), Stop> {
        for _ in 0..MOST_MOVES {
            let Some((from, need)) = self.broken_need() else { return Ok(()) };
            let version = |name: &str| self.graph.version(name).map_or(String::new(), |version| format!(" {version}"));
            let wanted = format!("{}{}", need.name, version(&need.name));
            let Some(parent) = from else {
                let because = self.moves.get(&need.name).and_then(|moved| moved.because.as_ref());
                let because = because.map_or(String::new(), |because| format!(", though {because}"));
                let chain = self.base.describe(&self.base.chain(advised));
                return Err(Stop::Blocked(format!(
                    "the project's own `{need}` rules out {wanted}{because}, for {chain}"
                )));
            };
            let demand = format!("{parent}{} needs `{need}`", version(&parent));
            let is_free = |name: &str| self.moves.get(name).is_none_or(|moved| moved.because.is_some());
            let mut fitting = if is_free(&need.name) { self.usable_releases(&need.name)? } else { Vec::new() };
            fitting.retain(|release| admits(&need.specifier, &release.version));
            let is_new = !self.graph.packages.contains_key(&need.name);
            if let Some(release) = if is_new { fitting.last() } else { fitting.first() } {
                self.take(&need.name, release, Some(demand))?;
            } else if is_free(&parent)
                && let Some(release) = self.first_to_allow(&parent, &need)?
            {
                self.take(&parent, &release, Some(format!("{demand}, which rules out {wanted}")))?;
            } else {
                let chain = format!("{} → {}", self.chain(&parent), need.name);
                let rest = match is_free(&parent) {
                    true => format!("which rules out {wanted}, and no later {parent} allows it"),
                    false => "which no usable release meets".to_owned(),
                };
                return Err(Stop::Blocked(format!("{demand}, {rest}, for {chain}")));
            }
        }
        Err(Stop::Blocked(format!("more than {MOST_MOVES} other packages would have to move")))
    }

    /// The first later release of `parent` without the cap. Caps are raised and hardly ever lowered, so this bisects.
    fn first_to_allow(&self, parent: &str, need: &Need) -> Result<Option<Release>, Stop> {
        let Some(wanted) = self.graph.version(&need.name) else { return Ok(None) };
        let is_cap = |clause: &str| {
            let bound = clause.trim_start_matches(['<', '>', '=', '~']).trim_end_matches(".*").parse::<Version>();
            !admits(clause, &wanted) && bound.ok().is_none_or(|bound| bound <= wanted)
        };
        let mut releases = self.usable_releases(parent)?;
        let (mut low, mut high) = (0, releases.len());
        while low < high {
            let middle = (low + high) / 2;
            let needs = self.registry.details(parent, &releases[middle].version)?.unwrap_or_default().needs;
            let same = needs.iter().filter(|later| later.name == need.name && later.only_for == need.only_for);
            let is_capped = same.flat_map(|later| later.specifier.split(',')).any(is_cap);
            (low, high) = if is_capped { (middle + 1, high) } else { (low, middle) };
        }
        Ok((low < releases.len()).then(|| releases.swap_remove(low)))
    }
}

fn exclusions(specifier: &str) -> String {
    specifier.split(',').filter(|clause| clause.starts_with("!=")).collect::<Vec<_>>().join(",")
}
