//! The command line: arguments in, rendering out.

mod agents;
mod alerts;
mod arguments;
mod backport;
mod commands;
mod deliver;
mod demo;
mod intake;
mod models;
mod network;
mod progress;
mod reproduce;
mod rows;
mod scope;
mod serve;
mod site;
mod table;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::{Arguments, Command};
use crate::terminal::Terminal;

fn main() -> ExitCode {
    provefix_sandbox::guest_main();
    let arguments = Arguments::parse();
    let terminal = Terminal { json: arguments.json };
    let outcome = match arguments.command {
        Command::Verify(verify) => commands::verify(*verify, terminal),
        Command::Fix(fix) => commands::fix(*fix, terminal),
        Command::Reproduce(arguments) => reproduce::run(arguments, terminal),
        Command::Check(check) => commands::check(check, terminal),
        Command::Intake(command) => intake::run(command, terminal),
        Command::ExportSummary(summary) => deliver::export_summary(&summary, terminal),
        Command::Agents(command) => Ok(agents::run(command, terminal)),
        Command::Models(command) => models::run(command, terminal),
        Command::Serve(serve) => Ok(serve::run(serve, terminal)),
        Command::Site(arguments) => Ok(site::run(arguments, terminal)),
        Command::Demo(demo) => demo::run(demo, terminal),
        Command::Doctor => commands::doctor(terminal),
    };
    outcome.unwrap_or_else(|error| terminal.error(&error))
}
