//! The tests that bear on a patch, watched on the base and on the patch. The later gates vary them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use provefix_catalog::{Class, Effect, Material};
use provefix_evidence::{Edits, File, Location, Source};
use provefix_project::{Failure, FailureKind, Input, Observed, Plan, Role, Start, TestResult, TestRun, Watch};

use crate::Error;
use crate::bench::Bench;
use crate::gates::reproducer::{Red, hang_limit};
use crate::parallel::{self, spread};
use crate::session::read;
use crate::subject::{Subject, has_inline_tests};

const MOST_REDS: usize = 60;
const MOST_CONTROLS: usize = 80;
const MOST_SUITE_FILES: usize = 4;
const MOST_SUITE_TESTS: usize = 100;
const SUITE_SECONDS: f64 = 0.5;
const SLOW_SECONDS: f64 = 0.25;
const MOST_OTHER_ENTRIES: usize = 5;

#[derive(Clone, Debug)]
pub enum Kind {
    Red(Failure),
    /// A regression test that passes on both trees.
    Control,
    /// A test of the suite that runs the changed code, or code near it.
    Suite,
}

pub struct Case {
    pub kind: Kind,
    /// Its result on the patch, under watch.
    pub green: TestResult,
    pub observed: Observed,
    pub on_base: Option<TestResult>,
}

impl Case {
    pub fn failure(&self) -> Option<&Failure> {
        if let Kind::Red(failure) = &self.kind { Some(failure) } else { None }
    }

    /// Whether it fails in `run` as it does on the base.
    pub fn is_red_in(&self, run: &TestRun) -> bool {
        self.is_red(run.result(&self.green.id))
    }

    pub fn is_red(&self, result: Option<&TestResult>) -> bool {
        result.and_then(TestResult::failure).zip(self.failure()).is_some_and(|(own, original)| own.resembles(original))
    }

    /// The files that the attack names, and that it opens on the base and not on the patch.
    pub fn targets(&self, attack: &[u8]) -> Vec<&str> {
        let attack = String::from_utf8_lossy(attack);
        let name = attack.rsplit(['/', '\\']).next().filter(|name| name.len() > 2);
        let opened = self.on_base.iter().flat_map(|test| &test.observed).flat_map(|observed| &observed.opened);
        let is_named =
            |path: &&String| name.is_some_and(|name| path.rsplit('/').next().is_some_and(|own| own.starts_with(name)));
        opened.filter(is_named).filter(|path| !self.observed.opened.contains(path)).map(String::as_str).collect()
    }

    /// Itself, with what was seen of it on the base.
    pub fn with_base(&self) -> Option<(&Self, &Observed)> {
        Some((self, self.on_base.as_ref()?.observed.as_ref()?))
    }

    pub fn is_slow(&self) -> bool {
        self.green.seconds > SLOW_SECONDS
    }

    /// Whether it may have run the lines. A test that was not seen whole may have run any.
    pub fn may_run(&self, path: &str, lines: &std::ops::RangeInclusive<u32>) -> bool {
        !self.observed.complete || runs(&self.observed, path, lines)
    }
}

pub fn runs(observed: &Observed, path: &str, lines: &std::ops::RangeInclusive<u32>) -> bool {
    observed.lines.get(path).is_some_and(|ran| !lines.is_empty() && ran.range(lines.clone()).next().is_some())
}

pub struct Study<'a> {
    pub subject: &'a Subject<'a>,
    pub base: Bench<'a>,
    /// The base in a process of its own, so that what a project draws at random on import shows as noise.
    pub base_again: Bench<'a>,
    pub patch: Bench<'a>,
    pub oracle: Option<Bench<'a>>,
    /// The reds first, one of each test function before a second of any.
    pub cases: Vec<Case>,
    /// The reds that did not pass under watch, which may be the watch's doing.
    pub unwatched: Vec<TestResult>,
    pub logs: Vec<Source>,
    pub watch: Watch,
    pub class: Option<&'static Class>,
    pub literals: Vec<String>,
    /// Legitimate texts that reach the changed code.
    pub carriers: Vec<String>,
}

