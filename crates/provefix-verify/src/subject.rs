//! A candidate, read and ready to be judged.

use std::collections::BTreeSet;
use std::time::Duration;

use provefix_catalog::Class;
use provefix_evidence::{Candidate, ChangeSet, Claim, Edits, File, FileChange, Location, Source};
use provefix_project::{Layout, Plan, Role, Start, Watch};
use provefix_sandbox::Cancel;
use provefix_syntax::{Definition, DefinitionKind, Revision};

use crate::bench::Bench;
use crate::installation::Installation;
use crate::scope::{Change, Part};
use crate::{Error, Session};

const MOST_LITERALS: usize = 24;

/// Parts a patch into its fix and its tests. `given` are further test files, which win over the patch's.
pub fn split_candidate(proposer: &str, patch: &ChangeSet, given: Vec<FileChange>, layout: &dyn Layout) -> Candidate {
    let own = patch.files().iter().filter(|change| given.iter().all(|test| test.path != change.path)).cloned();
    let (tests, fix): (Vec<_>, Vec<_>) = own.partition(|change| layout.role(&change.path) == Role::Test);
    let (fix, inline): (Vec<_>, Vec<_>) = fix.into_iter().map(split_inline_tests).unzip();
    let tests = tests.into_iter().chain(inline.into_iter().flatten()).chain(given).collect();
    Candidate { proposer: proposer.to_owned(), fix: fix.into_iter().collect(), tests, notes: Vec::new() }
}

/// The change to a file's code, and that to the tests in it. Each applies to the base by itself.
pub fn split_inline_tests(change: FileChange) -> (FileChange, Option<FileChange>) {
    let (Some(old), Some(new)) = (&change.before, &change.after) else { return (change, None) };
    let [before, after] = [old, new].map(|file| provefix_syntax::Source::parse(&change.path, &*file.bytes));
    let with =
        |bytes, file: &File| FileChange { after: Some(File { bytes, executable: file.executable }), ..change.clone() };
    match before.with_tests_of(&after) {
        tests if tests == old.bytes => (change, None),
        tests => (with(after.with_tests_of(&before), new), Some(with(tests, old))),
    }
}

/// Whether a file of the product has tests in it.
pub fn has_inline_tests(layout: &dyn Layout, path: &str, file: Option<&File>) -> bool {
    let has_some = |file: &File| !provefix_syntax::Source::parse(path, &*file.bytes).inline_tests().is_empty();
    layout.role(path) == Role::Source && layout.holds_tests(path) && file.is_some_and(has_some)
}

pub fn revision(change: &FileChange) -> Revision {
    let [before, after] = [&change.before, &change.after].map(|file| file.as_ref().map_or(&[][..], |file| &file.bytes));
    Revision::new(&change.path, before, after)
}

/// The regression tests of a candidate.
pub struct Regression {
    pub edits: Edits,
    /// See [`Start::inline_tests`].
    pub inline_tests: Edits,
    /// With none, only test data changed, and the suite is what reads it.
    pub files: Vec<String>,
    /// In files that existed before, the test functions that are new or changed. With none, every test counts.
    pub functions: BTreeSet<String>,
}

impl Regression {
    pub fn new(session: &Session<'_>, tests: &ChangeSet) -> Self {
        Self::with_files(session, tests, &session.settings.test_files)
    }

    /// `named` are test files that count even if the base has them already.
    pub fn with_files(session: &Session<'_>, tests: &ChangeSet, named: &[String]) -> Self {
        let layout = session.base.layout();
        let written = tests.files().iter().filter(|change| change.after.is_some()).map(|change| &change.path);
        let files: BTreeSet<&String> = written.chain(named).filter(|path| layout.holds_tests(path)).collect();
        let functions = files.iter().map(|path| {
            let change = tests.files().iter().find(|change| change.path == **path)?;
            changed_test_functions(&revision(change))
        });
        let functions = functions.collect::<Option<Vec<_>>>().unwrap_or_default().into_iter().flatten().collect();
        let is_new = |path: &&String| !session.base.tree().contains(path);
        let functions = if files.iter().all(is_new) { BTreeSet::new() } else { functions };
        let is_inline = |change: &&FileChange| {
            let has_some = |file: &Option<File>| has_inline_tests(layout, &change.path, file.as_ref());
            change.before.is_some() && (has_some(&change.before) || has_some(&change.after))
        };
        let (inline, whole): (Vec<_>, Vec<_>) = tests.files().iter().partition(is_inline);
        let [inline_tests, edits] =
            [inline, whole].map(|changes| ChangeSet::from_iter(changes.into_iter().cloned()).edits());
        Self { edits, inline_tests, files: files.into_iter().cloned().collect(), functions }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.files.is_empty()
    }

    pub fn changes(&self, path: &str) -> bool {
        self.edits.contains_key(path) || self.inline_tests.contains_key(path)
    }

    pub fn start(&self, fix: Edits) -> Start {
        Start {
            edits: fix.into_iter().chain(self.edits.clone()).collect(),
            inline_tests: self.inline_tests.clone(),
            test_files: self.files.clone(),
            ..Start::default()
        }
    }

