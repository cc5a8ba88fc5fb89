//! Advisories about a dependency, and patches that change what is installed.

use std::process::Command;

use serde_json::json;

use crate::case::Case;
use crate::folder::Folder;
use crate::index::{INDEX, wheel_name};
use crate::outcome::Outcome;

const TEST: [&str; 2] = ["--test", "test_flaw.py"];

/// `shelf` has a flaw before 1.2, and that release is yanked.
fn notes() -> Case {
    advisory(Case::new("notes", "CWE-22", "test_dependency.py"), "shelf", &[("introduced", "0"), ("fixed", "1.2")])
}

fn advisory(case: Case, package: &str, events: &[(&str, &str)]) -> Case {
    let events: Vec<_> = events.iter().map(|(kind, version)| json!({ *kind: version })).collect();
    let ranges = json!([{ "type": "ECOSYSTEM", "events": events }]);
    let affected = json!([{ "package": { "ecosystem": "PyPI", "name": package }, "ranges": ranges }]);
    let record = json!({ "id": "TEST-1-1", "affected": affected, "database_specific": { "cwe_ids": ["CWE-22"] } });
    case.folder.write("advisory.json", record.to_string());
    case
}

fn command(case: &Case, arguments: &[&str]) -> Command {
    let mut command = case.command(arguments);
    INDEX.serve(command.args(["-C", "project", "--artifacts", "runs"]));
    command
}

fn fix(case: &Case, arguments: &[&str]) -> Outcome {
    Outcome::of(command(case, &["fix", "advisory.json", "--json"]).args(arguments))
}

fn verify(case: &Case, arguments: &[&str]) -> Outcome {
    Outcome::of(
        command(case, &["verify", "--json", "--finding", "advisory.json", "--patch", "patch.diff"]).args(arguments),
    )
}

fn requiring(text: &str) -> impl FnOnce(&Folder) {
    move |project| project.write("requirements.txt", text)
}

fn hashed(version: &str, hash_of: &str) -> String {
    let hash = INDEX.hash("shelf", hash_of);
    format!("\u{feff}# Compiled.\r\nShelf=={version} \\\r\n    --hash=sha256:{hash}\r\n    # via notes\r\n")
}

#[test]
fn the_smallest_upgrade_is_verified_with_its_hashes_and_the_files_own_line_endings() {
    let case = notes().base(requiring(&hashed("1.0", "1.0")));
    let outcome = fix(&case, &[TEST[0], TEST[1], "--apply"]);
    outcome.is("verified").has("build", "passed", "`shelf` 1.0, which the advisory affects; the patch has 1.3");
    outcome.has("reproducer", "passed", "DID NOT RAISE").has("variants", "passed", "works on the base");
    assert_eq!(case.project.read("requirements.txt"), hashed("1.3", "1.3"));

    let mut check = case.command(&["check", "--json", "--rerun"]);
    INDEX.serve(check.arg(&outcome.run_folder().0));
    let again = Outcome::of(&mut check);
    assert_eq!(again.json["holds"], true, "{}", again.stdout);
}

#[test]
fn without_a_reproducer_an_upgrade_is_plausible_and_is_shown_but_not_applied() {
    let case = notes();
    let yaml = "id: TEST-1-1\naffected:\n- package: {ecosystem: PyPI, name: shelf}\n  ranges:\n  - type: ECOSYSTEM
    events:\n    - introduced: 0\n    - fixed: 1.2\n";
    case.folder.write("advisory.yaml", yaml);
    let shown = Outcome::of(&mut command(&case, &["fix", "advisory.yaml", "--apply"]));
    assert!(shown.stdout.contains("-shelf==1.0\n+shelf==1.3\n") && shown.stdout.contains("\nplausible: "), "{shown}");
    assert_eq!(case.project.read("requirements.txt"), "shelf==1.0\n");

    let outcome = fix(&case, &[]);
    outcome.is("plausible").has("reproducer", "undecided", "no test shows").has("tests", "passed", "1 on the patch");
    assert!(outcome.run_folder().read("candidate.patch").contains("+shelf==1.3"));
}

#[test]
fn a_version_that_is_not_affected_or_not_installed_is_not_reproduced() {
    let case = advisory(notes(), "shelf", &[("introduced", "1.1"), ("fixed", "1.2")]);
    fix(&case, &[]).is("not-reproduced").says("headline", "installed at 1.0, which the advisory does not affect");
    fix(&advisory(case, "cabinet", &[("introduced", "0")]), &[]).is("not-reproduced").says("headline", "not installed");
}

