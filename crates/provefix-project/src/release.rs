//! Turns a downloaded release into a tree.

use std::io::Read;

use provefix_evidence::File;
use provefix_sandbox::{Cancel, Executor, Store, Tree, Trial};

use crate::Result;
use crate::snapshot::Staging;

const LARGEST_ARCHIVE_BYTES: u64 = 1 << 30;

/// Runs `trial`, which leaves a plain tar at `archive` with everything below one folder. `Err` says why it is unusable.
pub fn unpack(executor: &dyn Executor, store: &Store, mut trial: Trial, archive: &str) -> Result<Result<Tree, String>> {
    trial.collect = vec![archive.to_owned()];
    trial.limits.output_bytes = LARGEST_ARCHIVE_BYTES;
    let bytes = executor.run_one(&trial, &Cancel::default())?.files.remove(archive).unwrap_or_default();
    let files = match archived_files(&bytes) {
        Ok(files) if files.is_empty() => return Ok(Err("its archive is empty or too large".to_owned())),
        Ok(files) => files,
        Err(error) => return Ok(Err(error.to_string())),
    };
    let mut staging = Staging::new()?;
    for (path, file) in files {
        if let Some((_, path)) = path.split_once('/') {
            staging.add_file(path, &file.bytes, file.executable)?;
        }
    }
    staging.import(store).map(Ok)
}

fn archived_files(archive: &[u8]) -> std::io::Result<Vec<(String, File)>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let mut file = File { bytes: Vec::new(), executable: entry.header().mode()? & 0o100 != 0 };
            entry.read_to_end(&mut file.bytes)?;
            files.push((entry.path()?.to_string_lossy().into_owned(), file));
        }
    }
    Ok(files)
}
