//! Who may ask. Loopback alone keeps out neither other users nor a web page in the user's browser.

use std::net::IpAddr;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use provefix_evidence::Sha256;
use provefix_http::Secret;

use crate::{Error, Refusal};

pub(crate) const SHORTEST_TOKEN: usize = 16;

/// The routes so far want `Authorization: Bearer TOKEN`, before any of the body is read.
pub fn with_token(router: Router, token: &Secret) -> Result<Router, Error> {
    if token.expose().len() < SHORTEST_TOKEN {
        return Err(Error::ShortToken(SHORTEST_TOKEN));
    }
    Ok(router.route_layer(from_fn_with_state(Sha256::of(token.expose()), check_token)))
}

/// Hashes are compared, so the time that it takes tells nothing of the token.
async fn check_token(State(expected): State<Sha256>, request: Request, next: Next) -> Response {
    let given = header(&request, AUTHORIZATION).and_then(|value| value.split_once(' '));
    if given
        .is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && Sha256::of(token.trim()) == expected)
    {
        return next.run(request).await;
    }
    let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "this needs `Authorization: Bearer TOKEN`");
    ([(WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}

pub(crate) fn for_this_machine(router: Router) -> Router {
    router.layer(from_fn(check_names))
}

/// A page can point a name of its own at 127.0.0.1, but cannot forge `Host` or `Origin`. The port may be a forwarded one.
async fn check_names(request: Request, next: Next) -> Result<Response, Refusal> {
    let is_local = |host: &&str| host.parse::<Authority>().is_ok_and(|own| loopback(own.host()).is_some());
    let Some(host) = header(&request, HOST).filter(is_local) else {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "`Host` must name this machine's loopback"));
    };
    if request.headers().get(ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "a page of another origin may not call this server"));
    }
    Ok(next.run(request).await)
}

pub(crate) fn loopback(name: &str) -> Option<IpAddr> {
    let name = if name.eq_ignore_ascii_case("localhost") { "127.0.0.1" } else { name };
    name.trim_matches(['[', ']']).parse().ok().filter(IpAddr::is_loopback)
}

fn header(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}
