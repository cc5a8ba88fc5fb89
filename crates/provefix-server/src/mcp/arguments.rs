//! What a call may say. Files come by their content, so that no call can put one of this machine into a trial.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use provefix_engine::{Error, Request, TestFile};
use provefix_evidence::{Cwe, Finding, Hint, Location, Recipient, causes, relative_path};
use serde::Deserialize;
use serde_json::{Value, json};

/// Why a call could not be carried out, in words for the agent.
pub struct Problem(pub String);

impl<E: Hint> From<E> for Problem {
    fn from(error: E) -> Self {
        Self(causes(&error).join(": ") + &error.hint().map(|hint| format!("\nhint: {hint}")).unwrap_or_default())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    cwe: Option<Cwe>,
    location: Option<Location>,
    finding: Option<String>,
    tests: Vec<Test>,
    input_base64: Option<String>,
    pub patch: Option<String>,
    pub base: Option<String>,
}

#[derive(Deserialize)]
struct Test {
    path: String,
    content: String,
}

/// The JSON Schema of each argument.
pub fn schemas() -> Value {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let record = |properties: Value| {
        let names = Vec::from_iter(properties.as_object().into_iter().flat_map(|own| own.keys()));
        json!({ "type": "object", "properties": properties, "required": names })
    };
    let path = text("From the project's folder");
    json!({
        "cwe": text("The weakness class, such as CWE-22. It chooses the probes"),
        "location": record(json!({ "path": path, "line": { "type": "integer", "minimum": 1 } })),
        "finding": text("In place of cwe: the path in the project of a finding.json, or of a SARIF file or sanitizer's log with one finding"),
        "tests": {
            "type": "array",
            "description": "Regression tests, which fail while the flaw is there and pass once it is fixed",
            "items": record(json!({ "path": path, "content": { "type": "string" } })),
        },
        "input_base64": text("For C and C++: an input that crashes the fuzz target"),
        "patch": text("A unified diff against the project as it is on disk. It may add tests"),
        "base": text("A git commit or branch that has the flaw, such as HEAD, for when you have edited the project"),
    })
}

impl Arguments {
    /// The user's request with these added. Their files go into `folder`.
    pub fn request(&self, fixed: &Request, folder: &Path) -> Result<Request, Problem> {
        let mut request = Request { without_oracle: true, ..fixed.clone() };
        if fixed.finding == Finding::default() {
            self.name_flaw(&mut request)?;
        } else if self.finding.is_some() || self.cwe.is_some() || self.location.is_some() {
            return Err(Problem(
                "the user has chosen the finding, so leave out `finding`, `cwe` and `location`".to_owned(),
            ));
        }
        request.finding.may_go_to(Recipient::Agent)?;
        for (index, Test { path, content }) in self.tests.iter().enumerate() {
            let file = write(folder, &format!("test-{index}"), content.as_bytes())?;
            request.tests.push(TestFile { file, destination: Some(relative_path(path)?) });
        }
        if let Some(input) = &self.input_base64 {
            if fixed.reproducer.is_some() {
                return Err(Problem("the user has chosen the input, so leave out `input_base64`".to_owned()));
            }
            let bytes = BASE64_STANDARD.decode(input).map_err(|error| Problem(format!("`input_base64`: {error}")))?;
            request.reproducer = Some(write(folder, "input", &bytes)?);
        }
        Ok(request)
    }

    fn name_flaw(&self, request: &mut Request) -> Result<(), Problem> {
        if let Some(path) = &self.finding {
            let file = request.directory.join(relative_path(path)?);
            request.finding = Request::read_finding(&file, &request.directory)?;
            request.evidence = Some(file.with_file_name("evidence.json")).filter(|evidence| evidence.is_file());
        }
        request.finding.cwe = self.cwe.or(request.finding.cwe);
        if let Some(Location { path, line }) = &self.location {
            request.finding.location = Some(Location { path: relative_path(path)?, line: *line });
        }
        Ok(())
    }
}

pub fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
    let file = folder.join(name);
    fs::write(&file, bytes).map_err(Error::io(&file))?;
    Ok(file)
}
