//! `POST /v1/patches` in front of a backend command. It only proposes: the client judges.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use provefix_agent::hermes::{LARGEST_ARCHIVE_MB, PATH, PatchRequest, PatchResponse};
use provefix_agent::{Backend, Reply, Scratch};
use provefix_evidence::{Finding, Recipient};
use provefix_http::Secret;
use provefix_project::archive::{self, Limits};
use provefix_sandbox::Store;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{Error, Refusal, with_token};

/// The archive grows by a third in base64, and the context comes on top.
const LARGEST_BODY_MB: usize = LARGEST_ARCHIVE_MB * 3 / 2;
const LONGEST_UPLOAD: Duration = Duration::from_secs(120);

#[derive(Clone)]
struct Shared {
    backend: Backend,
    turns: Arc<Semaphore>,
}

/// At most `jobs` requests are served at once.
pub fn router(backend: Backend, jobs: u16, token: &Secret) -> Result<Router, Error> {
    let shared = Shared { backend, turns: Arc::new(Semaphore::new(jobs.into())) };
    with_token(Router::new().route(PATH, post(propose)).with_state(shared), token)
}

async fn propose(State(Shared { backend, turns }): State<Shared>, body: Body) -> Result<Json<PatchResponse>, Refusal> {
    let turn =
        turns.try_acquire_owned().map_err(|_| Refusal::new(StatusCode::TOO_MANY_REQUESTS, "the backend is busy"))?;
    let upload = tokio::time::timeout(LONGEST_UPLOAD, to_bytes(body, LARGEST_BODY_MB << 20)).await;
    let upload = upload.map_err(|late| Refusal::new(StatusCode::REQUEST_TIMEOUT, late))?;
    let too_large = format!("the body is cut short, or larger than {LARGEST_BODY_MB} MiB");
    let bytes = upload.map_err(|_| Refusal(StatusCode::PAYLOAD_TOO_LARGE, too_large))?;
    // The turn lasts as long as the backend, even if the client hangs up.
    let work = tokio::task::spawn_blocking(move || (answer(&backend, &bytes), drop(turn)).0);
    work.await.map_err(Refusal::internal)?.map(Json)
}

fn answer(backend: &Backend, body: &[u8]) -> Result<PatchResponse, Refusal> {
    let malformed = |reason: String| Refusal(StatusCode::BAD_REQUEST, reason);
    let PatchRequest { finding, evidence, mut context, workspace_archive } = serde_json::from_slice(body)
        .map_err(|error| malformed(format!("the body is no request for a patch: {error}")))?;
    // The finding may be another tool's, so only its mark is read.
    let marked = Finding { embargo: finding.get("embargo") == Some(&Value::Bool(true)), ..Finding::default() };
    marked.may_go_to(Recipient::Agent).map_err(|refusal| Refusal::new(StatusCode::FORBIDDEN, refusal))?;
    let packed = BASE64_STANDARD.decode(workspace_archive);
    let packed = packed.map_err(|error| malformed(format!("`workspace_archive` is not base64: {error}")))?;

    let folder = Scratch::private_folder().map_err(Refusal::internal)?;
    let files = folder.path().join("files");
    let paths = archive::unpack(&packed, &files, Limits::default()).map_err(|error| match error {
        archive::Error::TooLarge(..) => Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error),
        _ => malformed(error.to_string()),
    })?;
    if paths.is_empty() {
        return Err(malformed("the archive holds no file".to_owned()));
    }
    let tree = Store::open(folder.path()).and_then(|store| store.import(&files, &paths)).map_err(Refusal::internal)?;
    context.extend([("finding".to_owned(), finding.into()), ("evidence".to_owned(), evidence)]);
    match Scratch::of(&tree).and_then(|scratch| backend.run(&scratch, &context.into())).map_err(Refusal::internal)? {
        Reply::Patch(patch) => Ok(PatchResponse::of(patch)),
        Reply::Nothing(reason) => Err(Refusal(StatusCode::UNPROCESSABLE_ENTITY, reason)),
    }
}
