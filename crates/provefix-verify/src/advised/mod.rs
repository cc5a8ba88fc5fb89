//! Finds, among all tests that the fixed release added, those that show the advisory's flaw.

mod port;
mod relevance;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use provefix_evidence::{ChangeSet, Edits, File, FileChange, Source};
use provefix_project::{Plan, Project, Role, Stop, TestResult, Watch};
use provefix_sandbox::Cancel;
use provefix_syntax::{Revision, TokenKind};

use self::port::{is_test, ported};
use self::relevance::ENOUGH;
pub(crate) use self::relevance::Relevance;
use crate::bench::{Bench, Logged};
use crate::gates::reproducer::{red_plan, shows_flaw};
use crate::session::read;
use crate::subject::{Regression, revision};
use crate::{Error, Session};

const MOST_TRIED: usize = 6;
/// A test that answers less well than this share of the best is likely about a neighbouring change.
const SHARE_OF_BEST: f64 = 0.7;

/// Tests of upstream's that answer to the advisory, fail on the base and pass on the fixed release.
#[derive(Clone)]
pub struct Advised {
    /// Only adds to the base's tests.
    pub tests: ChangeSet,
    pub red: Vec<String>,
    /// Of the runs on the base and on the fixed release.
    pub logs: Vec<Source>,
}

/// A test file of the fixed release, and one test in it.
struct Suspect<'a> {
    file: &'a Revision,
    name: String,
    score: f64,
}

