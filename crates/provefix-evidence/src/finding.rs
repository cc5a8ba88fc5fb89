use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Affected, Research, Sha256};

/// One weakness at one place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub cwe: Option<Cwe>,
    pub location: Option<Location>,
    /// An advisory id, such as a CVE.
    pub advisory: Option<String>,
    /// Its ids in other databases.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub affected: Vec<Affected>,
    /// The addresses of commits that the advisory points to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fix_commits: Vec<String>,
    pub summary: Option<String>,
    /// Stays the same when lines move, and from one run of the tool to the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The scanner or sanitizer, as it names itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The scanner's rule. A sanitizer's finding has a `crash` instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The scanner and rule of each other alert that was merged into this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_reported_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// What the sanitizer saw, such as `heap-buffer-overflow` or `timeout`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crash: Option<String>,
    /// The project's own frames, or a scanner's path to the flaw. The innermost is first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// The checksum of the input that shows the flaw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Sha256>,
    /// What published sources say about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub research: Option<Box<Research>>,
    /// Whether it must stay on this machine. Ask [`Finding::may_go_to`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub embargo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", try_from = "String")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

impl FromStr for Severity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "low" => Ok(Self::Low),
            "medium" | "moderate" => Ok(Self::Medium),
            "high" => Ok(Self::High),
            "critical" => Ok(Self::Critical),
            _ => Err(format!("`{text}` is not a severity: low, medium, high or critical")),
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl TryFrom<String> for Severity {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The binary and the offset in it, such as `/out/parser+0x1f2e`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
}

impl Frame {
    /// The first line stands for a file as a whole.
    pub fn location(&self) -> Option<Location> {
        Some(Location { path: self.path.clone()?, line: self.line.unwrap_or(1) })
    }
}

/// A stack that explains the crash, such as where the memory was freed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    pub label: String,
    pub frames: Vec<Frame>,
}

/// The content of `evidence.json`: what backs a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EvidenceBundle {
    /// The fingerprint of its finding.
    pub finding: Option<String>,
    /// The checksum of the log or SARIF file that it was read from.
    pub source: Option<Sha256>,
    /// The program or fuzz target that crashed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The kind of build, such as `asan-x86_64`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Attachment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<Trace>,
    /// The sanitizer's own words, without colour or timestamps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
}

/// A file beside `evidence.json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub path: String,
    pub sha256: Sha256,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.path, self.line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cwe(pub u32);

impl FromStr for Cwe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let lowered = text.trim().to_ascii_lowercase();
        let number = lowered.strip_prefix("cwe").unwrap_or(&lowered).trim_start_matches(['-', '_', ' ', ':']);
        number.parse().map(Self).map_err(|_| format!("`{text}` is not a CWE id, such as CWE-79"))
    }
}

impl fmt::Display for Cwe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "CWE-{}", self.0)
    }
}

impl From<Cwe> for String {
    fn from(cwe: Cwe) -> Self {
        cwe.to_string()
    }
}

impl TryFrom<String> for Cwe {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