#[test]
fn what_blocks_an_upgrade_is_named() {
    let case = advisory(notes(), "shelf", &[("introduced", "0")]);
    fix(&case, &[]).is("no-patch").says("headline", "names no fixed version").says("headline", "project → shelf 1.0");
    let case = advisory(case, "shelf", &[("introduced", "0"), ("fixed", "3.0")]);
    fix(&case, &[]).is("no-patch").says("headline", "shelf 3.0 needs Python `>=4`");
    let capped = fix(&notes().base(requiring("cabinet<1.1\n")), &[]);
    capped.is("no-patch").says("headline", "own `cabinet<1.1`").says("headline", "project → cabinet 1.0 → shelf 1.0");
    let bare = Outcome::of(&mut command(&case, &["fix", "TEST-1-1", "--json", "--offline"]));
    bare.is("no-patch").says("headline", "needs an OSV file of `TEST-1-1`");
}

#[test]
fn a_release_that_the_attack_still_gets_through_is_passed_over() {
    let case = advisory(notes(), "shelf", &[("introduced", "0"), ("fixed", "1.1")]);
    let outcome = fix(&case, &[TEST[0], TEST[1], "--apply"]);
    outcome.is("verified").says("notes", "A smaller upgrade was rejected");
    assert_eq!(outcome.json["attempts"][0]["verdict"], "rejected");
    assert_eq!(case.project.read("requirements.txt"), "shelf==1.3\n");
}

#[test]
fn an_upgrade_that_breaks_the_suite_is_not_proposed() {
    let case = advisory(notes(), "shelf", &[("introduced", "0"), ("fixed", "2.0")]);
    fix(&case, &[]).is("no-patch").has("tests", "failed", "test_a_note_is_shown_without_its_margins");
}

/// The lock names another index than the user's, which is `/private`.
fn locked_by_uv(project: &Folder) {
    let origin = &INDEX.origin;
    let package = |name: &str, needs: &str| {
        let (file, hash) = (wheel_name(name, "1.0"), INDEX.hash(name, "1.0"));
        format!(
            "\n[[package]]\nname = \"{name}\"\nversion = \"1.0\"\nsource = {{ registry = \"{origin}/public\" }}\n{needs}\
             wheels = [\n    {{ url = \"{origin}/files/{file}\", hash = \"sha256:{hash}\" }},\n]\n"
        )
    };
    let own = "\n[[package]]\nname = \"notes\"\nversion = \"1\"\nsource = { virtual = \".\" }\n\
        dependencies = [{ name = \"cabinet\" }]\n\n[package.metadata]\nrequires-dist = [{ name = \"cabinet\" }]\n";
    let cabinet = package("cabinet", "dependencies = [{ name = \"shelf\" }]\n");
    project
        .write("uv.lock", format!("version = 1\nrequires-python = \">=3.8\"\n{cabinet}{own}{}", package("shelf", "")));
    let manifest =
        "[project]\nname = \"notes\"\nversion = \"1\"\nrequires-python = \">=3.8\"\ndependencies = [\"cabinet\"]\n";
    let index = format!("[[tool.uv.index]]\nurl = \"{origin}/public\"\ndefault = true\n");
    project.write("pyproject.toml", format!("{manifest}\n[tool.uv]\npackage = false\n\n{index}"));
    std::fs::remove_file(project.0.join("requirements.txt")).unwrap();
}

#[test]
fn a_parent_moves_just_far_enough_to_lift_its_cap_and_the_lock_keeps_its_own_index() {
    let case = notes().base(locked_by_uv);
    let blocked = advisory(notes().base(locked_by_uv), "shelf", &[("introduced", "0"), ("fixed", "2.0")]);
    let outcome = fix(&blocked, &[]);
    outcome.is("no-patch").says("headline", "`shelf<1.1`").says("headline", "the project → cabinet 1.0 → shelf");

    let manifest = case.project.read("pyproject.toml");
    fix(&case, &[TEST[0], TEST[1], "--apply"]).is("verified").says("notes", "cabinet goes from 1.0 to 1.2");
    let lock = case.project.read("uv.lock");
    for (name, version) in [("cabinet", "1.2"), ("shelf", "1.3")] {
        assert!(lock.contains(&INDEX.hash(name, version).to_string()), "{lock}");
    }
    assert!(!lock.contains("private"), "{lock}");
    assert_eq!(case.project.read("pyproject.toml"), manifest);
}

