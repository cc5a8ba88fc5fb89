use super::super::manifest::Manifest;
use super::super::plan::{Plan, Tier};
use super::super::recipe::{Recipe, source_folders};
use super::super::{poetry, requirement::Requirement};
use super::{Files, tree};
use crate::{Error, PythonConfig};

const PYPROJECT: (&str, &str) = (
    "pyproject.toml",
    r#"
    [project]
    name = "My_Project"
    dependencies = ["Requests[socks] >=2"]
    optional-dependencies = { test = ["mock", "my-project[fast]"], fast = ["ujson"], dev = ["ruff"] }
    [dependency-groups]
    test = [{ include-group = "base" }]
    base = ["pytest>=8", { include-group = "test" }]
    "#,
);
const UV_LOCK: (&str, &str) = (
    "uv.lock",
    "package = [
        { name = 'mock', version = '5.0', source = { registry = 'r' } },
        { name = 'forked', version = '1', source = { registry = 'r' } },
        { name = 'forked', version = '2', source = { registry = 'r' } },
        { name = 'sibling', version = '1', source = { editable = '../sibling' } },
    ]",
);

fn plan_with(files: Files<'_>, config: &PythonConfig) -> crate::Result<Plan> {
    let (_scratch, tree) = tree(files);
    Plan::detect(&Manifest::read(&tree)?, config)
}

fn plan(files: Files<'_>) -> Plan {
    plan_with(files, &PythonConfig::default()).unwrap()
}

fn lines<'a>(set: impl IntoIterator<Item = &'a Requirement>) -> Vec<String> {
    set.into_iter().map(ToString::to_string).collect()
}

#[test]
fn groups_and_extras_are_followed_and_the_lock_constrains_them() {
    let plan = plan(&[PYPROJECT, UV_LOCK]);
    assert_eq!(lines(&plan.set.requirements), ["mock", "pytest>=8", "requests[socks]>=2", "ujson"]);
    assert_eq!(lines(&plan.set.constraints), ["mock==5.0"]);
}

#[test]
fn a_test_requirement_file_wins_over_groups_locks_and_declared_versions() {
    let plan = plan(&[PYPROJECT, UV_LOCK, ("requirements-test.txt", "requests==1.0\nmy.project==1\n-e .[fast]")]);
    assert_eq!(lines(&plan.set.requirements), ["pytest", "requests==1.0", "requests[socks]", "ujson"]);
    assert!(plan.set.constraints.is_empty() && plan.pinned.contains("requests"));
}

#[test]
fn requirement_files_are_read_as_they_arrive() {
    let tests = "\u{feff}pytest==7 \\\r\n  --hash=sha256:00  # why\r\n-r more.txt\r\n--constraint=../pins.txt\r\n\
        -e git+https://example.invalid/a.git@v1#egg=a\r\n./plugin\r\n-i https://example.invalid\r\n-r ../../outside.txt";
    let plan = plan(&[
        ("requirements/tests.txt", tests),
        ("requirements/more.txt", "-r tests.txt\nsix; python_version < '3.9'"),
        ("pins.txt", "six[all]<2"),
        ("plugin/setup.py", ""),
    ]);
    assert_eq!(
        lines(&plan.set.requirements),
        ["a @ git+https://example.invalid/a.git@v1", "pytest==7", "six ; python_version < '3.9'"]
    );
    assert_eq!(lines(&plan.set.constraints), ["six<2"]);
    assert!(plan.set.local_packages.contains("plugin"));
    assert!(plan.set.index_options.contains(&"--extra-index-url=https://example.invalid".to_owned()));
    assert_eq!(plan.set.left_out, ["-r ../../outside.txt"]);
}

#[test]
fn an_installer_option_cannot_pass_for_a_requirement() {
    assert_eq!(Requirement::parse("--index-url=https://example.invalid"), None);
    assert_eq!(Requirement::parse("six\n--index-url=https://example.invalid").unwrap().to_string(), "six");
}

#[test]
fn tox_and_setup_py_come_before_development_files() {
    let plan = plan(&[
        ("tox.ini", "[testenv]\ndeps =\n  -r{toxinidir}/more.txt\n  py27: enum34\n\n  pytest<8\ncommands = pytest"),
        ("more.txt", "freezegun"),
        ("setup.py", "setup(install_requires=[], tests_require=['mock', \"a[b]\"])"),
        ("requirements-dev.txt", "sphinx"),
    ]);
    assert_eq!(plan.tier, Tier::TestRunner);
    assert_eq!(lines(&plan.set.requirements), ["a[b]", "freezegun", "mock", "pytest<8", "setuptools<70"]);
}

#[test]
fn poetry_tables_become_standard_requirements() {
    let pyproject = "[tool.poetry.dependencies]\npython = '^3.8'\na = '^0.2.1'\nb = { version = '*', optional = true }\n\
        [tool.poetry.group.dev.dependencies]\nc = { version = '~1.2', extras = ['x'], python = '<3.11' }";
    let requirements = lines(&plan(&[("pyproject.toml", pyproject)]).set.requirements);
    assert_eq!(requirements, ["a>=0.2.1,<0.3", "c[x]>=1.2,<1.3 ; python_version < '3.11'", "pytest"]);
    assert_eq!(poetry::specifier("~2.7 || >= 3.6 <4"), ">=3.6,<4");
}

#[test]
fn configuration_replaces_detection_and_must_name_what_exists() {
    let config = PythonConfig { extras: Some(vec!["dev".to_owned()]), ..PythonConfig::default() };
    let requirements = lines(&plan_with(&[PYPROJECT], &config).unwrap().set.requirements);
    assert_eq!(requirements, ["pytest", "requests[socks]>=2", "ruff"]);
    let config = PythonConfig { requirements: Some(vec!["absent.txt".to_owned()]), ..config };
    assert!(matches!(plan_with(&[PYPROJECT], &config), Err(Error::Manifest { .. })));
}

#[test]
fn a_plain_folder_gets_its_requirements_and_is_put_on_the_path() {
    let files = [("requirements.txt", "flask"), ("src/app/main.py", "")];
    assert_eq!(lines(&plan(&files).set.requirements), ["flask", "pytest"]);
    let (_scratch, tree) = tree(&files);
    assert!(Recipe::detect(&Manifest::read(&tree).unwrap(), &PythonConfig::default()).tool_sets.is_empty());
    assert_eq!(source_folders(&tree, ""), ["src", ""]);
}

#[test]
fn a_pytest_that_cannot_start_is_pinned_only_where_it_can() {
    let pins = |line: &str| lines(&plan(&[("requirements-test.txt", line)]).set.requirements);
    assert!(pins("pytest==6.1.2").contains(&"pytest==6.2.5 ; python_version >= '3.10'".to_owned()));
    assert!(pins("pytest==6.1.2").contains(&"pytest==6.1.2 ; python_version < '3.10'".to_owned()));
    assert_eq!(pins("pytest==7.0"), ["pytest==7.0"]);
}