    /// By the clock, for tests that wait forever without using the processor.
    pub fn time(&self, session: &Session<'_>) -> Option<Duration> {
        (!self.files.is_empty()).then(|| Duration::from_secs_f64(session.settings.test_cpu_seconds * 6.0))
    }

    pub fn plan(&self, session: &Session<'_>) -> Plan {
        Plan {
            functions: self.functions.clone(),
            cpu_seconds: Some(session.settings.test_cpu_seconds),
            ..Plan::default()
        }
    }
}

/// `None` when the change is to something that any test of the file may use.
pub fn changed_test_functions(revision: &Revision) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let mentions = |name: &String| revision.before.tokens().iter().filter(|token| token.text == *name).count();
    let definitions =
        |name: &String| revision.before.functions().filter(|function| function.names.contains(name)).count();
    let is_shared = |function: &Definition| function.names.iter().any(|name| mentions(name) > definitions(name));
    for definition in revision.hunks.iter().flat_map(|hunk| revision.definitions_of(hunk).into_iter().nth(1)).flatten()
    {
        match definition.kind {
            DefinitionKind::Function if is_shared(definition) => return None,
            DefinitionKind::Function => names.extend(definition.names.iter().cloned()),
            DefinitionKind::Import => {}
            _ if revision.before.counterpart(definition).is_none() => {}
            _ => return None,
        }
    }
    Some(names)
}

pub struct Subject<'a> {
    pub session: &'a Session<'a>,
    pub candidate: &'a Candidate,
    pub regression: Regression,
    pub part: Part,
    /// The changed files that the product uses.
    pub sources: Vec<Revision>,
    pub patch: Source,
    pub tests_patch: Source,
    pub notebook: crate::dossier::Notebook,
    pub class: Option<&'static Class>,
    pub installation: Installation,
    pub cancel: Cancel,
}

impl<'a> Subject<'a> {
    pub fn new(session: &'a Session<'a>, candidate: &'a Candidate) -> Result<Self, Error> {
        let is_source = |change: &&FileChange| session.base.layout().role(&change.path) == Role::Source;
        let regression = Regression::new(session, &candidate.tests);
        Ok(Self {
            session,
            candidate,
            part: session.part(|| Change::of(&candidate.fix), &regression.files),
            regression,
            sources: candidate.fix.files().iter().filter(is_source).map(revision).collect(),
            patch: Source::Patch(session.run.store(&candidate.fix.to_patch())?),
            tests_patch: Source::Patch(session.run.store(&candidate.tests.to_patch())?),
            notebook: Default::default(),
            class: session.finding.cwe.and_then(|cwe| Class::of(cwe.0)),
            installation: Installation::new(session, candidate)?,
            cancel: Cancel::default(),
        })
    }

    pub fn jobs(&self) -> usize {
        self.session.executor.jobs()
    }

    pub fn on_base(&self, name: &'static str, start: Start) -> Bench<'a> {
        Bench::new(self.session, self.session.base, name, start, &self.cancel)
    }

    /// The functions that the fix bears on: what to watch in the patched tree, and their first lines in the base.
    pub fn affected(&self) -> (Watch, BTreeSet<Location>) {
        let (mut watch, mut base) = (Watch::default(), BTreeSet::new());
        for revision in &self.sources {
            let (path, functions) = (revision.path().to_owned(), revision.affected_functions());
            let old = functions.iter().filter_map(|function| revision.before.counterpart(function));
            base.extend(old.map(|old| Location { path: path.clone(), line: *old.lines.start() }));
            watch
                .functions
                .insert(path, functions.iter().map(|function| function.lines.clone().into_inner()).collect());
        }
        (watch, base)
    }

    /// The short texts that the fix adds, which it most likely compares with, each with its place.
    pub fn literals(&self) -> Vec<(String, Location)> {
        let mut literals: Vec<(String, Location)> = Vec::new();
        for revision in &self.sources {
            for (token, text) in revision.added().filter_map(|token| Some((token, token.literal()?))) {
                if (1..=60).contains(&text.len()) && literals.iter().all(|(known, _)| known != text) {
                    literals.push((text.to_owned(), Location { path: revision.path().to_owned(), line: token.line }));
                }
            }
        }
        literals.truncate(MOST_LITERALS);
        literals
    }

    /// Whether a place in the patched tree is outside every function, and so runs when its file is loaded.
    pub fn is_import_time(&self, place: &Location) -> bool {
        self.sources
            .iter()
            .any(|revision| revision.path() == place.path && revision.after.function_at(place.line).is_none())
    }

    /// `text` in place of a changed source file, with that file's mode.
    pub fn replacing(&self, path: &str, text: Vec<u8>) -> (String, Option<File>) {
        let change = self.candidate.fix.files().iter().find(|change| change.path == path);
        let executable = change.and_then(|change| change.after.as_ref()).is_some_and(|file| file.executable);
        (path.to_owned(), Some(File { bytes: text, executable }))
    }

    /// A claim about a line of the patched tree, which it shows.
    pub fn claim_at(&self, text: String, revision: &Revision, line: u32, logs: &[Source]) -> Claim {
        let sources = logs.iter().cloned().chain([self.patch.clone()]);
        Claim::new(text, sources).at(revision.path(), line).showing(revision.after.excerpt(line..=line))
    }
}
