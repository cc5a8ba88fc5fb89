//! Live progress on standard error: a spinner on a terminal, and plain lines elsewhere. The service reads it from a file.

use std::fs::File;
use std::io::{IsTerminal, Write, stderr};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use provefix_engine::Observer;
use provefix_evidence::Event;
use provefix_server::service::EVENTS_VARIABLE;
use serde_json::json;

use crate::terminal::plain;

pub fn with_progress<T>(job: impl FnOnce(Observer) -> T) -> T {
    if let Some(file) = std::env::var_os(EVENTS_VARIABLE).and_then(|path| File::options().append(true).open(path).ok())
    {
        return job(Arc::new(move |event| drop((&file).write_all(format!("{}\n", json!(event)).as_bytes()))));
    }
    if !stderr().is_terminal() {
        return job(Arc::new(|event| {
            if let Some(line) = describe(event) {
                let _ = writeln!(stderr(), "{line}");
            }
        }));
    }
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {pos} trials  {wide_msg}")
        .expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(100));
    let shown = spinner.clone();
    let result = job(Arc::new(move |event| match (event, describe(event)) {
        (Event::Trial { .. }, _) => shown.inc(1),
        (_, Some(line)) if line.starts_with("estimate: ") => shown.println(line),
        (_, Some(line)) => shown.set_message(line),
        _ => {}
    }));
    spinner.finish_and_clear();
    result
}

fn describe(event: &Event) -> Option<String> {
    match event {
        Event::Stage { text } => Some(plain(text)),
        Event::Candidate { proposer, patch } => Some(format!("judging patch {} from {proposer}", patch.short())),
        Event::GateStarted { gate } => Some(format!("checking {gate}")),
        Event::Completion(own) => Some(plain(&format!("{} answered with {}", own.model, own.purpose))),
        _ => None,
    }
}
