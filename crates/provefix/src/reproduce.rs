//! `provefix reproduce`: does the flaw show, here or in other versions?

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use provefix_engine::{Error, Request, Showing, TestFile};
use provefix_evidence::NotReproduced;
use provefix_project::Symptom;
use serde_json::json;

use crate::arguments::Machine;
use crate::progress::with_progress;
use crate::rows::Row;
use crate::terminal::Terminal;

#[derive(Args)]
#[command(group(ArgGroup::new("flaw").args(["tests", "reproducer", "script"]).required(true).multiple(true)))]
#[command(after_help = "Exit codes: 0 the flaw shows somewhere, 1 it does not, 2 an error.\n\nExample:
  provefix reproduce --script poc.py --vulnerable-when exit=0 --ref main --ref 1.2.0")]
pub struct Reproduce {
    /// The project's folder, a git or GitHub URL[#REF], or an archive [default: the current folder]
    #[arg(short = 'C', value_name = "DIR|URL")]
    directory: Option<PathBuf>,
    /// A test that fails while the flaw is there, placed at DEST in the tree; may be repeated
    #[arg(long = "test", value_name = "FILE[:DEST]")]
    tests: Vec<String>,
    /// A crashing input for a C or C++ project
    #[arg(long, value_name = "FILE")]
    reproducer: Option<PathBuf>,
    #[command(flatten)]
    script: ScriptFlags,
    /// A branch, tag, commit or released version to try in place of the folder as it stands; may be repeated
    #[arg(long = "ref", value_name = "REF")]
    references: Vec<String>,
    /// Settings to use in place of the project's target.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Fetch no repository; dependencies still install
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    machine: Machine,
}

#[derive(Args)]
pub struct ScriptFlags {
    /// A report's Python or shell script, which runs in the project's folder
    #[arg(long, value_name = "FILE", requires = "vulnerable_when")]
    script: Option<PathBuf>,
    /// How the script shows the flaw: exit=N, output=REGEX, file=PATH, crash, timeout or timeout=SECONDS
    #[arg(long, value_name = "SYMPTOM", requires = "script")]
    vulnerable_when: Option<Symptom>,
}

impl ScriptFlags {
    pub fn into_script(self) -> Option<(PathBuf, Symptom)> {
        self.script.zip(self.vulnerable_when)
    }
}

pub fn run(mut arguments: Reproduce, terminal: Terminal) -> Result<ExitCode, Error> {
    let http = crate::network::Network { offline: arguments.offline, ..Default::default() }.client();
    let with_history = !arguments.references.is_empty();
    let request = Request {
        imported: crate::deliver::import(&mut arguments.directory, arguments.config.as_deref(), &http, with_history)?,
        directory: arguments.directory.unwrap_or_else(|| Request::default_directory(arguments.config.as_deref())),
        config: arguments.config,
        tests: arguments.tests.iter().map(|text| TestFile::parse(text)).collect(),
        reproducer: arguments.reproducer,
        script: arguments.script.into_script(),
        ..arguments.machine.into_request()
    };
    let mut names = arguments.references;
    let results = with_progress(|observer| match names.is_empty() {
        true => provefix_engine::reproduce(&request, None, observer).map(|showing| vec![Ok(showing)]),
        false => provefix_engine::reproduce_at(&request, &names, observer),
    })?;
    names.extend(names.is_empty().then(|| ".".to_owned()));
    let reproduced = results.iter().any(|result| matches!(result, Ok(Showing::Flaw(_))));
    let rows = results.into_iter().map(|result| result.map(|showing| row(&showing))).collect();
    terminal.rows(&names, rows, ("reproduced", reproduced))
}

fn row(showing: &Showing) -> Row {
    let (status, reason) = match showing {
        Showing::Flaw(_) => ("affected", None),
        Showing::Not(reason @ NotReproduced::ProbesStopped, _) => ("not-affected", Some(reason)),
        Showing::Not(reason, _) => ("unknown", Some(reason)),
        Showing::Open(_) => ("unknown", None),
    };
    let text = |text: &str| text.replace("on the base, ", "").replace(" on the base", "");
    let first = &showing.claims()[0];
    let excerpt = first.excerpt.iter().filter(|_| status == "unknown").flat_map(|excerpt| excerpt.lines());
    Row {
        status: status.to_owned(),
        headline: text(&first.text),
        lines: excerpt.map(|line| format!("| {line}")).collect(),
        fields: json!({ "reason": reason, "excerpt": first.excerpt }),
    }
}
