//! Cuts the difference between the base and the oracle down to the fix.

mod stack;

use std::collections::{BTreeMap, BTreeSet};

use provefix_evidence::{ChangeSet, Edits, File, FileChange, Location};
use provefix_project::{Plan, Role, Stop, TestResult};
use provefix_sandbox::Cancel;
use provefix_syntax::{DefinitionKind, Revision, TokenKind};

use crate::bench::Bench;
use crate::gates::reproducer::{hang_limit, red_plan, shows_flaw};
use crate::session::read;
use crate::subject::{Regression, revision, split_inline_tests};
use crate::{Error, Session, parallel};

/// A hunk, by the number of its file and its number in that file.
type Piece = (usize, usize);

pub struct Cut {
    pub fix: ChangeSet,
    /// The changes of the fixed release that the test does not need, and that were kept as the same repair.
    pub siblings: Vec<String>,
    /// For each changed source file with something left out, what that is.
    pub left_out: Vec<String>,
}

/// One cut has whole definitions, and another single hunks. `Err` says why there is none.
pub fn cut_fix(session: &Session<'_>, tests: &ChangeSet) -> Result<Result<Vec<Cut>, String>, Error> {
    let regression = Regression::new(session, tests);
    let (cancel, time) = (Cancel::default(), regression.time(session));
    let (Some(oracle), Some(bench)) = (session.oracle, session.on_oracle(regression.start(Edits::new()), &cancel))
    else {
        return Ok(Err("no fixed release was given".to_owned()));
    };
    let plan = Plan { profile: true, modules: true, reusable: true, stop: Stop::AtHang, ..regression.plan(session) };
    let fixed = bench.cold("the regression test", &plan, time)?.run;
    let bench = Bench::new(session, session.base, "base", regression.start(Edits::new()), &cancel);
    // A release may have renamed what the test imports. Then the base has to tell which tests and files matter.
    let loads = !fixed.results.is_empty();
    let plan = Plan { profile: !loads, modules: !loads, ..red_plan(session, &regression, &fixed) };
    let flawed = bench.cold("the regression test", &plan, time)?.run;
    let is_red = |test: &&TestResult| flawed.result(&test.id).and_then(TestResult::failure).is_some_and(shows_flaw);
    let fixed = if loads { &fixed } else { &flawed };
    let (reds, controls): (Vec<_>, Vec<_>) =
        fixed.results.iter().filter(|test| test.passed() || !loads).partition(is_red);
    if reds.is_empty() {
        return Ok(Err("no test shows the flaw on the base and passes on the fixed release".to_owned()));
    }
    let goals =
        || reds.iter().chain(controls.iter().filter(|test| flawed.result(&test.id).is_some_and(TestResult::passed)));
    let plan = Plan {
        select: Some(goals().map(|test| test.id.clone()).collect()),
        stop: Stop::AtFailure,
        reusable: true,
        cpu_seconds_by_test: goals()
            .map(|test| (test.id.clone(), if test.passed() { hang_limit(test.cpu_seconds) * 2.0 } else { 2.0 }))
            .collect(),
        ..Plan::default()
    };
    let (old, new) = (session.base.tree(), oracle.tree());
    let differing = old.paths().chain(new.paths()).filter(|path| old.file_hash(path) != new.file_hash(path));
    let is_source =
        |path: &&str| [session.base, oracle].iter().all(|project| project.layout().role(path) == Role::Source);
    let change = |path: &str| {
        Some(FileChange { path: path.to_owned(), before: read(old, path).ok()?, after: read(new, path).ok()? })
    };
    let changes: Vec<FileChange> = differing
        .filter(is_source)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(change)
        .map(|change| split_inline_tests(change).0)
        .filter(|change| change.before != change.after)
        .collect();
    let revisions = parallel::map(session.executor.jobs(), &changes, |change| Ok(revision(change)))?;
    let mut search = Search { jobs: session.executor.jobs(), bench, plan, time, changes, revisions };

    let crash = reds.iter().find_map(|test| Some((test.file.as_str(), flawed.result(&test.id)?.failure()?)));
    let crash = crash.filter(|(_, failure)| flawed.is_judged_outside && failure.error.crash.is_some());
    if let Some(crash) = crash
        && let Some(cuts) = search.along_stack(session, regression.start(Edits::new()), crash)?
    {
        return Ok(Ok(cuts));
    }
    let stack = crash.map_or(&[][..], |(_, failure)| &failure.error.frames);
    let has_run = |path: &str| {
        reds.iter().flat_map(|test| test.functions.iter()).any(|function| function.path == path)
            || stack.iter().any(|frame| frame.path == path)
    };
    let is_loaded = |path: &str| fixed.modules.values().any(|file| file.ends_with(path));
    let ran: BTreeSet<&Location> = reds.iter().flat_map(|test| test.functions.iter()).collect();
    let likeliest = search.with_definitions(
        search.all().filter(|piece| has_run(&search.changes[piece.0].path) && search.is_likely(*piece, &ran)).collect(),
    );
    let in_files = |is_wanted: &dyn Fn(&str) -> bool| {
        search.all().filter(|piece| is_wanted(&search.changes[piece.0].path)).collect()
    };
    for mut pieces in [likeliest, in_files(&has_run), in_files(&is_loaded), in_files(&|_| true)] {
        if search.is_green(&pieces)? {
            pieces.sort();
            let files = pieces.chunk_by(|left, right| left.0 == right.0).map(<[Piece]>::to_vec).collect();
            let coarse = search.minimise(search.by_definition(&search.minimise(files)?))?;
            let fine = search.minimise(coarse.iter().map(|piece| vec![*piece]).collect())?;
            let mut cuts = vec![search.finish(coarse)?, search.finish(fine)?];
            cuts.dedup_by(|left, right| left.fix == right.fix);
            return Ok(Ok(cuts));
        }
    }
    Ok(Err("the fixed release's source files alone do not make the test pass on the base".to_owned()))
}

