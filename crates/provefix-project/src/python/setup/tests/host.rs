use std::path::Path;

use provefix_sandbox::{Step, Trial};

use super::super::index::Index;
use super::super::interpreter::Interpreter;
use super::super::manifest::Manifest;
use super::{Files, host, tree, write};
use crate::{Error, PythonConfig, Result};

fn install_python(prefix: &Path, minor: u32) {
    let program = format!("python3.{minor}");
    write(prefix, &[(&format!("bin/{program}"), "\x7fELF"), (&format!("lib/{program}/os.py"), "")]);
    std::os::unix::fs::symlink(program, prefix.join("bin/python3")).unwrap();
}

/// With 3.9 as pyenv's default beside 3.11 and 3.12, and 3.13 inside the project and first on `PATH`.
fn choose(files: Files<'_>, version: Option<&str>) -> Result<String> {
    let (home, tree) = tree(files);
    for minor in [9, 11, 12] {
        install_python(&home.path().join(format!(".pyenv/versions/3.{minor}.0")), minor);
    }
    install_python(&home.path().join("project/runtime"), 13);
    write(home.path(), &[(".pyenv/version", "3.9\n"), (".pyenv/shims/python3", "#!/bin/sh")]);
    let host = host(home.path(), &[("PATH", "~/project/runtime/bin:~/.pyenv/shims")]);
    let config = PythonConfig { version: version.map(str::to_owned), ..PythonConfig::default() };
    let interpreter = Interpreter::choose(&host, &Manifest::read(&tree)?, &config, &mut Vec::new())?;
    assert!(interpreter.read_only(&host).iter().all(|path| path.parent().unwrap().ends_with("versions")));
    Ok(interpreter.version())
}

#[test]
fn the_default_interpreter_is_used_unless_the_project_rules_it_out() {
    assert_eq!(choose(&[("setup.py", "python_requires='>=3.6'")], None).unwrap(), "3.9");
    assert_eq!(choose(&[("pyproject.toml", "project.requires-python = '>=3.10'")], None).unwrap(), "3.12");
}

#[test]
fn configuration_comes_before_the_first_available_python_version() {
    let files = [(".python-version", "3.8\r\n3.11\r\n3.12")];
    assert_eq!(choose(&files, None).unwrap(), "3.11");
    assert_eq!(choose(&files, Some("3.12")).unwrap(), "3.12");
}

#[test]
fn an_interpreter_inside_the_project_is_never_used() {
    assert!(matches!(choose(&[("main.py", "")], Some("3.13")), Err(Error::NoInterpreter { .. })));
}

#[test]
fn index_settings_reach_both_installers_and_only_their_own_logins_go_along() {
    let home = tempfile::tempdir().unwrap();
    write(
        home.path(),
        &[
            (".config/pip/pip.conf", "[global]\nindex-url = https://main.invalid/simple\ntimeout = 5"),
            (".netrc", "machine main.invalid login me password first\nmachine other.invalid login me password other"),
        ],
    );
    let variables =
        [("UV_INDEX", "team=https://team.invalid/"), ("UV_INDEX_TEAM_PASSWORD", "second"), ("TOKEN", "other")];
    let index = Index::read(&host(home.path(), &variables));
    assert_eq!(index.secrets(), ["second", "first"]);
    assert_eq!(index.identity(), "team.invalid/ https://main.invalid/simple");

    let mut trial = Trial { steps: vec![Step::default()], ..Trial::default() };
    index.connect(&mut trial, "/root");
    let environment = &trial.steps[0].environment;
    assert_eq!(environment["UV_INDEX_URL"], "https://main.invalid/simple");
    assert_eq!(environment["PIP_EXTRA_INDEX_URL"], "https://:second@team.invalid/");
    let netrc = trial.files["tmp/netrc"].as_ref().unwrap().text();
    assert_eq!(netrc, Some("machine main.invalid login me password first\n"));
    assert!(environment.values().all(|value| !value.contains("other")));
}