impl<'a> Study<'a> {
    pub fn new(subject: &'a Subject<'a>, reds: &[Red], controls: &[TestResult]) -> Result<Self, Error> {
        let baseline = subject.baseline()?;
        let (affected, affected_in_base) = subject.affected();
        let reds = spread(reds, |red| red.green.family.clone()).into_iter().take(MOST_REDS);
        let mut chosen: Vec<(Kind, &TestResult)> =
            reds.map(|red| (Kind::Red(red.failure.clone()), &red.green)).collect();
        chosen.extend(
            spread(controls, |test| test.family.clone())
                .into_iter()
                .take(MOST_CONTROLS)
                .map(|test| (Kind::Control, test)),
        );
        let suite = suite_tests(subject, &baseline.profiled.results, &affected_in_base);
        let suite: Vec<_> =
            suite.into_iter().filter(|test| chosen.iter().all(|(_, known)| known.id != test.id)).collect();
        chosen.extend(suite.into_iter().map(|test| (Kind::Suite, test)));

        let files: BTreeSet<&String> = chosen.iter().map(|(_, test)| &test.file).collect();
        let tapped = tapped_files(subject, &files)?;
        let start = |fix: Edits, swappable| {
            let mut start = subject.regression.start(fix);
            start.edits.extend(tapped.clone());
            let test_files = files.iter().map(|file| (*file).clone()).collect();
            Start { test_files, swappable, is_terse: true, ..start }
        };
        let changed: Vec<String> = subject.sources.iter().map(|revision| revision.path().to_owned()).collect();
        let patch = subject.on_patch(start(subject.candidate.fix.edits(), changed));
        let base = subject.on_base("base", start(Edits::new(), Vec::new()));
        let oracle = subject.session.on_oracle(start(Edits::new(), Vec::new()), &subject.cancel);

        // A test that ends the process, or never ends, is known well enough on the base.
        let is_fatal = |kind: &Kind| matches!(kind, Kind::Red(failure) if matches!(failure.kind, FailureKind::Hang | FailureKind::Crash));
        let watch = |bench: &Bench<'_>, watch: Watch, on_base: bool| {
            let tests = chosen.iter().filter(|(kind, _)| !(on_base && is_fatal(kind))).map(|(_, test)| *test);
            let plan = Plan { watch: Some(watch), reusable: on_base, ..selection(tests.clone(), 10.0) };
            bench.run("the tests near the patch, watched", &Edits::new(), &plan, allowance(tests) * 4)
        };
        let (on_patch, on_base) = parallel::both(
            || watch(&patch, affected.clone(), false),
            || watch(&base, Watch::default(), true).and_then(|logged| patch.prepare().map(|()| logged)),
        )?;
        let is_lost = |(kind, test): &&(Kind, &TestResult)| {
            matches!(kind, Kind::Red(_)) && !on_patch.run.result(&test.id).is_some_and(TestResult::passed)
        };
        let unwatched = chosen.iter().filter(is_lost).map(|(_, test)| (*test).clone()).collect();
        let cases = chosen.into_iter().filter_map(|(kind, test)| {
            let mut green = on_patch.run.result(&test.id).filter(|test| test.passed())?.clone();
            Some(Case { kind, observed: green.observed.take()?, green, on_base: on_base.run.result(&test.id).cloned() })
        });
        let cases: Vec<Case> = cases.collect();
        let literals = subject.literals().into_iter().map(|(text, _)| text).collect();
        let logs = vec![on_base.log, on_patch.log];
        let mut study = Self {
            subject,
            base_again: base.edited("base", &Edits::new()),
            base,
            unwatched,
            patch,
            oracle,
            cases,
            logs,
            watch: affected,
            class: subject.class,
            literals,
            carriers: Vec::new(),
        };
        study.class = study.class.or_else(|| study.guess_class());
        let carriers = study
            .legitimate()
            .flat_map(|case| study.own_inputs(case))
            .filter_map(|input| String::from_utf8(input.data.clone()).ok());
        study.carriers = spread(carriers, String::clone).into_iter().take(2).collect();
        Ok(study)
    }

    pub fn reds(&self) -> impl Iterator<Item = &Case> + Clone {
        self.cases.iter().filter(|case| case.failure().is_some())
    }

    /// The tests whose inputs are no attacks. A green case of a red test is just an attack that missed.
    pub fn legitimate(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| self.reds().all(|red| red.green.family != case.green.family))
    }

    /// A legitimate test's inputs that go into the project, those that reach the changed code first.
    pub fn own_inputs<'c>(&self, case: &'c Case) -> Vec<&'c Input> {
        let mut inputs: Vec<&Input> =
            case.observed.inputs.iter().filter(|input| input.takes_text() && (input.enters || input.reaches)).collect();
        let in_reds =
            |input: &Input| self.reds().any(|red| red.observed.inputs.iter().any(|other| other.data == input.data));
        // Such a path differs from test to test, so it would crowd out the inputs that a caller chooses.
        let is_scratch = |input: &Input| input.data.starts_with(self.subject.session.executor.root().as_bytes());
        inputs.sort_by_key(|input| {
            (is_scratch(input), !input.embedded, !input.reaches, in_reds(input), !input.enters, input.file.is_none())
        });
        inputs
    }

    /// The inputs of a red test that may carry its attack, the likeliest first.
    pub fn payloads<'c>(&self, case: &'c Case) -> Vec<&'c Input> {
        let in_controls = |input: &Input| {
            self.legitimate().any(|other| other.observed.inputs.iter().any(|other| other.data == input.data))
        };
        let mut inputs: Vec<&Input> =
            case.observed.inputs.iter().filter(|input| self.suspects(input) || input.enters || input.reaches).collect();
        inputs.retain(|input| input.takes_text() && (self.suspects(input) || !in_controls(input)));
        inputs.sort_by_key(|input| {
            (
                !self.suspects(input),
                in_controls(input),
                !input.reaches,
                !input.enters,
                std::cmp::Reverse(input.data.len()),
            )
        });
        inputs
    }

    pub fn suspects(&self, input: &Input) -> bool {
        input.takes_text() && self.class.is_some_and(|class| class.suspects(&input.data))
    }

    pub fn material(&self) -> Material<'_> {
        Material {
            class: self.class,
            marks: &self.subject.session.marks,
            literals: &self.literals,
            carriers: &self.carriers,
        }
    }

    pub fn plan<'c>(&self, cases: impl IntoIterator<Item = &'c Case>) -> Plan {
        selection(cases.into_iter().map(|case| &case.green), 1.0)
    }

    pub fn time<'c>(cases: impl IntoIterator<Item = &'c Case>) -> Duration {
        allowance(cases.into_iter().map(|case| &case.green))
    }

    /// With no class given, or a broad one such as "improper input validation", the attack's look may tell it.
    fn guess_class(&self) -> Option<&'static Class> {
        if self.reds().any(|case| case.failure().is_some_and(|failure| failure.kind == FailureKind::Hang)) {
            return Class::all().iter().find(|class| class.effects.contains(&Effect::Stall));
        }
        let inputs: Vec<&Input> = self.reds().flat_map(|case| self.payloads(case)).collect();
        Class::all().iter().find(|class| inputs.iter().any(|input| class.recognises(&input.data)))
    }
}

