//! What a user asks the service to run, and the command line that it becomes.

use std::path::Path;
use std::{fs, io};

use axum::http::StatusCode;
use provefix_evidence::relative_path;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::Refusal;

const LONGEST_NAME: usize = 1000;
const MOST_TESTS: usize = 100;

/// A demo, or else `verify` if there is a patch, or else `fix`. Files come as text, never as paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Order {
    /// An example or a preset. It goes with nothing else.
    pub demo: Option<String>,
    /// A folder below an allowed root, or an `https` URL.
    pub project: Option<String>,
    /// A branch, tag or commit of that URL.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// A CWE id or an advisory id.
    pub what: Option<String>,
    /// The text of a finding.json, an OSV or NVD file, a SARIF file or a sanitizer's log.
    pub finding: Option<String>,
    /// `PATH:LINE`
    pub at: Option<String>,
    pub patch: Option<String>,
    pub tests: Vec<TestText>,
    /// A version, or a folder below an allowed root.
    pub oracle: Option<String>,
    pub embargo: bool,
    /// Whether a verified fix becomes a draft pull request.
    pub pull_request: bool,
    /// Whether it may, in a public repository, when the flaw has no public advisory.
    pub disclose: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestText {
    /// Its place in the tree.
    pub path: String,
    pub content: String,
}

fn invalid(reason: impl ToString) -> Refusal {
    Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, reason)
}

fn require(holds: bool, reason: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(invalid(reason)) }
}

fn is_word(text: &str, others: &[char]) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || others.contains(&letter))
}

/// A missing folder is refused like one outside the roots, so that the answer tells nothing of the rest of the disk.
fn allowed_folder(name: &str, settings: &Settings) -> Result<String, Refusal> {
    let is_allowed = |folder: &Path| folder.is_dir() && settings.roots.iter().any(|root| folder.starts_with(root));
    let found =
        settings.roots.iter().filter_map(|root| root.join(name).canonicalize().ok()).find(|own| is_allowed(own));
    let reason = || format!("`{name}` is neither an https URL nor a folder below one that `--root` allows");
    found.and_then(|folder| folder.to_str().map(str::to_owned)).ok_or_else(|| Refusal(StatusCode::FORBIDDEN, reason()))
}

impl Order {
    /// Folders come back canonical.
    pub(super) fn checked(mut self, settings: &Settings) -> Result<Self, Refusal> {
        let names = [&self.demo, &self.project, &self.reference, &self.what, &self.at, &self.oracle];
        let is_name = |name: &String| (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control);
        let are_names = names.into_iter().flatten().chain(self.tests.iter().map(|test| &test.path)).all(is_name);
        require(are_names, &format!("a name has 1 to {LONGEST_NAME} bytes, and no control character"))?;
        if let Some(demo) = &self.demo {
            require(settings.demos.contains(demo), &format!("`demo` is one of {}", settings.demos.join(", ")))?;
            require(self == Self { demo: Some(demo.clone()), ..Self::default() }, "`demo` goes with nothing else")?;
            return Ok(self);
        }
        let project = self.project.as_deref().ok_or_else(|| invalid("give a `project` or a `demo`"))?;
        if let Some(address) = project.strip_prefix("https://") {
            require(is_word(address, &['.', '-', '_', '/', ':', '~']), "a URL has a host and a path, and no password")?;
        } else {
            require(self.reference.is_none(), "`ref` goes with a URL")?;
            self.project = Some(allowed_folder(project, settings)?);
        }
        require(self.what.iter().all(|what| is_word(what, &['-'])), "`what` is a CWE id or an advisory id")?;
        require(self.what.is_none() || self.finding.is_none(), "give `what` or `finding`, not both")?;
        match self.patch {
            Some(_) => require(self.at.is_none() && !self.pull_request, "`at` and `pull_request` go with no `patch`")?,
            None => require(self.what.is_some() || self.finding.is_some(), "give a `what`, a `finding` or a `patch`")?,
        }
        require(self.pull_request || !self.disclose, "`disclose` goes with `pull_request`")?;
        require(self.tests.len() <= MOST_TESTS, &format!("give at most {MOST_TESTS} tests"))?;
        for test in &self.tests {
            relative_path(&test.path).map_err(invalid)?;
            require(!test.path.contains(':'), "a test's path has no colon")?;
        }
        let is_version = |name: &str| {
            let number = name.strip_prefix('v').unwrap_or(name);
            number.starts_with(|first: char| first.is_ascii_digit()) && is_word(number, &['.', '-', '+'])
        };
        if let Some(folder) = self.oracle.as_deref().filter(|name| !is_version(name)) {
            self.oracle = Some(allowed_folder(folder, settings)?);
        }
        Ok(self)
    }

    pub(super) fn title(&self) -> String {
        match &self.demo {
            Some(demo) => format!("demo {demo}"),
            None => title(self.verb(), self.what.clone(), self.project.as_deref().unwrap_or_default()),
        }
    }

    fn verb(&self) -> &'static str {
        if self.patch.is_some() { "verify" } else { "fix" }
    }

    /// Writes the order's files into `folder`, where the command is to start. No value can be taken for a flag.
    pub(super) fn arguments(&self, folder: &Path, job_flags: &[String]) -> io::Result<Vec<String>> {
        if let Some(demo) = &self.demo {
            return Ok(vec!["demo".into(), demo.into()]);
        }
        let mut words = [&[self.verb().to_owned()], job_flags].concat();
        let is_cwe = |what: &str| what.parse::<provefix_evidence::Cwe>().is_ok();
        words.extend(self.what.as_ref().map(|what| match self.patch {
            Some(_) => format!("--{}={what}", if is_cwe(what) { "cwe" } else { "advisory" }),
            None => what.clone(),
        }));
        let reference = self.reference.as_ref().map(|name| format!("#{name}")).unwrap_or_default();
        let project = self.project.as_ref().map(|project| format!("{project}{reference}"));
        for (flag, value) in [("-C", &project), ("--at", &self.at), ("--oracle", &self.oracle)] {
            words.extend(value.as_ref().map(|value| format!("{flag}={value}")));
        }
        for (name, text) in [("finding", &self.finding), ("patch", &self.patch)] {
            if let Some(text) = text {
                fs::write(folder.join(format!("given.{name}")), text)?;
                words.push(format!("--{name}=given.{name}"));
            }
        }
        for (index, test) in self.tests.iter().enumerate() {
            fs::write(folder.join(format!("test.{index}")), &test.content)?;
            words.push(format!("--test=test.{index}:{}", test.path));
        }
        let switches = [("--embargo", self.embargo), ("--pr", self.pull_request), ("--disclose", self.disclose)];
        words.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()));
        Ok(words)
    }
}

/// Such as `fix CWE-22 in themes`.
pub(super) fn title(verb: &str, flaw: Option<String>, project: &str) -> String {
    let name = project.trim_end_matches('/').trim_end_matches(".git").rsplit('/').next().unwrap_or_default();
    format!("{verb} {} in {name}", flaw.as_deref().unwrap_or(if verb == "fix" { "a finding" } else { "a patch" }))
}
