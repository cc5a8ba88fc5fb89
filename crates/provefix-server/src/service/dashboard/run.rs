//! The page of one run, and the files that it links to. A page is drawn anew, and never read from a run folder.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use provefix_evidence::{Event, Sha256, layout};
use provefix_pages::dashboard::Queued;

use super::{apart, page, row};
use crate::Refusal;
use crate::service::{Entry, Named, Notice, Service};

type Shared = State<Arc<Service>>;

pub async fn leading(State(service): Shared, Named(entry): Named) -> Result<Response, Refusal> {
    let name = entry.outcome.run_dir.as_ref().and_then(|folder| folder.file_name());
    match service.folders(&entry).iter().position(|folder| folder.file_name() == name) {
        Some(index) => finding(State(service), Path((entry.id, index + 1))).await,
        None => Ok(page(queued(&entry).unfinished(events(&service, &entry)?))),
    }
}

pub async fn progress(State(service): Shared, Named(entry): Named) -> Result<Response, Refusal> {
    Ok(page(queued(&entry).progress(events(&service, &entry)?).into_string()))
}

pub async fn finding(State(service): Shared, Path((id, number)): Path<(i64, usize)>) -> Result<Response, Refusal> {
    let (entry, folder, all) = folder(&service, id, number)?;
    apart(move || queued(&entry).finished(&folder, number, all).map_err(|error| missing(&error))).await
}

pub async fn patch(State(service): Shared, Path((id, number)): Path<(i64, usize)>) -> Result<Response, Refusal> {
    plain_text(&folder(&service, id, number)?.1.join(layout::PATCH))
}

pub async fn object(
    State(service): Shared,
    Path((id, number, hash)): Path<(i64, usize, Sha256)>,
) -> Result<Response, Refusal> {
    plain_text(&folder(&service, id, number)?.1.join(layout::object(hash)))
}

fn plain_text(path: &std::path::Path) -> Result<Response, Refusal> {
    let bytes = std::fs::read(path).map_err(|error| missing(&error))?;
    Ok(([(CONTENT_TYPE, "text/plain; charset=utf-8")], bytes).into_response())
}

fn missing(error: &dyn std::error::Error) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("it is not in the run folder, or that was removed: {error}"))
}

/// Findings count from 1. It also gives how many there are.
fn folder(service: &Service, id: i64, number: usize) -> Result<(Entry, PathBuf, usize), Refusal> {
    let entry = service.entry(id)?;
    let folders = service.folders(&entry);
    let folder = number.checked_sub(1).and_then(|index| folders.get(index)).cloned();
    let folder =
        folder.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, format!("run {id} has no finding {number}")))?;
    Ok((entry, folder, folders.len()))
}

fn queued(entry: &Entry) -> Queued {
    let outcome = entry.outcome.clone();
    Queued {
        id: entry.id,
        row: row(entry),
        has_ended: outcome.state.has_ended(),
        hint: outcome.hint,
        pull_request: outcome.pull_request,
    }
}

/// Those of the latest attempt.
fn events(service: &Service, entry: &Entry) -> Result<Vec<Event>, Refusal> {
    let mut notices: Vec<Notice> = Vec::new();
    while let more @ [_, ..] = &service.events(entry, notices.len() as i64)?[..] {
        notices.extend_from_slice(more);
    }
    let start = notices.iter().rposition(|notice| notice.event["kind"] == "started").unwrap_or(0);
    Ok(notices[start..].iter().filter_map(Notice::of_the_run).collect())
}
