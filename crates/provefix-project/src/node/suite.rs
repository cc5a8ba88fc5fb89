//! Which runner takes which test files, and with what arguments.

use std::collections::BTreeMap;

use provefix_sandbox::Tree;
use serde::Serialize;
use serde_json::Value;

use super::NodeLayout;
use super::manifest::{Manifests, asked, text};
use super::script::{Command, commands};
use crate::paths::{name, pattern};
use crate::{Layout, Role};

pattern!(IMPORT, r#"(?:from|require\()\s*['"](node:test|tape|tape-[\w/-]+|tap|vitest|@jest/globals|mocha|uvu)['"]"#);

/// Options that take the next word as their value.
const VALUED: &str = "-r --require --import --loader --experimental-loader -C --conditions -R --reporter -t --timeout -u --ui \
    -s --slow --file -c --config --extension --compilers --opts -g --grep -n --node-option --ignore --exclude --env \
    --environment --dir --root --pool --project --test-reporter --test-reporter-destination -w --maxWorkers";
/// Options that would stop a run early, repeat it, spread it over processes or report it elsewhere.
const DROPPED: &str = "-R --reporter -b --bail -w --watch --watchAll -p --parallel --coverage --maxWorkers -i --runInBand --ci \
    --test --test-reporter --test-reporter-destination --experimental-test-coverage --test-concurrency --forbid-pending";
const BUILDERS: [&str; 9] = ["tsc", "tsup", "tshy", "babel", "rollup", "esbuild", "swc", "unbuild", "tsdown"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    Vitest,
    Jest,
    Mocha,
    Node,
    Tape,
    /// A file that is one test, and passes by its exit code.
    Script,
}

impl Runner {
    fn named(word: &str) -> Option<Self> {
        match name(word).trim_start_matches('_').trim_end_matches(".js") {
            "vitest" => Some(Self::Vitest),
            "jest" | "globals" => Some(Self::Jest),
            "mocha" | "ts-mocha" => Some(Self::Mocha),
            "node:test" | "--test" => Some(Self::Node),
            "tap" | "uvu" => Some(Self::Script),
            _ if name(word) == "tape" || word.starts_with("tape-") => Some(Self::Tape),
            _ => None,
        }
    }

    /// Whether it finds its files by itself, and takes many in one run.
    fn collects(self) -> bool {
        matches!(self, Self::Vitest | Self::Jest | Self::Mocha)
    }
}

/// One start of a runner.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub runner: Runner,
    directory: String,
    /// With `None`, those that the runner finds.
    files: Option<Vec<String>>,
    arguments: Vec<String>,
    environment: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
struct Package {
    /// Without files, and with the options of its test script.
    run: Run,
    /// The script's other arguments.
    operands: Vec<String>,
    is_scripted: bool,
    has_tsx: bool,
}

#[derive(Clone, Debug)]
pub struct Suite {
    packages: Vec<Package>,
    /// Each script that has to run before the tests, after its package's folder.
    pub builds: Vec<(String, String)>,
}

/// The runner for a new test in this tree.
pub fn runner_of(tree: &Tree) -> Option<Runner> {
    Some(Suite::read(tree, &Manifests::read(tree).ok()?).packages[0].run.runner)
}

impl Package {
    fn read(directory: &str, manifest: &Value, root: &Value) -> Self {
        let commands = commands(manifest, "test", 0);
        let position = |command: &Command| command.words.iter().position(|word| Runner::named(word).is_some());
        let is_node = |word: &String| matches!(name(word), "node" | "tsx" | "ts-node");
        let by_runner = commands.iter().find_map(|command| Some((command, position(command)?)));
        let found = by_runner
            .or_else(|| commands.iter().rev().find_map(|own| Some((own, own.words.iter().position(is_node)?))));
        let declares = |package: &str| asked(manifest).chain(asked(root)).any(|(name, _)| name == package);
        let declared = ["vitest", "jest", "mocha"].into_iter().filter(|name| declares(name)).find_map(Runner::named);
        let runner =
            found.map_or(declared, |(command, index)| Runner::named(&command.words[index])).unwrap_or(Runner::Script);
        let (mut arguments, mut operands) = (Vec::new(), Vec::new());
        // The options of Node itself may come before `--test`.
        let skipped = |(command, index): (&Command, usize)| {
            if runner == Runner::Node { command.words.iter().position(is_node).unwrap_or(index) } else { index }
        };
        let mut words =
            found.iter().flat_map(|own| &own.0.words[skipped(*own) + 1..]).filter(|word| *word != "--").cloned();
        while let Some(word) = words.next() {
            let is_in = |list: &str| list.split_whitespace().any(|own| Some(own) == word.split('=').next());
            let value = (is_in(VALUED) && !word.contains('=')).then(|| words.next()).flatten();
            let is_for_node = matches!(&*word, "-r" | "--require")
                || !matches!(runner, Runner::Tape) && (runner != Runner::Script || by_runner.is_none());
            if !word.starts_with('-') {
                operands.push(word);
            } else if !is_in(DROPPED) && is_for_node {
                arguments.extend([word].into_iter().chain(value));
            }
        }
        let environment = found.map(|(command, _)| command.environment.clone()).unwrap_or_default();
        let run = Run { runner, directory: directory.to_owned(), files: None, arguments, environment };
        Self { run, operands, is_scripted: found.is_some(), has_tsx: declares("tsx") }
    }

    fn run_of(&self, file: &str, source: &str) -> Run {
        let imported = IMPORT.captures(source).and_then(|found| Runner::named(&found[1]));
        let runner = imported.unwrap_or(if self.run.runner.collects() { self.run.runner } else { Runner::Script });
        let mut run = Run { runner, files: Some(vec![file.to_owned()]), ..self.run.clone() };
        if runner != self.run.runner && (runner.collects() || self.run.runner.collects()) {
            run.arguments.clear();
        }
        if !runner.collects() && self.has_tsx && file.trim_end_matches('x').ends_with("ts") {
            run.arguments.extend(["--import", "tsx"].map(String::from));
        }
        run
    }

    /// Whether the test script names the file, a folder around it or a pattern that it fits.
    fn names(&self, file: &str) -> bool {
        let fits = |operand: &String| {
            let pattern = regex::escape(operand.trim_start_matches("./").trim_end_matches('/'));
            let pattern = pattern
                .replace(r"\*\*/", "(.*/)?")
                .replace(r"\*", "[^/]*")
                .replace(r"\{", "(")
                .replace(r"\}", ")")
                .replace(',', "|");
            let pattern = regex::Regex::new(&format!(r"^{pattern}(/.*|\.js)?$"));
            pattern.is_ok_and(|pattern| pattern.is_match(&file[self.run.directory.len()..]))
        };
        self.operands.iter().any(fits)
    }
}

impl Suite {
    pub fn read(tree: &Tree, manifests: &Manifests) -> Self {
        let packages = manifests.0.iter().map(|(folder, manifest)| Package::read(folder, manifest, manifests.root()));
        let mut builds = Vec::new();
        for (folder, manifest) in &manifests.0 {
            let compiles = |command: &Command| {
                command.words.first().is_some_and(|word| BUILDERS.contains(&name(word)))
                    && !command.words.iter().any(|word| word == "--noEmit")
            };
            let before_tests = commands(manifest, "test", 0).into_iter().find(compiles).map(|command| command.script);
            let main = manifest["main"].as_str().map(|main| format!("{folder}{}", main.trim_start_matches("./")));
            let is_unbuilt = main.is_some_and(|main| !tree.paths().any(|path| path.starts_with(&main)));
            // Tests that are transpiled as they load take the source, unless another workspace imports this one.
            let has_typed_tests = tree.paths().any(|path| path.ends_with(".ts") && NodeLayout.role(path) == Role::Test);
            let is_needed =
                is_unbuilt && (!has_typed_tests || !folder.is_empty()) && manifest["scripts"]["build"].is_string();
            let script = before_tests.filter(|own| own != "test").or(is_needed.then(|| "build".to_owned()));
            builds.extend(script.map(|script| (folder.clone(), script)));
        }
        Self { packages: packages.collect(), builds }
    }

    fn package_of(&self, file: &str) -> &Package {
        let around = self.packages.iter().rfind(|own| own.is_scripted && file.starts_with(&own.run.directory));
        around.unwrap_or(&self.packages[0])
    }

    /// Whether a start takes most of a second.
    pub fn is_heavy(&self) -> bool {
        !self.builds.is_empty()
            || self.packages.iter().any(|own| matches!(own.run.runner, Runner::Vitest | Runner::Jest))
    }

    pub fn runs_of(&self, files: &[String], source: impl Fn(&str) -> String) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for run in files.iter().map(|file| self.package_of(file).run_of(file, &source(file))) {
            let is_alike = |known: &&mut Run| {
                run.runner.collects() && (known.runner, &known.directory) == (run.runner, &run.directory)
            };
            match runs.iter_mut().find(is_alike).and_then(|known| known.files.as_mut()) {
                Some(files) => files.extend(run.files.into_iter().flatten()),
                None => runs.push(run),
            }
        }
        runs
    }

    pub fn whole(&self, tree: &Tree) -> Vec<Run> {
        // A root that runs the tests itself runs those of its workspaces too.
        let has_all = self.packages[0].is_scripted && self.packages[0].run.runner.collects();
        let has_members = self.packages[1..].iter().any(|own| own.is_scripted);
        let chosen = self
            .packages
            .iter()
            .filter(|own| if has_all || !has_members { own.run.directory.is_empty() } else { own.is_scripted });
        let collected = chosen.filter(|own| own.run.runner.collects());
        let collected =
            collected.map(|own| Run { arguments: [&own.run.arguments[..], &own.operands].concat(), ..own.run.clone() });
        let is_test = |path: &&str| {
            let package = self.package_of(path);
            let is_meant = || match package.operands.is_empty() {
                true => IMPORT.is_match(&text(tree, path)) || package.run.runner == Runner::Node,
                false => package.names(path),
            };
            !has_all
                && !package.run.runner.collects()
                && NodeLayout.role(path) == Role::Test
                && NodeLayout.holds_tests(path)
                && is_meant()
        };
        let files: Vec<String> = tree.paths().filter(is_test).map(str::to_owned).collect();
        collected.chain(self.runs_of(&files, |path| text(tree, path))).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn package(scripts: Value) -> Package {
        Package::read("", &json!({ "scripts": scripts }), &Value::Null)
    }

    #[test]
    fn the_runner_is_found_behind_other_scripts_and_keeps_only_harmless_options() {
        let own = package(
            json!({ "test": "eslint . && npm run unit", "unit": "NODE_ENV=test nyc mocha --bail -R dot -r ./env test/" }),
        );
        assert_eq!(
            (own.run.runner, own.run.arguments, own.operands),
            (Runner::Mocha, vec!["-r".into(), "./env".into()], vec!["test/".into()])
        );
        assert_eq!(own.run.environment["NODE_ENV"], "test");
    }

    #[test]
    fn a_script_names_files_by_folder_and_by_pattern() {
        let own = package(json!({ "test": "tape 'test/**/*.{js,mjs}' extra" }));
        assert!(
            own.names("test/a/b.mjs") && own.names("test/b.js") && own.names("extra/c.js") && !own.names("test/b.ts")
        );
    }

    #[test]
    fn no_script_makes_the_reader_panic() {
        let words =
            ["npm", "run", "test", "node", "--test", "mocha", "-r", "&&", "|", "'", "\"a b\"", "A=1", "{", "é", "--"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let script: Vec<_> = (0..random.usize(..8)).filter_map(|_| random.choice(words)).collect();
            let own = package(json!({ "test": script.join(" ") }));
            assert!(
                own.run.arguments.first().is_none_or(|word| word.starts_with('-')) && !own.names("x.js"),
                "{script:?}"
            );
        }
    }
}
