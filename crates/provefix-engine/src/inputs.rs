//! Reads the files that a request names.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use provefix_evidence::{ChangeSet, File, FileChange, Patch, relative_path};
use provefix_project::{Layout, Role, test_folder};
use provefix_sandbox::Tree;

use crate::{Error, TestFile};

const LARGEST_INPUT_MB: u64 = 64;

pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let stream: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(fs::File::open(path).map_err(Error::io(path))?) };
    let (mut bytes, limit) = (Vec::new(), LARGEST_INPUT_MB << 20);
    let length = stream.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
    if length as u64 > limit {
        Err(Error::TooLarge { path: path.to_owned(), limit_mb: LARGEST_INPUT_MB })
    } else {
        Ok(bytes)
    }
}

/// In the order of their names.
pub fn sub_folders(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(Error::io(folder))?;
    let mut folders: Vec<PathBuf> = entries.iter().map(fs::DirEntry::path).filter(|path| path.is_dir()).collect();
    folders.sort();
    Ok(folders)
}

pub fn read_adapter(path: &Path) -> Result<String, Error> {
    let text = String::from_utf8_lossy(&read_file(path)?).trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let has_sender = text.lines().any(|line| line.starts_with("def send"));
    if has_sender { Ok(text) } else { Err(Error::NoSender(path.to_owned())) }
}

pub fn apply(patch: &[u8], tree: &Tree) -> Result<ChangeSet, Error> {
    Ok(Patch::parse(patch)?.apply(&|path| tree.read(path))?)
}

/// Each test at its place in the tree. One that the tree has already comes back unchanged.
pub fn place_tests(
    tests: &[TestFile],
    directory: &Path,
    tree: &Tree,
    layout: &dyn Layout,
) -> Result<Vec<FileChange>, Error> {
    let place = |test: &TestFile| {
        let after = File::new(read_file(&test.file)?);
        let name = test.file.file_name().unwrap_or_default().to_string_lossy();
        let inside = test
            .file
            .canonicalize()
            .ok()
            .and_then(|file| Some(file.strip_prefix(directory).ok()?.to_str()?.to_owned()));
        let beside_others = || test_folder(tree, layout).unwrap_or_default() + &name;
        let path = match &test.destination {
            Some(folder) if folder.ends_with('/') => format!("{folder}{name}"),
            Some(path) => path.clone(),
            None => inside.unwrap_or_else(beside_others),
        };
        let path = relative_path(&path)?;
        let before = tree.read(&path).map_err(Error::io(&directory.join(&path)))?;
        if before.as_ref().is_some_and(|before| before.bytes != after.bytes) && layout.role(&path) == Role::Source {
            return Err(Error::TestReplacesSource(path));
        }
        let executable = before.as_ref().is_some_and(|before| before.executable);
        Ok(FileChange { path, before, after: Some(File { executable, ..after }) })
    };
    let placed = tests.iter().map(place).collect::<Result<Vec<_>, _>>()?;
    match placed.iter().find(|test| placed.iter().any(|other| other.path == test.path && other.after != test.after)) {
        Some(test) => Err(Error::TwoTestsAt(test.path.clone())),
        None => Ok(placed),
    }
}
