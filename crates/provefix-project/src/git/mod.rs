//! Questions to git. None of these commands applies a filter or runs anything that a repository configures.

mod imports;
mod insertions;
mod pick;
mod remote;

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub use self::pick::{ONTO, Pick};
pub use self::remote::{Listing, Position, Remote, Wanted};
use crate::{Error, Result};

/// Set when the caller is itself a git hook, and would point every command at the caller's repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    File { executable: bool },
    Link,
    Submodule,
}

pub(crate) struct Entry {
    pub path: String,
    pub kind: Kind,
    pub object: String,
}

/// Tracked files, and untracked ones that are not ignored. A nested repository is one entry, with a closing slash.
pub(crate) fn working_files(folder: &Path) -> Result<Vec<String>> {
    let arguments = ["ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"];
    let path = |record: &str| match record.strip_prefix("? ") {
        Some(untracked) => Some(untracked.to_owned()),
        None => {
            let (details, path) = record.split_once('\t')?;
            Some(if details.contains(" 160000 ") { format!("{path}/") } else { path.to_owned() })
        }
    };
    Ok(records(&run(folder, &arguments, Stdio::null())?).filter_map(path).collect())
}

/// Files that are stored with LF and checked out with CRLF.
pub(crate) fn checked_out_with_crlf(folder: &Path) -> Result<BTreeSet<String>> {
    let output = run(folder, &["ls-files", "-z", "--eol"], Stdio::null())?;
    Ok(records(&output)
        .filter_map(|record| record.split_once('\t'))
        .filter(|(endings, _)| endings.split_whitespace().take(2).eq(["i/lf", "w/crlf"]))
        .map(|(_, path)| path.to_owned())
        .collect())
}

pub(crate) fn merge_base(folder: &Path, reference: &str) -> Result<String> {
    match run(folder, &["merge-base", "--end-of-options", reference, "HEAD"], Stdio::null()) {
        Ok(output) => Ok(text(output)),
        Err(source) => Err(Error::NoMergeBase { reference: reference.to_owned(), source: Box::new(source) }),
    }
}

/// The commit that a branch, a tag or any other name stands for.
pub fn resolve(folder: &Path, reference: &str) -> Result<String> {
    let arguments = ["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")];
    run(folder, &arguments, Stdio::null()).map(text).map_err(|_| Error::UnknownReference(reference.to_owned()))
}

/// What `commit` holds below `folder`, by paths relative to it.
pub(crate) fn entries(folder: &Path, commit: &str) -> Result<Vec<Entry>> {
    let output = run(folder, &["ls-tree", "-r", "-z", "--end-of-options", commit], Stdio::null())?;
    let entry = |record: &str| {
        let (details, path) = record.split_once('\t')?;
        let kind = match details.split(' ').next()? {
            "160000" => Kind::Submodule,
            "120000" => Kind::Link,
            mode => Kind::File { executable: mode == "100755" },
        };
        Some(Entry { path: path.to_owned(), kind, object: details.rsplit(' ').next()?.to_owned() })
    };
    Ok(records(&output).filter_map(entry).collect())
}

/// The stored bytes of each entry, in order.
pub(crate) fn blobs(folder: &Path, entries: &[Entry]) -> Result<Vec<Vec<u8>>> {
    let names: String = entries.iter().map(|entry| format!("{}\n", entry.object)).collect();
    let output = run(folder, &["cat-file", "--batch=%(objectsize)"], input(names.as_bytes())?)?;
    let mut rest = output.as_slice();
    let mut next = || {
        let (header, body) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        let (blob, after) = body.split_at_checked(String::from_utf8_lossy(header).trim().parse().ok()?)?;
        rest = after.get(1..)?;
        Some(blob.to_vec())
    };
    let missing = |entry: &Entry| Error::Git {
        command: "cat-file".to_owned(),
        message: format!("this clone lacks the content of {}", entry.path),
    };
    entries.iter().map(|entry| next().ok_or_else(|| missing(entry))).collect()
}

fn records(output: &[u8]) -> impl Iterator<Item = &str> {
    output.split(|byte| *byte == 0).filter_map(|record| str::from_utf8(record).ok()).filter(|record| !record.is_empty())
}

fn text(output: Vec<u8>) -> String {
    String::from_utf8_lossy(&output).trim().to_owned()
}

/// From a file, because writing to a pipe while git fills the other one would block both.
fn input(bytes: &[u8]) -> Result<Stdio> {
    let file = tempfile::tempfile().and_then(|mut file| {
        file.write_all(bytes)?;
        file.rewind()?;
        Ok(file)
    });
    Ok(file.map_err(Error::io(&std::env::temp_dir()))?.into())
}

fn run(folder: &Path, arguments: &[&str], input: Stdio) -> Result<Vec<u8>> {
    finish(command(folder, arguments).stdin(input), arguments[0])
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).args(["--no-pager", "--no-optional-locks", "--no-replace-objects"]);
    command.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]).args(arguments);
    // A partial clone would fetch missing objects through a command of its own choosing.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    command
}

fn finish(command: &mut Command, name: &str) -> Result<Vec<u8>> {
    let failure = |message: String| Error::Git { command: name.to_owned(), message };
    let output = command.output().map_err(|error| failure(error.to_string()))?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(output.stdout),
        "" => Err(failure(output.status.to_string())),
        message => Err(failure(message.to_owned())),
    }
}
