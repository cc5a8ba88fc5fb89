//! A run's events as server-sent events. A stream holds only a number, so a slow reader holds nothing up.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::stream::{self, StreamExt};
use serde_json::json;

use super::api::Named;
use super::{Notice, Service};
use crate::Refusal;

pub async fn follow(
    State(service): State<Arc<Service>>,
    Named(entry): Named,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let last = headers.get("last-event-id").map_or(Some(0), |value| value.to_str().ok()?.parse::<u32>().ok());
    let last = last.ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "`Last-Event-ID` is an event's number"))?;
    // This is how a browser is told not to connect again.
    if entry.outcome.state.has_ended() && service.events(&entry, last.into())?.is_empty() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let batches = stream::unfold(i64::from(last), move |last| {
        let service = Arc::clone(&service);
        async move {
            let notices = next(&service, entry.id, last).await?;
            let last = notices.last()?.number;
            Some((stream::iter(notices), last))
        }
    });
    let event = |notice: Notice| Event::default().id(notice.number.to_string()).json_data(json!(notice));
    Ok(Sse::new(batches.flatten().map(event)).keep_alive(KeepAlive::default()).into_response())
}

/// Empty once the run has ended and all is told.
async fn next(service: &Service, id: i64, last: i64) -> Option<Vec<Notice>> {
    let mut changes = service.store.changes();
    loop {
        let entry = service.store.get(id).ok()??;
        let notices = service.events(&entry, last).ok()?;
        if !notices.is_empty() || entry.outcome.state.has_ended() {
            return Some(notices);
        }
        changes.changed().await.ok()?;
    }
}
