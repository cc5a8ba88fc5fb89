//! The overview, and the list of runs.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use provefix_evidence::causes;
use provefix_pages::dashboard::{self, Overview};
use provefix_pages::{Part, Results, Tally};
use serde::Deserialize;
use serde_json::{from_value, json};

use super::{apart, page, row};
use crate::Refusal;
use crate::service::{Filter, Order, RunState, Service};

const LATEST: u8 = 8;
const READINESS_LASTS: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
pub struct Narrowing {
    /// A verdict or a state.
    outcome: Option<String>,
    before: Option<i64>,
}

pub async fn runs(
    State(service): State<Arc<Service>>,
    Query(Narrowing { outcome, before }): Query<Narrowing>,
) -> Result<Response, Refusal> {
    let (state, verdict) = (from_value(json!(outcome)).ok(), from_value(json!(outcome)).ok());
    if outcome.is_some() && state.is_none() && verdict.is_none() {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "`outcome` is a verdict or a state"));
    }
    let listing = service.store.list(&Filter { before, state, verdict, ..Filter::default() })?;
    let same = outcome.as_ref().map(|word| format!("&outcome={word}")).unwrap_or_default();
    let older = listing.next.map(|id| format!("/runs?before={id}{same}"));
    Ok(page(dashboard::list(&Vec::from_iter(listing.runs.iter().map(row)), outcome.as_deref(), older.as_deref())))
}

pub async fn overview(State(service): State<Arc<Service>>) -> Result<Response, Refusal> {
    apart(move || {
        let store = &service.store;
        let preset = |name: &String| {
            let title = Order { demo: Some(name.clone()), ..Order::default() }.title();
            store.latest(&title).map(|entry| (name.clone(), entry.as_ref().map(row)))
        };
        let tallies = store.tallies()?.into_iter();
        let latest = store.list(&Filter { limit: LATEST.try_into().ok(), ..Filter::default() })?;
        Ok(dashboard::overview(&Overview {
            tallies: tallies.map(|own| Tally { day: own.day, outcome: own.outcome, runs: own.runs }).collect(),
            running: store.count(RunState::Running)?,
            queued: store.count(RunState::Queued)?,
            latest: latest.runs.iter().map(row).collect(),
            presets: service.settings.demos.iter().map(preset).collect::<Result<_, _>>()?,
            results: results(&service),
            parts: readiness(),
        }))
    })
    .await
}

fn results(service: &Service) -> Vec<Result<Results, String>> {
    let found = service.settings.data.join("results").read_dir().into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(found.map(|entry| entry.path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    paths.iter().map(|path| Results::read(path).map_err(|error| causes(&error).join(": "))).collect()
}

/// It starts a sandbox, so it is kept for a while.
fn readiness() -> Vec<Part> {
    static KEPT: Mutex<Option<(Instant, Vec<Part>)>> = Mutex::new(None);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.take_if(|(since, _)| since.elapsed() > READINESS_LASTS);
    kept.get_or_insert_with(|| (Instant::now(), provefix_engine::readiness())).1.clone()
}