struct Search<'a> {
    jobs: usize,
    bench: Bench<'a>,
    plan: Plan,
    time: Option<std::time::Duration>,
    changes: Vec<FileChange>,
    revisions: Vec<Revision>,
}

impl Search<'_> {
    fn pieces_of(&self, file: usize) -> impl Iterator<Item = Piece> + use<> {
        // A new empty file, or a change of mode, has no hunk and is a piece all the same.
        (0..self.revisions[file].hunks.len().max(1)).map(move |hunk| (file, hunk))
    }

    fn all(&self) -> impl Iterator<Item = Piece> {
        (0..self.changes.len()).flat_map(|file| self.pieces_of(file))
    }

    /// Whether a hunk changes a function that the red tests run, or a value that was there before.
    fn is_likely(&self, (file, hunk): Piece, ran: &BTreeSet<&Location>) -> bool {
        let revision = &self.revisions[file];
        let Some(hunk) = revision.hunks.get(hunk) else { return false };
        let [old, new] = revision.definitions_of(hunk);
        old.iter().filter_map(|old| revision.after.counterpart(old)).chain(new).any(|own| match own.kind {
            DefinitionKind::Function => {
                ran.contains(&Location { path: revision.path().to_owned(), line: *own.lines.start() })
            }
            DefinitionKind::Assignment => revision.before.counterpart(own).is_some(),
            _ => false,
        })
    }

    fn fix(&self, pieces: &[Piece]) -> ChangeSet {
        let files: BTreeSet<usize> = pieces.iter().map(|piece| piece.0).collect();
        let partial = |file: usize| {
            let change = &self.changes[file];
            if self.pieces_of(file).all(|piece| pieces.contains(&piece)) {
                return change.clone();
            }
            let bytes = self.revisions[file].with_hunks(|hunk| pieces.contains(&(file, hunk)));
            let executable = change.before.as_ref().is_some_and(|file| file.executable);
            FileChange { after: Some(File { bytes, executable }), ..change.clone() }
        };
        files.into_iter().map(partial).collect()
    }

    fn is_green(&self, pieces: &[Piece]) -> Result<bool, Error> {
        if pieces.is_empty() {
            return Ok(false);
        }
        let bench = self.bench.edited("base with a part of the fixed release", &self.fix(pieces).edits());
        let passed = bench.cold("the regression test", &self.plan, self.time)?.run.passed().count();
        Ok(Some(passed) == self.plan.select.as_ref().map(Vec::len))
    }

    /// Drops ever smaller runs of groups for as long as the test stays green.
    fn minimise(&self, mut groups: Vec<Vec<Piece>>) -> Result<Vec<Piece>, Error> {
        let mut size = groups.len().div_ceil(2).max(1);
        loop {
            let (before, mut start) = (groups.len(), 0);
            while start < groups.len() {
                let without = |start: &usize| [&groups[..*start], &groups[groups.len().min(start + size)..]].concat();
                let starts: Vec<usize> = (start..groups.len()).step_by(size).collect();
                let green = parallel::map_until(
                    self.jobs,
                    &starts,
                    |start| self.is_green(&without(start).concat()),
                    |green| *green,
                )?;
                let Some(found) = green.iter().position(|green| *green) else { break };
                (groups, start) = (without(&starts[found]), starts[found]);
            }
            // A definition can go only after its last user has, so single groups are tried until none goes.
            if size == 1 && groups.len() == before {
                return Ok(groups.concat());
            }
            size = size.div_ceil(2);
        }
    }

    /// Joins the hunks that change the same definition.
    fn by_definition(&self, pieces: &[Piece]) -> Vec<Vec<Piece>> {
        type Names = BTreeSet<(usize, String)>;
        let mut groups: Vec<(Names, Vec<Piece>)> = Vec::new();
        for piece in pieces {
            let mut group =
                (self.names(*piece).into_iter().map(|name| (piece.0, name)).collect::<BTreeSet<_>>(), vec![*piece]);
            while let Some(index) = groups.iter().position(|other| !other.0.is_disjoint(&group.0)) {
                let (names, pieces) = groups.remove(index);
                group.0.extend(names);
                group.1.extend(pieces);
            }
            groups.push(group);
        }
        groups.into_iter().map(|(_, pieces)| pieces).collect()
    }

    fn names(&self, (file, hunk): Piece) -> BTreeSet<String> {
        let revision = &self.revisions[file];
        let definitions = revision.hunks.get(hunk).into_iter().flat_map(|hunk| revision.definitions_of(hunk)).flatten();
        let named =
            definitions.filter(|definition| !definition.names.is_empty() && definition.kind != DefinitionKind::Import);
        named.map(|definition| definition.qualified_name()).collect()
    }

    /// Adds the hunks that define names which the chosen ones use, even in branches that the test never takes.
    fn with_definitions(&self, mut pieces: Vec<Piece>) -> Vec<Piece> {
        let mut visited = 0;
        while let Some((file, hunk)) = pieces.get(visited).copied() {
            visited += 1;
            let revision = &self.revisions[file];
            let used = revision
                .hunks
                .get(hunk)
                .into_iter()
                .flat_map(|hunk| &hunk.added)
                .filter(|token| token.kind == TokenKind::Name);
            let is_old = |name: &String| revision.before.definitions().iter().any(|old| old.names.contains(name));
            let used: BTreeSet<&String> = used.map(|token| &token.text).filter(|name| !is_old(name)).collect();
            for (other, hunk) in revision.hunks.iter().enumerate() {
                let [_, defined] = revision.definitions_of(hunk);
                if !pieces.contains(&(file, other))
                    && defined.iter().flat_map(|new| &new.names).any(|name| used.contains(name))
                {
                    pieces.push((file, other));
                }
            }
        }
        pieces
    }

    fn finish(&self, needed: Vec<Piece>) -> Result<Cut, Error> {
        let edit = |(file, hunk): Piece| {
            let revision = &self.revisions[file];
            revision
                .hunks
                .get(hunk)
                .filter(|hunk| revision.after.is_code() && !revision.only_supports(hunk, &[]))
                .map(|hunk| revision.edit(hunk))
        };
        let repairs: Vec<_> = needed.iter().filter_map(|piece| edit(*piece)).collect();
        let is_old_file =
            |piece: &Piece| self.changes[piece.0].before.is_some() && self.changes[piece.0].after.is_some();
        let is_sibling = |piece: &Piece| {
            !needed.contains(piece) && edit(*piece).is_some_and(|own| repairs.iter().any(|repair| own.repeats(repair)))
        };
        let mut siblings: Vec<Piece> = self.all().filter(is_old_file).filter(is_sibling).collect();
        let mut kept = self.with_definitions([needed.clone(), siblings.clone()].concat());
        if kept.len() > needed.len() && !self.is_green(&kept)? {
            (kept, siblings) = (needed, Vec::new());
        }
        let describe = |pieces: Vec<Piece>| {
            let mut by_file: BTreeMap<usize, BTreeSet<String>> = BTreeMap::new();
            for piece in pieces {
                by_file.entry(piece.0).or_default().extend(self.names(piece));
            }
            let line = |(file, names): (usize, BTreeSet<String>)| {
                let names = crate::wording::shorten(&Vec::from_iter(names).join(", "), 200);
                if names.is_empty() {
                    self.changes[file].path.clone()
                } else {
                    format!("{} ({names})", self.changes[file].path)
                }
            };
            by_file.into_iter().map(line).collect()
        };
        let has_meaning = |(file, hunk): &Piece| {
            self.revisions[*file].hunks.get(*hunk).is_none_or(|hunk| hunk.added.len() + hunk.removed.len() > 0)
        };
        let left_out = describe(self.all().filter(|piece| !kept.contains(piece) && has_meaning(piece)).collect());
        Ok(Cut { fix: self.fix(&kept), siblings: describe(siblings), left_out })
    }
}
