//! `/api/runs`. `openapi.json` describes it.

use std::sync::Arc;

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, LOCATION};
use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Entry, Filter, Listing, Order, Service, adopt, download, events, metrics};
use crate::Refusal;

pub fn routes() -> Router<Arc<Service>> {
    Router::new()
        .route("/api/runs", get(list).post(start))
        .route("/api/runs/{id}", get(fetch))
        .route("/api/runs/{id}/cancel", post(cancel))
        .route("/api/runs/{id}/events", get(events::follow))
        .route("/api/runs/{id}/evidence", get(download::evidence))
        .route("/metrics", get(metrics::metrics))
}

pub async fn description() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], include_str!("openapi.json"))
}

/// The run that the path's `{id}` names.
pub struct Named(pub Entry);

impl FromRequestParts<Arc<Service>> for Named {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Place {
            id: i64,
        }
        let place = Path::<Place>::from_request_parts(parts, service).await;
        service.entry(place.map_err(|_| Refusal::new(StatusCode::NOT_FOUND, "a run's id is a number"))?.id).map(Self)
    }
}

async fn list(
    State(service): State<Arc<Service>>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Json<Listing>, Refusal> {
    let Query(filter) = filter.map_err(|refused| Refusal(refused.status(), refused.body_text()))?;
    Ok(Json(service.store.list(&filter)?))
}

async fn start(
    State(service): State<Arc<Service>>,
    order: Result<Json<Order>, JsonRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Json(order) = order.map_err(|refused| Refusal::of_body(refused.status(), refused.body_text()))?;
    let entry = service.submit(order)?;
    Ok((StatusCode::ACCEPTED, [(LOCATION, format!("/api/runs/{}", entry.id))], Json(entry)))
}

async fn fetch(State(service): State<Arc<Service>>, Named(entry): Named) -> Json<Value> {
    let read = |folder: &std::path::PathBuf| {
        serde_json::from_slice::<Value>(&std::fs::read(folder.join(adopt::REPORT)).ok()?).ok()
    };
    let mut value = json!(entry);
    value["reports"] = service.folders(&entry).iter().filter_map(read).collect();
    Json(value)
}

async fn cancel(State(service): State<Arc<Service>>, Named(entry): Named) -> Result<Json<Entry>, Refusal> {
    service.cancel(entry.id).map(Json)
}
