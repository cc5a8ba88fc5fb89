//! `POST /webhooks/github`. Only the body is signed, so only the body tells a redelivery.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use provefix_evidence::Sha256;
use provefix_github::Slug;
use ring::hmac;
use serde::Deserialize;
use serde_json::{Value, json};

use super::alert::{self, Alert};
use crate::Refusal;
use crate::service::{NewRun, Order, Service, Starter};

pub const PATH: &str = "/webhooks/github";
/// Anyone can send this much before the signature is known.
const LARGEST_DELIVERY_MB: usize = 2;

pub async fn receive(
    State(service): State<Arc<Service>>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let app = service.settings.app.as_ref().ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "no App is set up"))?;
    let too_large = format!("the body is cut short, or larger than {LARGEST_DELIVERY_MB} MiB");
    let body = to_bytes(body, LARGEST_DELIVERY_MB << 20).await;
    let body = body.map_err(|_| Refusal(StatusCode::PAYLOAD_TOO_LARGE, too_large))?;
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !is_signed(app.secret.expose(), &body, header("x-hub-signature-256")) {
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, "`X-Hub-Signature-256` is missing or wrong"));
    }
    let payload: Value = serde_json::from_slice(&body)
        .map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "set the webhook's content type to application/json"))?;

    let ignored = |reason: &str| Ok((StatusCode::OK, Json(json!({ "ignored": reason }))));
    let Some(repository) = Slug::deserialize(&payload["repository"]["full_name"]).ok().filter(|own| app.allows(own))
    else {
        return ignored("it names no repository that --app-repository allows");
    };
    let Some(installation) = payload["installation"]["id"].as_i64() else { return ignored("it names no installation") };
    let event = header("x-github-event");
    let Alert { number, name, has_returned, order } = match alert::read(event, &payload) {
        Ok(alert) => alert,
        Err(reason) => return ignored(reason),
    };
    let occasion = if has_returned { Sha256::of(&body).to_string() } else { "first".to_owned() };
    let run = NewRun {
        order: &Order { project: Some(app.github.git_address(&repository)), ..order },
        title: format!("fix {name} in {repository}, alert {number}"),
        starter: Starter::Webhook,
        key: Some(&format!("{event} {repository} {number} {occasion}").to_ascii_lowercase()),
        installation: Some(installation),
    };
    let (entry, is_new) = service.store.enqueue(&run, service.settings.longest_queue)?;
    Ok((if is_new { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(json!({ "run": entry.id }))))
}

fn is_signed(secret: &str, body: &[u8], signature: &str) -> bool {
    let tag = signature.strip_prefix("sha256=").and_then(|digits| Sha256::try_from(digits.to_owned()).ok());
    tag.is_some_and(|tag| {
        hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body, tag.as_ref()).is_ok()
    })
}

#[cfg(test)]
mod tests {
    use super::is_signed;

    #[test]
    fn the_example_in_githubs_manual_is_accepted_and_nothing_near_it() {
        let (secret, body) = ("It's a Secret to Everybody", b"Hello, World!");
        let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert!(is_signed(secret, body, signature));
        assert!(!is_signed(secret, b"Hello, World?", signature) && !is_signed("another", body, signature));
        assert!((0..signature.len()).all(|length| !is_signed(secret, body, &signature[..length])));
    }
}
