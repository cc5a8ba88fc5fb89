use pep440_rs::Version;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use provefix_evidence::{Affected, Bound, File};

use super::rewrite::{Addition, rewritten};
use super::solver::{Move, Moves, Solver};
use super::specifier::raised;
use crate::python::setup::declared::{Declared, admits};
use crate::python::setup::graph::{Graph, Need, Package};
use crate::python::setup::installation::Advised;
use crate::python::setup::poetry;
use crate::python::setup::registry::{Details, Registry, Release};

fn version(text: &str) -> Version {
    text.parse().unwrap()
}

fn declared(path: &str, bytes: impl Into<Vec<u8>>) -> Declared {
    Declared::read(path, Some(&File::new(bytes)))
}

/// Moves `lib` from 1.2 to 1.4.1.
fn moves() -> Moves {
    let moved = Move { from: Some(version("1.2")), to: version("1.4.1"), details: Details::default(), because: None };
    Moves::from([("lib".to_owned(), moved)])
}

fn upgraded(file: &Declared, additions: &[Addition<'_>]) -> String {
    rewritten(file, &moves(), additions)
}

/// Each text has its old and its new part between `«`, `|` and `»`.
fn sides(text: &str) -> [String; 2] {
    let marks = regex::Regex::new(r"«([^|]*)\|([^»]*)»").unwrap();
    ["$1", "$2"].map(|side| marks.replace_all(text, side).into_owned())
}

#[test]
fn each_kind_of_file_changes_in_its_versions_and_nowhere_else() {
    for (path, text) in [
        (
            "requirements.txt",
            "# lib==1.2\nLib[fast] == «1.2|1.4.1»  # pinned\nlibrary==1.2\nlib==0.9; python_version<'3'\n",
        ),
        ("constraints.txt", "other\r\nlib«|>=1.4.1» ; os_name == 'posix'"),
        ("requirements/base.in", "lib>=«1.0|1.4.1», <2, !=1.3\n"),
        (
            "pyproject.toml",
            "[project]\ndescription = \"lib>=1\"\ndependencies = [\n  'lib «~=1.0|>=1.4.1,~=1.0»', # why\n]\n",
        ),
        (
            "pyproject.toml",
            "[dependency-groups]\ntest = [{ include-group = \"a\" }, \"lib (>=«1|1.4.1»,«<1.3|<2») ; os_name == \\\"posix\\\"\"]",
        ),
        (
            "pyproject.toml",
            "[tool.poetry.dependencies]\npython = \"^3.8\"\nlib = { version = \"^«1.0|1.4.1»\", extras = [\"a\"] }\n",
        ),
        ("pyproject.toml", "[tool.poetry.group.test.dependencies]\nLIB = \"«1.2|1.4.1»\"\n"),
        ("Pipfile", "[packages]\nlib = \"«*|>=1.4.1»\"\n"),
        (
            "setup.cfg",
            "[metadata]\nname = lib\n[options]\ninstall_requires =\n\tlib«>1|>=1.4.1»\n[options.extras_require]\na = lib==«1.2|1.4.1»\n",
        ),
        (
            "setup.py",
            "# 'lib>=1'\nNEEDS = ['lib>=«1|1.4.1»']\nsetup(packages=['lib'], extras_require={'lib': [\"lib«|>=1.4.1»\"]})\n",
        ),
    ] {
        let [before, after] = sides(text);
        let (old, new) = (declared(path, before), declared(path, after.clone()));
        assert_eq!(upgraded(&old, &[]), after);
        assert_eq!((&old.content.sources, &old.content.packaging), (&new.content.sources, &new.content.packaging));
    }
}

#[test]
fn a_package_that_no_file_names_is_written_beside_its_parent() {
    for (path, text) in [
        ("requirements.txt", "«|lib==1.4.1\r\n»parent==2\r\n"),
        ("pyproject.toml", "[project]\ndependencies = [\n    «|\"lib>=1.4.1\",\n    »\"parent\"\n]\n"),
        ("pyproject.toml", "[tool.poetry.dependencies]\n«|lib = \">=1.4.1\"\n»parent = \"^2\"\n"),
        ("setup.py", "setup(install_requires=[«|'lib>=1.4.1', »'parent'])\n"),
    ] {
        let [before, after] = sides(text);
        assert_eq!(upgraded(&declared(path, before), &[Addition { name: "lib", beside: "parent" }]), after);
    }
}

#[test]
fn what_is_no_plain_requirement_is_a_source_or_packaging() {
    for (path, text, is_source) in [
        ("requirements.txt", "lib==1«| --index-url=http://localhost»\n", true),
        ("requirements.txt", "lib==1 # why«|\r--no-binary :all:»\n", true),
        ("requirements.txt", "# why \\\n«|-f wheels»\n", true),
        ("requirements.txt", "«|-r http://localhost/more.txt»\n", true),
        ("pyproject.toml", "[project]\ndependencies = [\"lib«| \\u0040 git+http://localhost»\"]", true),
        ("pyproject.toml", "«|tool.uv.sources.lib.path = 'lib'»", true),
        ("pyproject.toml", "[tool.poetry.dependencies]\nlib = { «version = '1'|git = 'lib'» }", true),
        ("pyproject.toml", "[build-system]\nrequires = ['setuptools'«|, 'other'»]", true),
        ("pyproject.toml", "[build-system]\nbackend-path = [«|'.'»]", false),
        (
            "uv.lock",
            "[[package]]\nname = 'lib'\nversion = '1'\nsource = { «registry|git» = 'http://localhost/«a|b»' }",
            true,
        ),
        ("uv.lock", "[[package]]\nname = 'lib'\nwheels = [{ url = 'http://localhost:«1|2»/lib.whl' }]", true),
        ("setup.cfg", "[options]\n«|dependency_links = wheels»\n", false),
        ("setup.py", "setup(install_requires=['lib'«|, 'other @ http://localhost'»])", true),
        ("setup.py", "setup(install_requires=['lib'«|, f'{run()}'»])", false),
        ("setup.py", "«|# coding: utf-7»\nsetup()", false),
    ] {
        let [old, new] = sides(text).map(|text| declared(path, text).content);
        assert_eq!(old.sources != new.sources, is_source, "{text}");
        assert!(is_source || old.packaging != new.packaging, "{text}");
    }
}

#[test]
fn what_a_locks_tool_moved_unasked_is_told() {
    let lock = |versions: [&str; 3]| {
        let entry = |(name, version)| format!("[[package]]\nname = '{name}'\nversion = '{version}'\n");
        declared("uv.lock", ["lib", "kept", "other"].into_iter().zip(versions).map(entry).collect::<String>())
    };
    let notes = super::unasked_moves(&lock(["1.2", "1", "1"]), &lock(["1.4.1", "1", "2"]), &moves());
    assert_eq!(notes, ["The tool that writes `uv.lock` also moved other from 1 to 2."]);
}

/// Each release of each package, with its needs.
struct Releases(Vec<(String, u64, Vec<Need>)>);

impl Registry for Releases {
    fn releases(&self, name: &str) -> crate::Result<Vec<Release>> {
        let own = self.0.iter().filter(|release| release.0 == name);
        Ok(own.map(|release| Release { version: Version::new([release.1]), python: String::new() }).collect())
    }

    fn details(&self, name: &str, version: &Version) -> crate::Result<Option<Details>> {
        let release = self.0.iter().find(|release| release.0 == name && Version::new([release.1]) == *version);
        Ok(release.map(|release| Details { needs: release.2.clone(), ..Details::default() }))
    }
}

fn need(package: usize, specifier: String) -> Need {
    Need { name: format!("p{package}"), specifier, ..Need::default() }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_raised_range_starts_at_its_floor(
        range in r"(\*|(==|>=|>|\^|~|~=)?[01]\.[0-2](\.[01])?|==[01](\.[0-2])?\.\*|\^0\.1 \|\| \^1\.0)(, ?<=?[1-3](\.[0-4])?)?",
        floor in r"[12]\.[3-4](\.[1-2])?",
        earlier in r"[01]\.[0-2]",
    ) {
        let new = poetry::specifier(&raised(&range, &version(&floor)));
        prop_assert!(new.parse::<pep440_rs::VersionSpecifiers>().is_ok(), "{new}");
        prop_assert!(admits(&new, &version(&floor)) && !admits(&new, &version(&earlier)), "{new}");
    }

    #[test]
    fn any_file_is_read_and_written_back_byte_for_byte(
        path in prop::sample::select(vec!["requirements.txt", "setup.py", "setup.cfg", "pyproject.toml", "uv.lock"]),
        text in r#"(lib|==1\.2|\[options\]\n|install_requires ?=|[-\[\]'"\\#;, \n\ré])*"#,
        encoding in 0..4,
    ) {
        let bytes: Vec<u8> = match encoding {
            0 => text.into(),
            1 => format!("\u{feff}{text}").into(),
            2 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.chars().map(|letter| letter as u8).collect(),
        };
        let file = declared(path, bytes.clone());
        prop_assert_eq!(&file.text.encode(&file.text.text).bytes, &bytes);
        prop_assert_eq!(declared(path, upgraded(&file, &[])).content.mentions.len(), file.content.mentions.len());
    }

    /// In a chain of three packages, each release has a cap on the next, and caps only rise.
    #[test]
    fn the_solver_finds_the_least_versions_that_fit_whenever_there_are_any(
        steps in prop::collection::vec(prop::collection::vec(0..2_u64, 5), 2),
        fixed in 2..=5_u64,
    ) {
        let cap = |package: usize, release: u64| 1 + steps[package][1..release as usize].iter().sum::<u64>();
        let needs = |package: usize, release| Vec::from_iter((package < 2).then(|| need(package + 1, format!("<={}", cap(package, release)))));
        let releases = (0..3).flat_map(|package| (1..=5).map(move |release| (format!("p{package}"), release, needs(package, release))));
        let installed = |package| (format!("p{package}"), Package { version: "1".into(), needs: needs(package, 1), plugin: false });
        let graph = Graph { packages: (0..3).map(installed).collect(), roots: vec![need(0, String::new())] };
        let ranges = vec![vec![Bound::Introduced("0".into()), Bound::Fixed(fixed.to_string())]];
        let (registry, python) = (Releases(releases.collect()), version("3.11"));
        let mut solver = Solver::new(&registry, &graph, &python);
        let solved = solver.leave(&Advised { name: "p2".into(), entries: vec![&Affected { ranges, ..Affected::default() }] });

        let least = |package, child| (1..=5).find(|release| cap(package, *release) >= child);
        let expected = least(1, fixed).and_then(|middle| Some([least(0, middle)?, middle, fixed]));
        let found = solved.ok().map(|()| ["p0", "p1", "p2"].map(|name| solver.graph.version(name).unwrap().release()[0]));
        prop_assert_eq!(found, expected);
    }
}
