//! Proposes the smallest upgrade out of an advisory's ranges, in manifests and lock files.

mod relock;
mod rewrite;
mod solver;
mod specifier;
#[cfg(test)]
mod tests;

use provefix_evidence::{Affected, Edits, FileChange};
use provefix_sandbox::Executor;

use self::rewrite::{Addition, rewritten};
use self::solver::{Moves, Solver};
use super::Environment;
use super::declared::{Declared, Form, Mention, admits};
use super::graph::Graph;
use super::installation::Advised;
use super::manifest::Manifest;
use super::registry::UserIndex;
use crate::{Error, Upgraded};

#[derive(Debug)]
pub enum Stop {
    /// What stands in the way of any upgrade.
    Blocked(String),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub fn propose(base: &Environment, executor: &dyn Executor, advised: &[Advised<'_>]) -> Result<Upgraded, Stop> {
    let (index, python) = (UserIndex::new(executor, &base.packages), base.packages.layers.interpreter.comparable());
    // A pin records what was installed, and moves along. A range is a decision, and holds.
    let mut graph = base.graph.clone();
    let pins = graph.roots.iter_mut().filter(|need| need.specifier.starts_with("==") && !need.specifier.contains('*'));
    pins.for_each(|need| need.specifier.clear());
    let mut solver = Solver::new(&index, &graph, &python);
    for advised in advised {
        if solver.graph.version(&advised.name).is_some_and(|version| advised.affects(&version) == Some(true)) {
            solver.leave(advised)?;
        }
    }
    let Solver { graph, moves, .. } = solver;

    let (declared, additions) = (base.declarations(), additions(base, &graph, &moves));
    let is_lock = |file: &&Declared| file.content.mentions.iter().any(|mention| mention.form == Form::Lock);
    let (locks, others): (Vec<_>, Vec<_>) = declared.own_files().partition(is_lock);
    let write = |file: &Declared| (file.path.clone(), Some(file.text.encode(&rewritten(file, &moves, &additions))));
    let mut edits: Edits = others.into_iter().map(write).collect();
    let mut notes = notes(base, &moves)?;
    for lock in locks {
        if lock.content.mentions.iter().any(|mention| moves.contains_key(mention.name())) {
            let file = relock::relocked(base, executor, lock, &moves, &edits)?;
            notes.extend(unasked_moves(lock, &Declared::read(&lock.path, Some(&file)), &moves));
            edits.insert(lock.path.clone(), Some(file));
        }
    }
    let change = |(path, after): (String, _)| {
        let text = &declared.files[&path].text;
        FileChange { before: Some(text.encode(&text.text)), path, after }
    };
    let releases = moves.iter().filter(|(_, moved)| moved.because.is_none()).map(|(name, moved)| Affected {
        package: name.clone(),
        versions: vec![moved.to.to_string()],
        ..Affected::default()
    });
    let upgraded = Upgraded { fix: edits.into_iter().map(change).collect(), notes, releases: releases.collect() };
    if upgraded.fix.is_empty() {
        let reason = format!("no file states the requirement plainly enough to edit. {}", upgraded.notes.join(" "));
        return Err(Stop::Blocked(reason.trim_end_matches('.').to_owned()));
    }
    Ok(upgraded)
}

/// The moved packages that no file names.
fn additions<'a>(base: &Environment, graph: &'a Graph, moves: &'a Moves) -> Vec<Addition<'a>> {
    let is_named = |name: &str| base.declarations().own_mentions().any(|(_, mention)| mention.name() == name);
    let addition = |name: &'a String| {
        let beside = graph.chain(name).into_iter().rev().find(|other| is_named(other))?;
        (beside != name).then_some(Addition { name, beside })
    };
    moves.keys().filter_map(addition).collect()
}

/// A lock's tool may move more than it was asked to.
fn unasked_moves(old: &Declared, new: &Declared, moves: &Moves) -> Vec<String> {
    let (old, path) = (&old.content.mentions, &new.path);
    let note = |mention: &Mention| {
        let (name, to) = (mention.name(), mention.pin()?);
        let before: Vec<_> = old.iter().filter(|old| old.name() == name).filter_map(Mention::pin).collect();
        let from = before.last().filter(|_| !before.contains(&to) && !moves.contains_key(name))?;
        Some(format!("The tool that writes `{path}` also moved {name} from {from} to {to}."))
    };
    new.content.mentions.iter().filter_map(note).collect()
}

fn notes(base: &Environment, moves: &Moves) -> Result<Vec<String>, Error> {
    let supported = Manifest::read(&base.tree)?.requires_python();
    let mut notes = Vec::new();
    for (name, moved) in moves {
        let to = &moved.to;
        notes.push(match (&moved.because, &moved.from) {
            (None, _) => format!("Upgrades {name} to {to}, for {}.", base.graph.describe(&base.graph.chain(name))),
            (Some(because), Some(from)) => format!("{name} goes from {from} to {to}, since {because}."),
            (Some(because), None) => format!("{name} is new, since {because}."),
        });
        let mut pythons = (0..20).map(|minor| pep440_rs::Version::new([3, minor, 99]));
        let is_lost = |python: &_| {
            supported.as_ref().is_some_and(|range| admits(range, python)) && !admits(&moved.details.python, python)
        };
        if pythons.any(|python| is_lost(&python)) {
            notes.push(format!("{name} {to} needs Python `{}`, and the project allows others.", moved.details.python));
        }
    }
    Ok(notes)
}
