//! Pythons for the outside clients that tests drive provefix with.

use std::path::{Path, PathBuf};
use std::process::Command;

/// One that has the `requirements.txt` of the folder `source`, from the package index.
pub fn with_requirements(name: &str, source: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let python = folder.join("bin/python");
    let succeeds = |command: &mut Command| command.status().is_ok_and(|status| status.success());
    let install =
        ["-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check", "-r", "requirements.txt"];
    assert!(folder.join("bin/pip").exists() || succeeds(Command::new("python3").args(["-m", "venv"]).arg(&folder)));
    assert!(succeeds(Command::new(&python).args(install).current_dir(source)), "cannot install {name}");
    python
}
