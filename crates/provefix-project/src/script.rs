//! A report's script, with what shows that the flaw is there. It becomes a regression test.

use std::fmt;
use std::str::FromStr;

use provefix_evidence::{File, Sha256};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::paths::pattern;
use crate::{FailureKind, Language};

const FOLDER: &str = "tests/reported/";
const DEFAULT_SECONDS: u64 = 10;

// What shells and interpreters print when a script does not get to run its course. Python's `re` reads it too.
pattern!(
    pub(crate) BREAKAGE,
    r"(?m)^(ImportError|ModuleNotFoundError|NameError|SyntaxError|IndentationError): .*|.*(: No module named |: can't open file |error while loading shared libraries|symbol lookup error).*|^\S+: (line )?\d+: ([Ss]yntax error|[^:\n]+: ((command )?not found|No such file)).*"
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Symptom {
    Exit(u8),
    /// A regular expression, for standard output and error.
    Output(String),
    /// The script leaves this file.
    File(String),
    Crash,
    /// In seconds.
    Timeout(u64),
}

impl Symptom {
    /// Whether a script that fails so may be showing this symptom. A crash or a hang counts only if it was asked for.
    pub fn allows(&self, kind: FailureKind) -> bool {
        match kind {
            FailureKind::Crash => *self == Self::Crash,
            FailureKind::Hang => matches!(self, Self::Timeout(_)),
            _ => true,
        }
    }
}

impl FromStr for Symptom {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=').map_or((text, None), |(kind, value)| (kind, Some(value))) {
            ("exit", Some(code)) => code.parse().map(Self::Exit).map_err(|_| "an exit code is 0 to 255".to_owned()),
            ("output", Some(pattern)) => match Regex::new(pattern) {
                Ok(regex) if regex.is_match("") => Err("that pattern matches even when nothing is printed".to_owned()),
                Ok(_) => Ok(Self::Output(pattern.to_owned())),
                Err(error) => Err(error.to_string()),
            },
            ("file", Some(path)) if !path.is_empty() => Ok(Self::File(path.to_owned())),
            ("crash", None) => Ok(Self::Crash),
            ("timeout", None) => Ok(Self::Timeout(DEFAULT_SECONDS)),
            ("timeout", Some(seconds)) => match seconds.parse() {
                Ok(seconds @ 1..=600) => Ok(Self::Timeout(seconds)),
                _ => Err("a time-out is 1 to 600 whole seconds".to_owned()),
            },
            _ => Err("give exit=N, output=REGEX, file=PATH, crash, timeout or timeout=SECONDS".to_owned()),
        }
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(formatter, "exit={code}"),
            Self::Output(pattern) => write!(formatter, "output={pattern}"),
            Self::File(path) => write!(formatter, "file={path}"),
            Self::Crash => write!(formatter, "crash"),
            Self::Timeout(seconds) => write!(formatter, "timeout={seconds}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// Its place in the tree.
    pub path: String,
    /// The file that results name: a test that runs the script, or the script itself.
    pub test: String,
    /// The words before its path on a command line.
    pub interpreter: Vec<String>,
    pub symptom: Symptom,
}

impl Script {
    /// With the files to place in the tree. `None` unless its `#!` line or its `name` says how it runs.
    pub fn new(name: &str, bytes: &[u8], symptom: Symptom, language: Language) -> Option<(Self, Vec<(String, File)>)> {
        // A shell takes a byte-order mark or a carriage return for part of a word.
        let clean = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into_bytes();
        let bytes = str::from_utf8(bytes).map_or_else(|_| bytes.to_vec(), clean);
        let first_line = String::from_utf8_lossy(bytes.split(|byte| *byte == b'\n').next()?).into_owned();
        let (ending, interpreter) = match (name.rsplit('.').next(), first_line.strip_prefix("#!")) {
            (Some("py"), _) => ("py", "python3"),
            (_, Some(line)) if line.contains("python") => ("py", "python3"),
            (_, Some(line)) if !line.trim().is_empty() => ("sh", line),
            (Some("sh" | "bash"), _) => ("sh", "bash"),
            _ => return None,
        };
        let stem = format!("script_{}", Sha256::of_parts([&bytes, symptom.to_string().as_bytes()]).short());
        let path = format!("{FOLDER}{stem}.{ending}");
        let interpreter = interpreter.split_whitespace().map(str::to_owned).collect();
        let mut script = Self { test: path.clone(), path: path.clone(), interpreter, symptom };
        let mut files = vec![(path, File::new(bytes))];
        if language == Language::Python {
            script.test = format!("{FOLDER}test_{stem}.py");
            files.push((script.test.clone(), File::new(crate::python::script::test_for(&script))));
        }
        Some((script, files))
    }
}

/// Whether this is a script's place. No runner may load it as a file of tests.
pub(crate) fn is_script(path: &str) -> bool {
    path.strip_prefix(FOLDER).is_some_and(|name| name.starts_with("script_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symptom_reads_back_from_its_own_text_and_one_that_always_shows_is_refused() {
        for text in ["exit=0", "output=a=b|c", "file=/tmp/x y", "crash", "timeout=3"] {
            assert_eq!(text.parse::<Symptom>().map(|symptom| symptom.to_string()).as_deref(), Ok(text));
        }
        for text in ["", "exit", "exit=256", "output=", "output=a*", "output=(", "file=", "crash=1", "timeout=0"] {
            assert!(text.parse::<Symptom>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_script_saved_on_windows_is_the_same_script() {
        let read = |text: &str| Script::new("poc", text.as_bytes(), Symptom::Crash, Language::Python);
        assert!(read("#!/bin/sh\ntrue\n").is_some_and(|(script, _)| script.interpreter == ["/bin/sh"]));
        assert_eq!(read("\u{feff}#!/bin/sh\r\ntrue\r\n"), read("#!/bin/sh\ntrue\n"));
        assert_eq!(read("true\n"), None);
    }
}
