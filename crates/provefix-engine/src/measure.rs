//! `fix` on each of a folder of cases, for its rate and its cost.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use provefix_evidence::{Event, Location, Usage, Verdict, causes};
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::inputs::{read_file, sub_folders};
use crate::{Batch, Error, ModelChoice, Observer, Request, TestFile, fix};

const CASE_FILE: &str = "case.toml";

/// Its paths start at its own folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    what: String,
    project: PathBuf,
    at: Option<Location>,
    #[serde(default)]
    tests: Vec<String>,
    reproducer: Option<PathBuf>,
    oracle: Option<String>,
}

#[derive(Serialize)]
pub struct Measured {
    pub case: String,
    /// `None` after an error, which is then the headline.
    pub verdict: Option<Verdict>,
    pub headline: String,
    pub proposer: Option<String>,
    pub usage: Usage,
    pub seconds: f64,
    pub run_dir: Option<PathBuf>,
}

/// All cases share the `request`'s settings and one budget. A case that cannot be run counts as not fixed.
pub fn measure(folder: &Path, request: &Request, observer: Observer) -> Result<Vec<Measured>, Error> {
    let read = |folder: PathBuf| {
        let path = folder.join(CASE_FILE);
        let case = toml::from_str(&String::from_utf8_lossy(&read_file(&path)?));
        Ok((folder, case.map_err(|error| Error::Case { path, message: error.message().to_owned() })?))
    };
    let folders = sub_folders(folder)?.into_iter().filter(|folder| folder.join(CASE_FILE).is_file());
    let cases: Vec<(PathBuf, Case)> = folders.map(read).collect::<Result<_, Error>>()?;
    if cases.is_empty() {
        return Err(Error::NoCases(folder.to_owned()));
    }
    let home = Home::find()?;
    let shared = request.models.client(request.models.resolved(request.config.as_deref(), &home)?, request, &home)?;
    let request =
        Request { models: ModelChoice { shared: shared.clone(), ..request.models.clone() }, ..request.clone() };
    let mut results = Vec::new();
    for (folder, case) in cases {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        observer(&Event::Stage { text: format!("case {name}") });
        let (started, usage) = (Instant::now(), Arc::new(Mutex::new(Usage::default())));
        let (sum, watcher) = (Arc::clone(&usage), Arc::clone(&observer));
        let outcome = case.run(
            &folder,
            &request,
            Arc::new(move |event| {
                if let Event::Completion(completion) = event {
                    sum.lock().unwrap_or_else(PoisonError::into_inner).add(completion);
                }
                watcher(event);
            }),
        );
        let (finished, headline) = match &outcome {
            Ok(batch) => (Some(batch.leading()), batch.leading().report.headline.clone()),
            Err(Error::Verify(provefix_verify::Error::Model(_))) => return outcome.map(|_| results),
            Err(error) => (None, causes(error).join(": ")),
        };
        let verified = finished.filter(|own| own.report.verdict == Verdict::Verified);
        results.push(Measured {
            case: name,
            verdict: finished.map(|own| own.report.verdict),
            headline,
            proposer: verified.and_then(|own| Some(own.candidate.as_ref()?.proposer.clone())),
            usage: usage.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            seconds: started.elapsed().as_secs_f64(),
            run_dir: finished.map(|own| own.run_dir.clone()),
        });
    }
    shared.inspect(|client| client.finish());
    Ok(results)
}

impl Case {
    fn run(self, folder: &Path, shared: &Request, observer: Observer) -> Result<Batch, Error> {
        let local = |name: String| {
            Some(folder.join(&name)).filter(|path| path.exists()).map_or(name, |path| path.display().to_string())
        };
        let test = |text: &String| TestFile::parse(&folder.join(text).display().to_string());
        let request = Request {
            directory: folder.join(self.project),
            tests: self.tests.iter().map(test).collect(),
            reproducer: self.reproducer.map(|file| folder.join(file)),
            oracle: self.oracle.map(local),
            ..shared.clone()
        };
        fix(&request, Request::read_flaw(&local(self.what), &request.directory)?, self.at, observer)
    }
}
