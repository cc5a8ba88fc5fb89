use std::fs;
use std::path::Path;

use provefix_sandbox::{Store, Tree};
use tempfile::TempDir;

use crate::host::Host;

mod host;
mod plan;

type Files<'a> = &'a [(&'a str, &'a str)];

fn write(folder: &Path, files: Files<'_>) {
    for (path, text) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// The files are in `project` below the returned folder.
fn tree(files: Files<'_>) -> (TempDir, Tree) {
    let scratch = tempfile::tempdir().unwrap();
    let project = scratch.path().join("project");
    write(&project, files);
    let tree = crate::snapshot(&Store::open(&scratch.path().join("store")).unwrap(), &project).unwrap();
    (scratch, tree)
}

/// A machine that has nothing outside `home`. A `~` in a value stands for it.
fn host(home: &Path, variables: Files<'_>) -> Host {
    let variables = variables.iter().chain(&[("HOME", "~")]);
    let variables = variables.map(|(name, value)| ((*name).to_owned(), value.replace('~', home.to_str().unwrap())));
    Host { variables: variables.collect(), etc: home.join("etc") }
}
