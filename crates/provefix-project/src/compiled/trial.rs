//! A step for each test. Each prints what it is before the test starts, so an outcome can be read by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use provefix_evidence::File;
use provefix_sandbox::{Step, Trial};
use provefix_syntax::Source;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::builds::Build;
use super::{CompiledProject, Files, Test};
use crate::{Plan, Role, Start};

const LONGEST_ERROR: usize = 4000;
const LONGEST_SECONDS: f64 = 600.0;

/// What the first step prints.
#[derive(Default, Serialize, Deserialize)]
pub struct Heading {
    /// By file, why its tests were not built.
    pub errors: BTreeMap<String, String>,
    /// Some watched function cannot say which of its lines run.
    pub is_blind: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Label {
    pub test: Test,
    pub is_canary: bool,
    /// The file that the tap writes, below the executor's root.
    pub notes: String,
    /// The lines of the tests in a file that also holds code, and how far that code has moved them from the base's.
    pub inline: Vec<RangeInclusive<u32>>,
    pub shift: i64,
}

pub fn id(file: &str, name: &str) -> String {
    format!("{file}::{name}")
}

/// The tests to run, in order. A part of a test needs no process of its own when the whole runs unwatched.
fn chosen(build: &Build, start: &Start, plan: &Plan) -> Vec<Test> {
    let is_meant = |test: &&Test| {
        (start.test_files.is_empty() || start.test_files.contains(&test.file))
            && (plan.functions.is_empty() || plan.functions.contains(&test.function))
            && build.canary.as_ref() != Some(&test.function)
    };
    let tests = build.inventory.tests.iter().filter(is_meant);
    let Some(select) = &plan.select else { return tests.cloned().collect() };
    let by_id: BTreeMap<String, &Test> = tests.map(|test| (id(&test.file, &test.name), test)).collect();
    let selected: BTreeSet<&String> = select.iter().collect();
    let find = |own: &String| {
        let (file, name) = own.split_once("::")?;
        let whole = id(file, name.split('/').next()?);
        let is_covered = whole != *own && plan.watch.is_none() && selected.contains(&whole);
        Some(Test { name: name.to_owned(), ..(*by_id.get(&whole).filter(|_| !is_covered)?).clone() })
    };
    select.iter().filter_map(find).collect()
}

fn heading(build: &Build, start: &Start, plan: &Plan) -> Heading {
    let mut errors: BTreeMap<String, String> = BTreeMap::new();
    for error in &build.inventory.errors {
        let lacks_tests = |file: &&String| build.inventory.tests.iter().all(|test| test.file != **file);
        let own = error.places.first().map_or("the build", |(path, _)| path).to_owned();
        let files = if start.test_files.is_empty() {
            vec![own]
        } else {
            start.test_files.iter().filter(lacks_tests).cloned().collect()
        };
        for file in files {
            let text = errors.entry(file).or_default();
            text.extend(error.text.chars().chain(['\n']).take(LONGEST_ERROR.saturating_sub(text.len())));
        }
    }
    let is_traced = |path: &String, (first, last): &(u32, u32)| {
        build.traced.get(path).is_some_and(|lines| lines.range(first..=last).next().is_some())
    };
    let mut watched = plan.watch.iter().flat_map(|watch| &watch.functions);
    Heading { errors, is_blind: watched.any(|(path, functions)| !functions.iter().all(|own| is_traced(path, own))) }
}

impl CompiledProject {
    fn inline_lines(&self, build: &Build, path: &str) -> (Vec<RangeInclusive<u32>>, i64) {
        let lines = |bytes: Option<Vec<u8>>| -> Vec<_> {
            Source::parse(path, bytes.unwrap_or_default()).inline_tests().into_iter().map(|test| test.lines).collect()
        };
        if self.setup.toolchain.role(path) != Role::Source {
            return Default::default();
        }
        let unedited = Files { tree: &self.setup.tree, edits: Default::default() }.bytes(path);
        let built = lines(build.edits.get(path).cloned().flatten().map(|file| file.bytes).or(unedited.clone()));
        let first = |tests: &[RangeInclusive<u32>]| tests.last().map_or(1, |lines| i64::from(*lines.start()));
        let shift = first(&built) - first(&lines(unedited));
        (built, shift)
    }

    pub(super) fn run_tests(&self, start: &Start, plan: &Plan) -> Trial {
        let (setup, build) = (&self.setup, self.build_for(start, plan).unwrap_or_default());
        let root = &setup.root;
        let mut trial = Trial {
            checkpoint: build.checkpoint.clone(),
            steps: vec![setup.step(vec!["cat".to_owned(), format!("{root}/report/heading")])],
            collect: plan.collect.clone(),
            access: setup.access(setup.config.network),
            limits: setup.config.limits(),
            is_extra: plan.is_extra,
            ..Trial::default()
        };
        let mut write = |path: &str, bytes: &[u8]| drop(trial.files.insert(path.to_owned(), Some(File::new(bytes))));
        write("report/heading", json!(heading(&build, start, plan)).to_string().as_bytes());
        let canary = build.inventory.tests.iter().find(|test| build.canary.as_ref() == Some(&test.function));
        let (mut inline, is_watched) = (BTreeMap::new(), plan.watch.is_some() || plan.profile);
        for (index, test) in canary.cloned().into_iter().chain(chosen(&build, start, plan)).enumerate() {
            let own = id(&test.file, &test.name);
            let seconds = plan.cpu_seconds_by_test.get(&own).copied().or(plan.cpu_seconds).unwrap_or(LONGEST_SECONDS);
            let shorter = plan.cpu_seconds_after_hang_by_test.get(&own).copied().or(plan.cpu_seconds_after_hang);
            let [seconds, shorter] = [seconds, shorter.unwrap_or(seconds)].map(|own| own.ceil().max(1.0).to_string());
            let (inline, shift) =
                inline.entry(test.file.clone()).or_insert_with(|| self.inline_lines(&build, &test.file)).clone();
            let (notes, is_canary) = (format!("report/{index}"), index == 0 && canary.is_some());
            let notes_path = if is_watched { format!("{root}/{notes}") } else { "/dev/null".to_owned() };
            let label = json!(Label { test: test.clone(), is_canary, notes: notes.clone(), inline, shift }).to_string();
            let (script, stop) = (format!("{root}/setup/run.sh"), format!("{:?}", plan.stop));
            let mut command = vec!["sh".to_owned(), script, label, seconds, shorter, stop, notes_path, test.program];
            command.extend(setup.toolchain.arguments(&test.name, plan.fuzz_seconds));
            let directory = format!("project/{}", test.folder).trim_end_matches('/').to_owned();
            let mut step = Step { directory, may_fail: true, ..setup.step(command) };
            let variables = [
                ("CARGO_MANIFEST_DIR", Some(format!("{root}/{}", step.directory))),
                ("PROVEFIX_MUTANT", build.mutant.map(|number| number.to_string())),
                ("PROVEFIX_WATCH", is_watched.then(|| if plan.profile { "functions" } else { "calls" }.to_owned())),
                ("PROVEFIX_SWAP", plan.swaps.get(index).map(|_| format!("{root}/{notes}"))),
            ];
            step.environment.extend(variables.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
            if let Some(swap) = plan.swaps.get(index) {
                write(&format!("{notes}.old"), &swap.old);
                write(&format!("{notes}.new"), &swap.new);
                for (path, text) in &swap.plant {
                    write(path.strip_prefix(root).unwrap_or(path).trim_start_matches('/'), text.as_bytes());
                }
            }
            trial.collect.extend(is_watched.then_some(notes));
            trial.steps.push(step);
        }
        trial
    }
}
