//! Rust packages and workspaces, built by cargo.

mod layout;
mod output;
mod tools;

use std::collections::BTreeSet;

use provefix_sandbox::Tree;

use self::layout::table;
use crate::compiled::{Facts, Files, Inventory, Report, Test, Toolchain, Tools, text_of};
use crate::host::Host;
use crate::paths::pattern;
use crate::{Config, Layout, Result, Role};

pattern!(INTEGRATION_TEST, r"^(.*/)?(tests/([^/]+)(?:\.rs|/main\.rs))$");
pattern!(DEBUG_ASSERTION, r"\bdebug_assert(_eq|_ne)?!");
pattern!(LOCKED, r#"(?m)^name = "(.+)"\r?\nversion = "(.+)""#);

static FACTS: Facts = Facts {
    ecosystem: "crates.io",
    extension: ".rs",
    lock: "Cargo.lock",
    guest: &[
        ("tool.sh", include_str!("guest/tool.sh")),
        ("rustc.sh", include_str!("guest/rustc.sh")),
        ("tap.rs", include_str!("guest/tap.rs")),
    ],
    chosen_mutant: "provefix_tap::mutant()",
    not_checked: &[
        "Documentation tests, tests with a harness of their own, features that the build does not turn on, and a release \
         build, in which an overflow does not panic.",
        "Undefined behaviour that neither crashes nor fails a test: no sanitizer ran.",
        "What a call does besides returning, results of the project's own types, inputs in files, and neighbouring \
         functions with the same flaw.",
    ],
};

pub(crate) struct Rust;

impl Toolchain for Rust {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn tools(&self, host: &Host, tree: &Tree, config: &Config, root: &str) -> Result<Tools> {
        tools::find(host, tree, config, root)
    }

    fn registry(&self, host: &Host) -> Tools {
        tools::registry(host)
    }

    fn package_name(&self, tree: &Tree) -> Option<String> {
        Some(table(&text_of(tree, "Cargo.toml")).get("package")?.get("name")?.as_str()?.to_owned())
    }

    fn locked(&self, lock: &str) -> Vec<(String, String, u32)> {
        let line = |own: &regex::Captures<'_>| lock[..own.get(0).map_or(0, |all| all.end())].lines().count() as u32;
        LOCKED.captures_iter(lock).map(|own| (own[1].to_owned(), own[2].to_owned(), line(&own))).collect()
    }

    fn adapt(&self, files: &mut Files<'_>, test_files: &[String]) {
        // Users do not get a `debug_assert!`, so no test may pass thanks to a new one.
        let changed = files.edits.keys().filter(|path| self.role(path) == Role::Source && path.ends_with(".rs"));
        for path in changed.cloned().collect::<Vec<_>>() {
            let (old, new) = (text_of(files.tree, &path), files.text(&path));
            let is_new = |line: &str| DEBUG_ASSERTION.is_match(line) && !old.contains(line.trim());
            let disarm =
                |line| if is_new(line) { DEBUG_ASSERTION.replace_all(line, "stringify!") } else { line.into() };
            if new.lines().any(is_new) {
                let text: String = new.split_inclusive('\n').map(disarm).collect();
                files.write(&path, text.replace("=> stringify!", "=> _ = stringify!"));
            }
        }
        // A published manifest lists its tests, and cargo then looks for no others.
        for test in test_files
            .iter()
            .filter(|path| !files.tree.contains(path))
            .filter_map(|path| INTEGRATION_TEST.captures(path))
        {
            let path = format!("{}Cargo.toml", test.get(1).map_or("", |folder| folder.as_str()));
            let manifest = files.text(&path);
            if manifest.contains("autotests = false") && !manifest.contains(&test[2]) {
                files.write(&path, format!("{manifest}\n[[test]]\nname = {:?}\npath = {:?}\n", &test[3], &test[2]));
            }
        }
    }

    fn plant_canary(&self, files: &mut Files<'_>, test_file: &str, name: &str) {
        let canary = format!("\n#[test]\n#[allow(non_snake_case)]\nfn {name}() {{ panic!() }}\n");
        files.write(test_file, files.text(test_file) + &canary);
    }

    fn targets(&self, test_files: &[String], known: &[Test]) -> Vec<String> {
        let target = |path: &String| {
            let new = || {
                Some(vec![format!(
                    "--test={}",
                    &INTEGRATION_TEST.captures(path).filter(|_| !path.contains("src/"))?[3]
                )])
            };
            known.iter().find(|test| test.file == *path).map(|test| test.target.clone()).or_else(new)
        };
        let targets: Option<BTreeSet<Vec<String>>> = test_files.iter().map(target).collect();
        targets.into_iter().flatten().flatten().collect()
    }

    fn inventory(&self, output: &str, files: &Files<'_>, root: &str) -> Inventory {
        output::inventory(output, files, root)
    }

    fn arguments(&self, name: &str, _: Option<u64>) -> Vec<String> {
        ["--exact", name, "--nocapture"].map(String::from).into()
    }

    fn reports(&self, test: &Test, output: &str, _: &str) -> Vec<Report> {
        Vec::from_iter(output::report(test, output))
    }
}
