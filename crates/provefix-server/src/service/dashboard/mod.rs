//! The dashboard's routes. They gather what `provefix-pages` draws; changes go through the API.

mod lists;
mod run;

use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{ACCEPT, CONTENT_SECURITY_POLICY};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use provefix_pages::{Row, Setting, dashboard};
use serde_json::Value;

use super::{Entry, Service};
use crate::Refusal;

const LONGEST_REFUSAL: usize = 1 << 16;

pub fn routes() -> Router<Arc<Service>> {
    Router::new()
        .route("/", get(lists::overview))
        .route("/new", get(new_run))
        .route("/runs", get(lists::runs))
        .route("/runs/{id}", get(run::leading))
        .route("/runs/{id}/progress", get(run::progress))
        .route("/runs/{id}/findings/{finding}", get(run::finding))
        .route("/runs/{id}/findings/{finding}/candidate.patch", get(run::patch))
        .route("/runs/{id}/findings/{finding}/objects/{hash}", get(run::object))
}

fn page(html: String) -> Response {
    ([(CONTENT_SECURITY_POLICY, Setting::Server.policy())], Html(html)).into_response()
}

/// For a page that reads files, so that event streams do not wait for it.
async fn apart(make: impl FnOnce() -> Result<String, Refusal> + Send + 'static) -> Result<Response, Refusal> {
    tokio::task::spawn_blocking(make).await.map_err(Refusal::internal)?.map(page)
}

fn row(entry: &Entry) -> Row {
    let outcome = &entry.outcome;
    Row {
        address: format!("/runs/{}", entry.id),
        title: entry.title.clone(),
        outcome: outcome.word(),
        headline: outcome.headline.clone().or(outcome.error.clone()).unwrap_or_default(),
        time: entry.created.clone(),
        seconds: outcome.seconds,
        trials: outcome.trials,
    }
}

async fn new_run(State(service): State<Arc<Service>>) -> Response {
    let roots = Vec::from_iter(service.settings.roots.iter().map(|root| root.display().to_string()));
    page(dashboard::new_run(&service.settings.demos, &roots))
}

/// A browser gets a refusal as a page.
pub async fn explain(request: Request, next: Next) -> Response {
    let wants_page = request.headers().get(ACCEPT).is_some_and(|kinds| kinds.as_bytes().starts_with(b"text/html"));
    let response = next.run(request).await;
    let status = response.status();
    if !wants_page || !(status.is_client_error() || status.is_server_error()) {
        return response;
    }
    let body = to_bytes(response.into_body(), LONGEST_REFUSAL).await.unwrap_or_default();
    let refusal = serde_json::from_slice::<Value>(&body).unwrap_or_default();
    let reason = match status {
        StatusCode::UNAUTHORIZED => "Open the sign-in link that `provefix serve` printed.",
        _ => refusal["error"].as_str().unwrap_or_default(),
    };
    (status, page(dashboard::refusal(&status.to_string(), reason))).into_response()
}
