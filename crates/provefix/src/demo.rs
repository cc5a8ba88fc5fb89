//! `provefix demo`: `fix` on one of the applications in `examples/`, which the binary carries.

use std::process::ExitCode;

use clap::Args;
use clap::builder::PossibleValuesParser;
use include_dir::{Dir, include_dir};
use provefix_engine::{Error, Request};
use provefix_evidence::{Event, Finding};

use crate::arguments::Machine;
use crate::commands::exit_code;
use crate::progress::with_progress;
use crate::terminal::Terminal;

static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/demos");

#[derive(Args)]
pub struct Demo {
    /// The example
    #[arg(default_value = "themes", value_parser = PossibleValuesParser::new(examples().map(|(name, ..)| name)))]
    name: String,
    #[command(flatten)]
    machine: Machine,
}

/// Each with its name and its CWE id, from a folder such as `cwe-22-themes`.
fn examples() -> impl Iterator<Item = (&'static str, &'static str, &'static Dir<'static>)> {
    EXAMPLES.dirs().filter_map(|folder| {
        let (cwe, name) = folder.path().to_str()?.rsplit_once('-')?;
        Some((name, cwe, folder))
    })
}

pub fn run(demo: Demo, terminal: Terminal) -> Result<ExitCode, Error> {
    let (name, cwe, folder) = examples().find(|(name, ..)| *name == demo.name).expect("the name was checked");
    let scratch = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    folder.extract(scratch.path()).map_err(Error::io(scratch.path()))?;
    let request =
        Request { directory: scratch.path().join(folder.path()).join("flawed"), ..demo.machine.into_request() };
    let finding = Finding { cwe: cwe.parse().ok(), ..Finding::default() };
    let batch = with_progress(|observer| {
        observer(&Event::Stage {
            text: format!("running `provefix fix {}` in the example `{name}`", cwe.to_uppercase()),
        });
        provefix_engine::fix(&request, vec![finding], None, observer)
    })?;
    terminal.batch(&batch);
    Ok(exit_code(batch.succeeded()))
}