impl Session<'_> {
    /// `None` without an advisory's record, a fixed release, or such a test.
    pub fn advised(&self) -> Result<Option<Advised>, Error> {
        let Some(oracle) = self.oracle.filter(|_| self.finding.research.is_some()) else { return Ok(None) };
        if self.advised.get().is_none() {
            let _ = self.advised.set(self.find_advised(oracle)?);
        }
        Ok(self.advised.get().cloned().flatten())
    }

    /// Whether these tests pass on `fix`, or fail as on the base. Otherwise they ask for upstream's own way to refuse.
    pub fn can_be_judged_by(&self, advised: &Advised, fix: &ChangeSet) -> Result<bool, Error> {
        let [before, after] = self.run_advised(advised, self.base, fix)?;
        let is_telling = |test: &TestResult| test.passed() || fails_alike(&before, &after, &test.id);
        Ok(after.run.results.iter().all(is_telling))
    }

    /// The red tests on the base, and on `project` with `fix`.
    pub(crate) fn run_advised(
        &self,
        advised: &Advised,
        project: &dyn Project,
        fix: &ChangeSet,
    ) -> Result<[Logged; 2], Error> {
        let regression = self.regression_of(&advised.tests);
        let (select, watch) = (Some(advised.red.clone()), Some(Watch::default()));
        let plan = Plan { select, watch, cpu_seconds: Some(2.0), ..Plan::default() };
        let run = |project, name, fix: Edits| {
            let bench = Bench::new(self, project, name, regression.start(fix), &Cancel::default());
            bench.run("upstream's test for the advisory", &Edits::new(), &plan, Duration::from_secs(30))
        };
        Ok([run(self.base, "base", Edits::new())?, run(project, "patch", fix.edits())?])
    }

    /// Without the tests that the user named.
    fn regression_of(&self, tests: &ChangeSet) -> Regression {
        Regression::with_files(self, tests, &[])
    }

    fn find_advised(&self, oracle: &dyn Project) -> Result<Option<Advised>, Error> {
        let (old, new, layout) = (self.base.tree(), oracle.tree(), oracle.layout());
        let holds_tests = |path: &&str| layout.role(path) == Role::Test && layout.holds_tests(path);
        let text = |tree, path| Ok::<_, Error>(read(tree, path)?.map(|file| file.bytes).unwrap_or_default());
        let (mut old_names, mut files) = (Vec::new(), Vec::new());
        for path in old.paths().filter(holds_tests) {
            let source = provefix_syntax::Source::parse(path, text(old, path)?);
            old_names.extend(source.functions().filter(|own| is_test(own)).flat_map(|own| own.names.clone()));
        }
        for path in new.paths().filter(holds_tests).filter(|path| old.file_hash(path) != new.file_hash(path)) {
            // A release may have moved its tests.
            let moved = |other: &&str| other.rsplit('/').next() == path.rsplit('/').next() && !new.contains(other);
            let place = if old.contains(path) { path } else { old.paths().find(moved).unwrap_or(path) };
            files.push(Revision::new(place, &text(old, place)?, &text(new, path)?));
        }
        let Some(relevance) = Relevance::new(self.finding, &old_names) else { return Ok(None) };
        let mut suspects = Vec::new();
        for file in &files {
            for test in file.after.functions().filter(|own| is_test(own) && !file.after.is_alike(own, &file.before)) {
                let score = relevance.of_test(&test.names.concat(), &file.after.excerpt(test.lines.clone()));
                suspects.extend((score >= ENOUGH).then(|| Suspect { file, name: test.qualified_name(), score }));
            }
        }
        suspects.sort_by(|left, right| right.score.total_cmp(&left.score));
        let (mut chosen, mut found): (Vec<&Suspect<'_>>, _) = (Vec::new(), None::<Advised>);
        for suspect in suspects.iter().take(MOST_TRIED) {
            if chosen.first().is_some_and(|best| suspect.score < best.score * SHARE_OF_BEST) {
                break;
            }
            chosen.push(suspect);
            let known = found.as_ref().map_or(0, |own| own.red.len());
            match self.shown_by(self.port(oracle, &chosen)?)?.filter(|own| own.red.len() > known) {
                Some(advised) => found = Some(advised),
                None => drop(chosen.pop()),
            }
        }
        Ok(found)
    }

    /// With the new data files that the tests name.
    fn port(&self, oracle: &dyn Project, chosen: &[&Suspect<'_>]) -> Result<ChangeSet, Error> {
        let (old, new) = (self.base.tree(), oracle.tree());
        let mut changes = BTreeMap::new();
        for Suspect { file, .. } in chosen {
            let names: BTreeSet<_> =
                chosen.iter().filter(|own| own.file.path() == file.path()).map(|own| own.name.clone()).collect();
            let (path, before) = (file.path().to_owned(), read(old, file.path())?);
            let executable = before.as_ref().is_some_and(|file| file.executable);
            let change = FileChange {
                path: path.clone(),
                before,
                after: Some(File { bytes: ported(file, &names), executable }),
            };
            let added = revision(&change);
            let texts: Vec<&str> = added
                .added()
                .filter(|token| token.kind == TokenKind::Text)
                .filter_map(|token| token.literal())
                .collect();
            let is_named = |path: &&str| texts.iter().any(|text| text.rsplit('/').next() == path.rsplit('/').next());
            for data in new
                .paths()
                .filter(|path| oracle.layout().role(path) == Role::Test && !old.contains(path))
                .filter(is_named)
            {
                changes.entry(data.to_owned()).or_insert(FileChange {
                    path: data.to_owned(),
                    before: None,
                    after: read(new, data)?,
                });
            }
            changes.insert(path, change);
        }
        Ok(changes.into_values().collect())
    }

    fn shown_by(&self, tests: ChangeSet) -> Result<Option<Advised>, Error> {
        let (regression, cancel) = (self.regression_of(&tests), Cancel::default());
        let is_sound = !tests.is_empty() && tests.files().iter().all(|change| revision(change).weakening().is_none());
        let Some(oracle) = self.on_oracle(regression.start(Edits::new()), &cancel).filter(|_| is_sound) else {
            return Ok(None);
        };
        let (purpose, time) = ("a test that upstream added", regression.time(self));
        let fixed =
            oracle.cold(purpose, &Plan { reusable: true, stop: Stop::AtHang, ..regression.plan(self) }, time)?;
        let base = Bench::new(self, self.base, "base", regression.start(Edits::new()), &cancel);
        let flawed = base.cold(purpose, &red_plan(self, &regression, &fixed.run), time)?;
        let is_red = |id: &String| flawed.run.result(id).and_then(TestResult::failure).is_some_and(shows_flaw);
        let red: Vec<String> = fixed.run.passed().map(|test| test.id.clone()).filter(is_red).collect();
        Ok((!red.is_empty()).then(|| Advised { tests, red, logs: vec![flawed.log, fixed.log] }))
    }
}

pub(crate) fn fails_alike(before: &Logged, after: &Logged, id: &str) -> bool {
    let [before, after] = [before, after].map(|logged| logged.run.result(id).and_then(TestResult::failure));
    before.zip(after).is_some_and(|(before, after)| before.resembles(after))
}