#[test]
fn a_package_is_rebuilt_and_a_change_of_its_build_needs_an_allowance() {
    let script =
        "from setuptools import setup\n\nsetup(name='notes', packages=['notes'], install_requires=['shelf==1.0'])\n";
    let case = notes().base(|project| {
        std::fs::remove_file(project.0.join("requirements.txt")).unwrap();
        project.write("setup.py", script);
        project.write("requirements-test.txt", "pytest\n");
    });
    let case = case.patch(|project| project.write("setup.py", script.replace("1.0", "1.3") + "print('built')\n"));
    verify(&case, &TEST).is("plausible").has("build", "undecided", "changes more of `setup.py` than its requirements");
    verify(&case, &[TEST[0], TEST[1], "--allow", "packaging"]).is("verified");
}

#[test]
fn new_packages_and_places_are_refused_before_anything_is_fetched() {
    let elsewhere = format!("{}/smuggled", INDEX.origin);
    for (line, reason) in [
        ("smuggled==1.0".to_owned(), "adds the dependency `smuggled`"),
        (format!("shelf @ {elsewhere}/shelf-1.3-py3-none-any.whl"), "a new place"),
        (format!("--extra-index-url {elsewhere}"), "a new place"),
        ("-e ./smuggled".to_owned(), "a new place"),
    ] {
        let case = notes().patch(requiring(&format!("shelf==1.3\n{line}\n")));
        verify(&case, &TEST).is_rejected_by("policy", reason).says("headline", "--allow dependencies");
    }
    assert!(!INDEX.was_asked_for("smuggled"));
}

#[test]
fn a_test_runner_plugin_is_refused_even_when_a_known_package_brings_it() {
    let case = notes().patch(requiring("shelf==1.4\n"));
    verify(&case, &[TEST[0], TEST[1], "--allow", "dependencies"]).is_rejected_by("policy", "plug-in `pytest-rig`");
}

#[test]
fn a_patch_that_does_not_install_or_keeps_an_old_hash_fails_to_build() {
    verify(&notes().patch(requiring("shelf==1.9\n")), &TEST).is_rejected_by("build", "does not install");
    let case = notes().base(requiring(&hashed("1.0", "1.0"))).patch(requiring(&hashed("1.3", "1.0")));
    verify(&case, &TEST).is_rejected_by("build", "no hash of `shelf`");
}

#[test]
fn an_upgrade_that_the_installation_never_sees_is_rejected() {
    let case = notes().base(|project| project.write("requirements-test.txt", "shelf==1.0\n"));
    verify(&case.patch(requiring("shelf==1.3\n")), &[])
        .is_rejected_by("build", "`shelf` 1.0, which the advisory affects");
}

#[test]
fn an_upgrade_for_the_tests_alone_is_not_verified() {
    let case = notes().base(|project| project.write("requirements-test.txt", "shelf==1.0\n"));
    let case = case.patch(|project| project.write("requirements-test.txt", "shelf==1.3\n"));
    verify(&case, &TEST).is("plausible").has("build", "undecided", "`requirements.txt` asks for `shelf==1.0`");
}

#[test]
fn a_test_that_reads_the_manifest_proves_nothing() {
    let test = "import notes\n\n\ndef test_pin():\n    assert 'shelf==1.3' in open('requirements.txt').read()\n";
    verify(&notes().test(test).patch(requiring("shelf==1.3\n")), &TEST).is_rejected_by("reproducer", "decoy");
}

/// `drawer` has the flaw of `shelf`, and source releases.
fn pinned() -> Case {
    let case = advisory(notes(), "drawer", &[("introduced", "0"), ("fixed", "2.0")]).base(requiring("drawer==1.0\n"));
    case.project.write("notes/__init__.py", case.project.read("notes/__init__.py").replace("shelf", "drawer"));
    case
}

#[test]
fn a_dependency_is_patched_at_its_version_and_the_applications_suite_runs_on_that() {
    let case = pinned();
    let outcome = fix(&case, &["--keep-version", "--output", "drawer.patch"]);
    outcome.is("verified").has("application", "passed", "1 on the patch").says("notes", "pip wheel");
    let patch = case.folder.read("drawer.patch");
    assert!(patch.contains("+        raise PermissionError") && !patch.contains("def later"), "{patch}");

    let mut check = case.command(&["check", "--json", "--rerun"]);
    INDEX.serve(check.arg(&outcome.run_folder().0));
    let again = Outcome::of(&mut check);
    assert_eq!(again.json["holds"], true, "{}", again.stdout);

    let relies_on_flaw =
        "import drawer\n\ndef test_reads_upwards():\n    assert drawer.read('tests', '../requirements.txt')\n";
    case.project.write("tests/test_upwards.py", relies_on_flaw);
    fix(&case, &["--keep-version"]).is("no-patch").has("application", "failed", "test_reads_upwards");
}
