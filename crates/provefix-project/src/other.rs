//! A project in any other language: the user's commands build and test it, and nothing reads its syntax.

use std::collections::BTreeSet;

use provefix_evidence::{Edits, FileChange};
use provefix_sandbox::Tree;

use crate::command::{Ecosystem, Recipe};
use crate::config::paths;
use crate::paths::{CI_SETTINGS, pattern};
use crate::{Config, Error, Layout, Role, Sample, is_reproducer};

pattern!(
    BUILD,
    r"(?x)(^|/)((GNUm|M|m)akefile(\.PL)?|Build\.PL|cpanfile|pom\.xml|(build|settings)\.(gradle(\.kts)?|sbt|xml|zig)|gradle\.properties
      |Gemfile(\.lock)?|Rakefile|\.rspec|composer\.(json|lock)|phpunit\.xml(\.dist)?|mix\.(exs|lock)|Package\.swift|\.proverc
      |package(-lock)?\.json|Cargo\.(toml|lock)|go\.(mod|sum)|[^/]*\.(gemspec|cabal|csproj|fsproj|sln|props|mk))$|(^|/)\.mvn/"
);
pattern!(TEST, r"(^|/)((?i:tests?|specs?|testdata)|t)/|(^|/)(test_[^/]*|[^/]*([_.-](test|spec)|Tests?))\.\w+$");
pattern!(PROSE, r"^docs?/|\.(md|rst|adoc)$|(^|/)(?i:changes|changelog|readme|licen[cs]e|copying)(\.txt)?$");

pub(crate) struct Other;

/// It holds the scripts that the commands name. A test that they name is still a test.
struct OtherLayout(BTreeSet<String>);

impl Layout for OtherLayout {
    fn role(&self, path: &str) -> Role {
        if CI_SETTINGS.is_match(path) || BUILD.is_match(path) || (self.0.contains(path) && !TEST.is_match(path)) {
            Role::Settings
        } else if is_reproducer(path) || TEST.is_match(path) {
            Role::Test
        } else if PROSE.is_match(path) {
            Role::Prose
        } else {
            Role::Source
        }
    }

    fn holds_tests(&self, path: &str) -> bool {
        is_reproducer(path)
    }

    fn steers_runner(&self, _: &FileChange) -> Option<String> {
        None
    }

    fn alters_installation(&self, _: &FileChange) -> bool {
        false
    }
}

impl Ecosystem for Other {
    fn layout(&self, tree: &Tree, config: &Config) -> Box<dyn Layout> {
        let scripts = paths(&config.gates.build).filter(|path| path.ends_with(".sh")).chain(paths(&config.gates.tests));
        Box::new(OtherLayout(
            scripts.chain(paths(&config.gates.protocol)).filter(|path| tree.contains(path)).map(String::from).collect(),
        ))
    }

    fn recipe(&self, _: &Tree, config: &Config, _: &str) -> Result<Recipe, Error> {
        let gates = config.gates.clone();
        if gates.tests.is_empty() {
            return Err(Error::UnknownLanguage);
        }
        Ok(Recipe {
            versions: "true".to_owned(),
            built_sources: "true".to_owned(),
            build: gates.build,
            reproducer: gates.reproducer,
            tests: gates.tests,
            junit: gates.junit.map(|path| format!("project/{path}")),
            ..Recipe::default()
        })
    }

    fn not_checked(&self) -> &'static [&'static str] {
        &[
            "provefix does not read this language. So `policy` cannot see new abilities, such as a look at the test \
             runner, nor a skip that is added to a test.",
            "For the same reason there are no variants, no probes, no comparison of behaviour and no mutants but reverted \
             hunks. A patch that stops only its test's input passes, and so does a test that reads the source text.",
        ]
    }

    fn dependents(&self, _: &Tree, _: &[&str]) -> Vec<String> {
        Vec::new()
    }

    fn tap(&self, _: &Tree, _: &str) -> Edits {
        Edits::new()
    }

    fn samples(&self, _: &Tree, _: &BTreeSet<String>) -> Vec<Sample> {
        Vec::new()
    }
}
