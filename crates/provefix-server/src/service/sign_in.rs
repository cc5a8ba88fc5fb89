//! A browser cannot send a token with each page, so the printed link trades it for a cookie.

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, COOKIE, ORIGIN, SET_COOKIE};
use axum::response::{IntoResponse, Redirect};
use provefix_evidence::Sha256;
use provefix_http::Secret;
use serde::Deserialize;

use super::Service;
use crate::Refusal;

pub const PATH: &str = "/sign-in";

/// For a token that needs no escape in a URL.
pub fn sign_in_link(url: &str, token: &str) -> String {
    format!("{url}{PATH}?token={token}")
}

/// Its name depends on the token too, since servers on other ports share the browser's jar.
fn cookie(token: &Secret) -> String {
    let derived = |purpose| Sha256::of_parts([purpose, token.expose()]);
    format!("provefix-{}={}", derived("name").short(), derived("cookie"))
}

#[derive(Deserialize)]
pub struct Link {
    token: String,
}

pub async fn sign_in(
    State(service): State<Arc<Service>>,
    link: Result<Query<Link>, QueryRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let token = &service.settings.token;
    if !link.is_ok_and(|link| Sha256::of(link.token.trim()) == Sha256::of(token.expose())) {
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, "open the link that `provefix serve` printed"));
    }
    Ok(([(SET_COOKIE, format!("{}; Path=/; HttpOnly; SameSite=Strict", cookie(token)))], Redirect::to("/")))
}

/// The cookie stands for the token. A request that changes something must name its origin, which the guard has checked.
pub async fn accept_cookie(State(service): State<Arc<Service>>, mut request: Request) -> Request {
    let (token, headers) = (&service.settings.token, request.headers());
    let cookies = headers.get_all(COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let has_cookie = cookies.map(|own| Sha256::of(own.trim_ascii())).any(|own| own == Sha256::of(cookie(token)));
    if has_cookie
        && (request.method().is_safe() || headers.contains_key(ORIGIN))
        && let Ok(bearer) = format!("Bearer {}", token.expose()).try_into()
    {
        request.headers_mut().insert(AUTHORIZATION, bearer);
    }
    request
}
