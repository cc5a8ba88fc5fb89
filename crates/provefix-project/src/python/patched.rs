//! A patch to an installed package, as a checkpoint.

use provefix_evidence::{ChangeSet, Edits, File, Sha256};
use provefix_sandbox::{Checkpoint, Executor, Trial};
use serde_json::json;

use super::setup::Environment;
use crate::{Error, Result};

const SCRIPT: &str = "tmp/patch_installed.py";
const JOB: &str = "tmp/patch_installed.json";

/// `idle` is a trial of the project that does nothing.
pub fn patch_installed(
    executor: &dyn Executor,
    environment: &Environment,
    idle: Trial,
    (package, fix): (&str, &ChangeSet),
) -> Result<Checkpoint> {
    let changes = fix.files().iter().map(|change| {
        let before = change.before.as_ref().map(|file| Sha256::of(&file.bytes));
        json!([change.path, before, change.after.as_ref().map(|file| hex::encode(&file.bytes))])
    });
    let job = json!({ "package": package, "changes": Vec::from_iter(changes) }).to_string();
    let texts = [(SCRIPT, include_str!("patch_installed.py")), (JOB, &job)];
    let files: Edits = texts.map(|(path, text)| (path.to_owned(), Some(File::new(text)))).into();
    let [script, job_file] = [SCRIPT, JOB].map(|path| format!("{}/{path}", executor.root()));
    let steps = vec![environment.python_step(&["-I", &script, &job_file])];
    let key = Sha256::of_parts(texts.map(|(_, text)| text));
    let (checkpoint, outcome) = executor.derive(key, &Trial { files, steps, ..idle })?;
    let last_line = || outcome.steps.last().and_then(|step| step.output.lines().last()).unwrap_or_default();
    checkpoint.ok_or_else(|| Error::NotPatchable(last_line().to_owned()))
}
