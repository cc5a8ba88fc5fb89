//! `/metrics`, in Prometheus's text format. The counters come from the database, so they survive a restart.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::{RunState, Service};
use crate::Refusal;

pub async fn metrics(State(service): State<Arc<Service>>) -> Result<impl IntoResponse, Refusal> {
    let (mut runs, mut seconds) = (BTreeMap::new(), BTreeMap::new());
    for tally in service.store.tallies()? {
        let label = format!("{{outcome=\"{}\"}}", tally.outcome);
        *runs.entry(label.clone()).or_default() += f64::from(tally.runs);
        *seconds.entry(label).or_default() += tally.seconds;
    }
    let single = |value: u32| BTreeMap::from([(String::new(), f64::from(value))]);
    let families = [
        ("workers", "gauge", "How many runs may go at once.", single(service.settings.workers.into())),
        ("runs_queued", "gauge", "Runs that wait.", single(service.store.count(RunState::Queued)?)),
        ("runs_running", "gauge", "Runs that are going.", single(service.store.count(RunState::Running)?)),
        ("runs_ended_total", "counter", "Runs that have ended, by verdict or state.", runs),
        ("run_seconds_total", "counter", "The time that their reports give.", seconds),
    ];
    let mut text = String::new();
    for (name, kind, help, samples) in families {
        text += &format!("# HELP provefix_{name} {help}\n# TYPE provefix_{name} {kind}\n");
        text.extend(samples.iter().map(|(label, value)| format!("provefix_{name}{label} {value}\n")));
    }
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4")], text))
}
