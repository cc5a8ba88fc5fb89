//! `provefix demo`: `fix` on one of the applications in `examples/` or the real flaws in `presets/`, which the binary carries.

use std::process::ExitCode;

use clap::Args;
use clap::builder::PossibleValuesParser;
use include_dir::{Dir, include_dir};
use provefix_engine::{Error, Preset, Request};
use provefix_evidence::{Event, Finding};
use provefix_http::{Client, Mode};

use crate::arguments::Machine;
use crate::commands::exit_code;
use crate::progress::with_progress;
use crate::terminal::Terminal;

static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/demos");
static PRESETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/presets");

#[derive(Args)]
pub struct Demo {
    /// An example, or the preset of a real flaw
    #[arg(default_value = "themes", value_parser = PossibleValuesParser::new(names()))]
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

fn presets() -> impl Iterator<Item = (&'static str, &'static Dir<'static>)> {
    PRESETS.dirs().filter_map(|folder| Some((folder.path().to_str()?, folder)))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    examples().map(|(name, ..)| name).chain(presets().map(|(name, _)| name))
}

pub fn run(demo: Demo, terminal: Terminal) -> Result<ExitCode, Error> {
    let example = examples().find(|(name, ..)| *name == demo.name).map(|(_, cwe, folder)| (Some(cwe), folder));
    let preset = || presets().find(|(name, _)| *name == demo.name).map(|(_, folder)| (None, folder));
    let (cwe, folder) = example.or_else(preset).expect("the name was checked");
    let scratch = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    let place = scratch.path().join(folder.path());
    std::fs::create_dir(&place).and_then(|()| folder.extract(scratch.path())).map_err(Error::io(&place))?;
    let request = Request { http: Client::new(Mode::Offline), ..demo.machine.into_request() };
    let batch = with_progress(|observer| {
        let Some(cwe) = cwe else { return Preset::fix(&place, request, observer) };
        observer(&Event::Stage {
            text: format!("running `provefix fix {}` in the example `{}`", cwe.to_uppercase(), demo.name),
        });
        let finding = Finding { cwe: cwe.parse().ok(), ..Finding::default() };
        provefix_engine::fix(&Request { directory: place.join("flawed"), ..request }, vec![finding], None, observer)
    })?;
    terminal.batch(&batch, &Default::default());
    Ok(exit_code(batch.succeeded()))
}
