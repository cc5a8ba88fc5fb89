use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::Error;

pub(crate) const LARGEST_BODY_MB: usize = 16;

/// An error's status, with the body `{"error": ...}`.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn new(status: StatusCode, reason: impl ToString) -> Self {
        Self(status, reason.to_string())
    }

    /// For a body that could not be read. One that is too large is told the service's limit.
    pub fn of_body(status: StatusCode, reason: String) -> Self {
        let is_large = status == StatusCode::PAYLOAD_TOO_LARGE;
        Self(status, if is_large { format!("the body is larger than {LARGEST_BODY_MB} MiB") } else { reason })
    }

    pub fn internal(error: impl std::error::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, provefix_evidence::causes(&error).join(": "))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::QueueFull(_) => Self::new(StatusCode::TOO_MANY_REQUESTS, error),
            _ => Self::internal(error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}
