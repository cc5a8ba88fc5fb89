//! Which routes there are, and who may use them.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::HeaderValue;
use axum::http::header::{CACHE_CONTROL, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS};
use axum::middleware::{Next, from_fn, map_request_with_state};
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::json;

use super::app::webhook;
use super::{Service, api, dashboard, sign_in};
use crate::log::log;
use crate::refusal::LARGEST_BODY_MB;
use crate::{Error, with_token};

pub fn router(service: &Arc<Service>) -> Result<Router, Error> {
    // These want the token, or the cookie of a browser that has signed in.
    let closed = api::routes().merge(dashboard::routes());
    let open = Router::new().route(sign_in::PATH, get(sign_in::sign_in)).route("/openapi.json", get(api::description));

    let closed = with_token(closed.with_state(Arc::clone(service)), &service.settings.token)?
        .route_layer(map_request_with_state(Arc::clone(service), sign_in::accept_cookie));
    let all = closed.merge(open.with_state(Arc::clone(service))).layer(from_fn(dashboard::explain));
    Ok(all.layer(DefaultBodyLimit::max(LARGEST_BODY_MB << 20)).layer(from_fn(finish)))
}

/// For [`crate::Listener::serve_with`].
pub fn signed_router(service: &Arc<Service>) -> Router {
    Router::new()
        .route(webhook::PATH, post(webhook::receive))
        .route_layer(from_fn(finish))
        .with_state(Arc::clone(service))
}

/// The log leaves out the query, which may hold the token.
async fn finish(request: Request, next: Next) -> Response {
    let (started, method, path) = (Instant::now(), request.method().to_string(), request.uri().path().to_owned());
    let mut response = next.run(request).await;
    for (name, value) in [
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    let (status, milliseconds) = (response.status().as_u16(), started.elapsed().as_millis());
    log("request", json!({ "method": method, "path": path, "status": status, "milliseconds": milliseconds }));
    response
}
