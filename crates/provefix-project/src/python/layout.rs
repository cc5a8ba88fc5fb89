use std::collections::BTreeSet;

use provefix_evidence::{File, FileChange};
use provefix_sandbox::Tree;

use crate::paths::{CI_SETTINGS, name, pattern};
use crate::script::is_script;
use crate::{Layout, PythonConfig, Reach, Role};

pattern!(TEST_FILE, r"(^|/)(tests?(_[^/]*)?|[^/]*_tests?)\.py$");
pattern!(TEST_FOLDER, r"^(tests?|testing|testsuite|(unit|integration|functional)_?tests?|tests?_\w+|specs?)$");
pattern!(
    SETTINGS,
    r"(?x)(^|/)(\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|(site|user)customize(\.py$|/.*)
      |[^/]*\.(pth|pyc|pyo|so)|\.python-version|entry_points\.txt)$"
);
pattern!(
    pub MANIFEST,
    r"(?x)^(pyproject\.toml|setup\.(py|cfg)|MANIFEST\.in|Pipfile|pylock\.toml|[^/]*\.lock)$
      |(^|/)([^/]*(requirements|constraints)[^/]*|requirements/[^/]*)\.(txt|in)$"
);
pattern!(
    PROSE,
    r"(?x)^(docs?|changelog\.d|changes|news|newsfragments)/|\.(md|rst)$|\.egg-info/
      |^(?i:changes|changelog|history|news|authors|contributors|readme|licen[cs]e|notice|todo|pkg-info)(\.txt)?$"
);
pattern!(MEMBER_MANIFEST, r"/(pyproject\.toml|setup\.cfg)$");
pattern!(FRAMEWORK, r"^\s*(import|from)\s+(pytest|unittest|nose|django\.test|rest_framework\.test)\b");
pattern!(RUNNER_SECTION, r"^\[+(tool[.:])?\s*(pytest|coverage|tox)|pytest11");
pattern!(RUNNER_HOOK, r"\bdef\s+pytest_\w+|\bpytest_\w+\s*=|\bcollect_ignore|\bautouse\b");

#[derive(Clone)]
pub struct PythonLayout {
    /// Folders with a name for tests that do hold some; `django/test` is product code.
    test_folders: BTreeSet<String>,
    packages: BTreeSet<String>,
    /// Modules named `test.py` or `tests.py` that use no test framework, such as a test client.
    named_like_tests: BTreeSet<String>,
    home: String,
}

impl PythonLayout {
    pub fn new(tree: &Tree) -> Self {
        let test_folders = tree
            .paths()
            .filter(|path| path.contains("test") && TEST_FILE.is_match(path))
            .flat_map(folders)
            .filter(|folder| TEST_FOLDER.is_match(name(folder)))
            .map(str::to_owned)
            .collect();
        let packages = tree.paths().filter_map(|path| path.strip_suffix("/__init__.py")).map(str::to_owned).collect();
        let uses_no_framework =
            |path: &&str| !lines(&tree.read(path).ok().flatten()).iter().any(|line| FRAMEWORK.is_match(line));
        let bare = tree.paths().filter(|path| path.ends_with("/test.py") || path.ends_with("/tests.py"));
        let named_like_tests = bare.filter(uses_no_framework).map(str::to_owned).collect();
        Self { test_folders, packages, named_like_tests, home: String::new() }
    }

    pub fn with_home(self, config: &PythonConfig) -> Self {
        Self { home: config.project.as_ref().map(|folder| format!("{folder}/")).unwrap_or_default(), ..self }
    }

    /// As by its role, but quick for the many paths that cannot be one.
    pub fn is_test(&self, path: &str) -> bool {
        (path.contains("test") || path.contains("spec")) && self.role(path) == Role::Test
    }

    fn in_test_folder(&self, path: &str) -> bool {
        folders(path).any(|folder| name(folder) == "tests" || self.test_folders.contains(folder))
    }
}

impl Layout for PythonLayout {
    fn role(&self, path: &str) -> Role {
        // In a monorepo they can steer the runner, and a change to them is not installed.
        let is_of_member = !self.home.is_empty() && MEMBER_MANIFEST.is_match(path);
        if SETTINGS.is_match(path) || CI_SETTINGS.is_match(path) || is_of_member {
            Role::Settings
        } else if MANIFEST.is_match(path) {
            Role::Manifest
        } else if (TEST_FILE.is_match(path) && !self.named_like_tests.contains(path))
            || name(path) == "conftest.py"
            || self.in_test_folder(path)
        {
            Role::Test
        } else if PROSE.is_match(path)
            && !(path.ends_with(".py") && folders(path).any(|folder| self.packages.contains(folder)))
        {
            Role::Prose
        } else {
            Role::Source
        }
    }

    fn holds_tests(&self, path: &str) -> bool {
        path.ends_with(".py") && !matches!(name(path), "conftest.py" | "__init__.py") && !is_script(path)
    }

    fn steers_runner(&self, change: &FileChange) -> Option<String> {
        if name(&change.path) == "conftest.py" {
            let hook = changed_lines(change).into_iter().find(|line| RUNNER_HOOK.is_match(line))?;
            return Some(format!("`{}` acts on every test", hook.trim()));
        }
        (self.role(&change.path) == Role::Manifest && runner_sections(&change.before) != runner_sections(&change.after))
            .then(|| "the test runner's section differs".to_owned())
    }

    fn alters_installation(&self, change: &FileChange) -> bool {
        super::setup::alters_installation(change)
    }

    fn home(&self) -> &str {
        &self.home
    }

    fn is_divisible(&self) -> bool {
        true
    }

    fn reach(&self, tree: &Tree, changed: &BTreeSet<String>) -> Option<Reach> {
        let is_module = |path: &String| path.ends_with(".py") && self.role(path) == Role::Source;
        changed.iter().all(is_module).then(|| super::imports::reach(tree, self, changed))
    }
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn lines(file: &Option<File>) -> Vec<String> {
    file.iter()
        .flat_map(|file| String::from_utf8_lossy(&file.bytes).lines().map(str::to_owned).collect::<Vec<_>>())
        .collect()
}

fn changed_lines(change: &FileChange) -> Vec<String> {
    let [before, after] = [&change.before, &change.after].map(|file| BTreeSet::from_iter(lines(file)));
    before.symmetric_difference(&after).cloned().collect()
}

fn runner_sections(file: &Option<File>) -> Vec<String> {
    let mut inside = false;
    let mut kept = lines(file);
    kept.retain(|line| {
        if line.starts_with('[') {
            inside = RUNNER_SECTION.is_match(line);
        }
        !line.trim().is_empty() && (inside || line.contains("pytest11"))
    });
    kept
}