pub fn selection<'t>(tests: impl IntoIterator<Item = &'t TestResult>, patience: f64) -> Plan {
    let limits: Vec<(String, f64)> =
        tests.into_iter().map(|test| (test.id.clone(), hang_limit(test.cpu_seconds) * patience)).collect();
    Plan {
        select: Some(limits.iter().map(|(id, _)| id.clone()).collect()),
        cpu_seconds_by_test: limits.into_iter().collect(),
        ..Plan::default()
    }
}

/// By the clock, which a busy machine stretches.
pub fn allowance<'t>(tests: impl IntoIterator<Item = &'t TestResult>) -> Duration {
    Duration::from_secs_f64(10.0 + tests.into_iter().map(|test| test.seconds * 30.0).sum::<f64>())
}

/// A quick and varied sample of the suite's tests that run the changed functions.
fn suite_tests<'b>(
    subject: &Subject<'_>,
    results: &'b [TestResult],
    affected: &BTreeSet<Location>,
) -> Vec<&'b TestResult> {
    let layout = subject.session.base.layout();
    let mut files: BTreeSet<&String> = results.iter().map(|test| &test.file).collect();
    files.retain(|path| layout.role(path) == Role::Test || is_mixed(subject, path));
    let usable = || results.iter().filter(|test| test.passed() && files.contains(&test.file));
    let covering: Vec<&TestResult> = usable().filter(|test| !test.functions.is_disjoint(affected)).collect();
    let mut by_file: BTreeMap<&String, (usize, usize)> = BTreeMap::new();
    for test in &covering {
        let (reach, tests) = by_file.entry(&test.file).or_default();
        (*reach, *tests) = ((*reach).max(test.functions.among(affected).count()), *tests + 1);
    }
    let mut files: Vec<&String> = by_file.keys().copied().collect();
    files.sort_by_key(|file| std::cmp::Reverse(by_file[file]));
    files.truncate(MOST_SUITE_FILES);
    let in_files =
        spread(covering.iter().copied().filter(|test| files.contains(&&test.file)), |test| test.family.clone());
    let (mut spent, quickest) = (0.0, in_files.iter().map(|test| test.seconds).fold(f64::MAX, f64::min));
    let mut chosen =
        spread(in_files, |test| (test.file.clone(), test.functions.among(affected).cloned().collect::<Vec<_>>()));
    chosen.sort_by_key(|test| test.entries.is_disjoint(affected));
    chosen.truncate(MOST_SUITE_TESTS);
    chosen.retain(|test| {
        let fits = spent + test.seconds <= SUITE_SECONDS || test.seconds <= quickest;
        spent += if fits { test.seconds } else { 0.0 };
        fits
    });
    // A fix for an overflow can sit at one entry point and miss the others that lead to the same code.
    if subject.class.is_some_and(|class| class.effects.contains(&Effect::Overflow)) {
        let near: BTreeSet<&Location> = chosen.iter().flat_map(|test| test.functions.iter()).collect();
        let mut others: Vec<&TestResult> = usable().filter(|test| test.functions.is_disjoint(affected)).collect();
        others.sort_by_key(|test| {
            std::cmp::Reverse(test.functions.iter().filter(|function| near.contains(function)).count())
        });
        chosen.extend(spread(others, |test| test.entries.clone()).into_iter().take(MOST_OTHER_ENTRIES));
    }
    chosen
}

/// Whether a file holds both code and tests.
fn is_mixed(subject: &Subject<'_>, path: &str) -> bool {
    let base = subject.session.base;
    subject.regression.inline_tests.contains_key(path)
        || has_inline_tests(base.layout(), path, base.tree().read(path).ok().flatten().as_ref())
}

fn tapped_files(subject: &Subject<'_>, files: &BTreeSet<&String>) -> Result<Edits, Error> {
    let mut tapped = Edits::new();
    for path in files.iter().filter(|path| !is_mixed(subject, path)) {
        // A script's inputs are its own, and not those of the test that runs it.
        let path = subject.session.script_in(path).map_or(*path, |script| &script.path);
        let given = subject.regression.edits.get(path).cloned().flatten();
        if let Some(file) = given.map_or_else(|| read(subject.session.base.tree(), path), |file| Ok(Some(file)))? {
            tapped.insert(path.clone(), Some(File::new(provefix_syntax::Source::parse(path, file.bytes).tapped())));
        }
    }
    Ok(tapped)
}
