//! What a command printed, and assertions on it that show the whole output when they fail.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::folder::Folder;

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Null when the standard output is not JSON.
    pub json: Value,
    current_folder: PathBuf,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let json = serde_json::from_str(&stdout).unwrap_or_default();
        let current_folder = command.get_current_dir().unwrap().to_owned();
        Self { code: output.status.code(), stdout, stderr, json, current_folder }
    }

    #[track_caller]
    pub fn run_folder(&self) -> Folder {
        let Some(path) = self.json["run_dir"].as_str() else { panic!("there is no run folder\n{self}") };
        Folder(self.current_folder.join(path))
    }

    #[track_caller]
    pub fn gate(&self, name: &str) -> &Value {
        let Some(gate) = self.gates().find(|gate| gate["name"] == name) else { panic!("no `{name}` gate\n{self}") };
        gate
    }

    fn gates(&self) -> impl Iterator<Item = &Value> {
        self.json["gates"].as_array().into_iter().flatten()
    }

    /// Of each branch or version.
    pub fn statuses(&self) -> Vec<&str> {
        self.json["results"].as_array().into_iter().flatten().filter_map(|row| row["status"].as_str()).collect()
    }

    /// The verdict, and the exit code that goes with it.
    #[track_caller]
    pub fn is(&self, verdict: &str) -> &Self {
        assert!(self.json["verdict"] == verdict, "the verdict should be `{verdict}`\n{self}");
        assert_eq!(self.code, Some(i32::from(verdict != "verified")), "{self}");
        self
    }

    /// The gate has this status, and one of its claims shows `text`.
    #[track_caller]
    pub fn has(&self, gate: &str, status: &str, text: &str) -> &Self {
        assert!(self.gate(gate)["status"] == status, "`{gate}` should be {status}\n{self}");
        assert!(claims(self.gate(gate)).contains(text), "`{gate}` should show {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn is_rejected_by(&self, gate: &str, counter_example: &str) -> &Self {
        self.is("rejected").has(gate, "failed", counter_example)
    }

    #[track_caller]
    pub fn says(&self, field: &str, text: &str) -> &Self {
        assert!(self.json[field].to_string().contains(text), "`{field}` should have {text:?}\n{self}");
        self
    }

    /// Exit code 2 with the cause and a hint, and no verdict.
    #[track_caller]
    pub fn is_error(&self, cause: &str) -> &Self {
        assert_eq!(self.code, Some(2), "{self}");
        assert!(self.stderr.contains(cause), "the cause should have {cause:?}\n{self}");
        assert!(self.stderr.contains("\nhint: ") && self.json["hint"].is_string(), "there is no hint\n{self}");
        assert!(self.json["verdict"].is_null() && self.json["error"].is_string(), "{self}");
        self
    }
}

fn claims(gate: &Value) -> String {
    let claims = gate["claims"].as_array().into_iter().flatten();
    let parts = claims.flat_map(|claim| [&claim["text"], &claim["location"]["path"], &claim["excerpt"]]);
    parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "exit code {:?}", self.code)?;
        if self.json["verdict"].is_null() || self.json["gates"].is_null() {
            return write!(formatter, "{}{}", self.stdout, self.stderr);
        }
        writeln!(formatter, "{}: {}\nnotes: {}", self.json["verdict"], self.json["headline"], self.json["notes"])?;
        self.gates().try_for_each(|gate| {
            writeln!(formatter, "{} {}\n    {}", gate["name"], gate["status"], claims(gate).replace('\n', "\n    "))
        })
    }
}
