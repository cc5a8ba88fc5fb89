//! Finished runs as training data, and a tuning job on it.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use provefix_evidence::{Recipient, Sha256, StoredRun, Verdict, check, read_object};
use provefix_model::Tuner;
use provefix_repair::Examples;
use serde::Serialize;
use serde_json::Value;

use crate::home::Home;
use crate::inputs::{read_file, sub_folders};
use crate::{Error, ModelChoice};

const SPLITS: [&str; 2] = ["train", "validation"];

/// The content of `manifest.json`.
#[derive(Default, Serialize)]
pub struct Dataset {
    pub files: Vec<DatasetFile>,
    pub sources: Vec<DatasetSource>,
    pub duplicates: usize,
    /// Each run that gave nothing though it might have, and why.
    pub left_out: Vec<(String, &'static str)>,
}

#[derive(Serialize)]
pub struct DatasetFile {
    pub name: String,
    pub examples: usize,
    /// Its id at the endpoint, once uploaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

#[derive(Serialize)]
pub struct DatasetSource {
    pub digest: Sha256,
    pub project: String,
    pub split: &'static str,
    /// Empty if no model had a part in the run.
    pub models: BTreeSet<String>,
}

/// `folders` are runs, or hold runs; with none, the user's own are taken. About `validation_percent` of the projects
/// are held out, and a project stays on its side as others are added.
pub fn export_dataset(folders: &[PathBuf], output: &Path, validation_percent: u8) -> Result<Dataset, Error> {
    let (mut dataset, mut examples) = (Dataset::default(), Examples::default());
    let runs = intact_runs(folders, &mut dataset)?;
    let (mut conversations, mut preferences) = (SPLITS.map(|_| Vec::new()), SPLITS.map(|_| Vec::new()));
    for (folder, run) in runs.iter().filter(|(_, run)| run.report.verdict == Verdict::Verified) {
        let alike = || runs.iter().filter(|(_, other)| is_same_flaw(run, other));
        if alike().any(|(_, own)| own.report.finding.may_go_to(Recipient::Dataset).is_err()) {
            dataset.left_out.push((name_of(folder), "its finding is under embargo"));
            continue;
        }
        let mut rejected = Vec::new();
        for (folder, own) in alike() {
            rejected.extend((own.report.verdict == Verdict::Rejected).then(|| own.patch.clone()));
            for attempt in own.report.attempts.iter().filter(|attempt| attempt.verdict == Verdict::Rejected) {
                rejected.push(read_object(folder, attempt.patch)?);
            }
        }
        let Some(lessons) = examples.of(run, &rejected) else {
            dataset.left_out.push((name_of(folder), "its patch is too long, or is more than edits to text"));
            continue;
        };
        let project = project_of(&run.origin.directory);
        let lot = Sha256::of(&project).as_ref().iter().fold(0, |lot, byte| (lot * 256 + u32::from(*byte)) % 100);
        let side = usize::from(lot < validation_percent.into());
        conversations[side].extend(lessons.conversations);
        preferences[side].extend(lessons.preferences);
        let models = run.report.usage.clone().unwrap_or_default().models;
        dataset.sources.push(DatasetSource { digest: run.report.digest, project, split: SPLITS[side], models });
    }
    dataset.duplicates = examples.duplicates;
    DirBuilder::new().recursive(true).mode(0o700).create(output).map_err(Error::io(output))?;
    let write = |name: &str, text: String| fs::write(output.join(name), text).map_err(Error::io(&output.join(name)));
    for (kind, sides) in [("sft", conversations), ("preferences", preferences)] {
        for (split, lines) in SPLITS.into_iter().zip(sides) {
            let name = format!("{kind}.{split}.jsonl");
            write(&name, lines.iter().map(|line: &Value| format!("{line}\n")).collect())?;
            dataset.files.push(DatasetFile { name, examples: lines.len(), id: None });
        }
    }
    write("manifest.json", format!("{:#}\n", serde_json::json!(dataset)))?;
    Ok(dataset)
}

fn intact_runs(folders: &[PathBuf], dataset: &mut Dataset) -> Result<Vec<(PathBuf, StoredRun)>, Error> {
    let own = Vec::from_iter(Some(Home::find()?.runs).filter(|runs| runs.exists()));
    let is_run = |folder: &PathBuf| folder.join("ledger.jsonl").is_file();
    let mut runs = Vec::new();
    for folder in if folders.is_empty() { &own } else { folders } {
        let inside = if is_run(folder) { vec![folder.clone()] } else { sub_folders(folder)? };
        for folder in inside.into_iter().filter(is_run) {
            match check(&folder)?.stored {
                Some(stored) => runs.push((folder, stored)),
                None => dataset.left_out.push((name_of(&folder), "it is unfinished, or was altered")),
            }
        }
    }
    Ok(runs)
}

fn is_same_flaw(left: &StoredRun, right: &StoredRun) -> bool {
    let (one, other) = (&left.report.finding, &right.report.finding);
    left.report.inputs.base_tree == right.report.inputs.base_tree
        && (one.cwe, &one.advisory) == (other.cwe, &other.advisory)
        && (one.location == other.location || one.location.is_none() || other.location.is_none())
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The folder's name without a version, so that two releases of a project stay together.
fn project_of(directory: &Path) -> String {
    let name = name_of(directory).to_lowercase().replace('_', "-");
    let is_version = |rest: &str| rest.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
    let end = name.match_indices('-').map(|(index, _)| index).find(|index| is_version(&name[index + 1..]));
    name[..end.unwrap_or(name.len())].to_owned()
}

pub fn tuner(choice: &ModelChoice, config: Option<&Path>, http: provefix_http::Client) -> Result<Tuner, Error> {
    Ok(Tuner::new(&choice.resolved(config, &Home::find()?)?, http)?)
}

impl Dataset {
    /// Uploads the conversations, and with a `model` starts a job on them. Gives the job's id.
    pub fn upload(&mut self, output: &Path, tuner: &Tuner, model: Option<&str>) -> Result<Option<String>, Error> {
        let [training, validation, ..] = &mut self.files[..] else { return Err(Error::NothingToTrainOn) };
        let upload = |file: &mut DatasetFile| -> Result<Option<String>, Error> {
            if file.examples > 0 {
                file.id = Some(tuner.upload(&file.name, &read_file(&output.join(&file.name))?)?);
            }
            Ok(file.id.clone())
        };
        let training = upload(training)?.ok_or(Error::NothingToTrainOn)?;
        let validation = upload(validation)?;
        Ok(model.map(|model| tuner.start(model, &training, validation.as_deref())).transpose()?)
    }
}
