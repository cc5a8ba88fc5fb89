//! One attempt at a call. Only this module knows the HTTP library.

use std::io::{ErrorKind, Read};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Body, Timeout, http};
use url::{Host, Url};

use crate::{Call, Error, Response};

const MOST_REDIRECTS: usize = 5;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    Agent::config_builder()
        .http_status_as_error(false)
        // Followed here, since the library would pass on a key in any header but `Authorization`.
        .max_redirects(0)
        .timeout_connect(Some(Duration::from_secs(15)))
        .user_agent(concat!("provefix/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .build()
        .new_agent()
});

pub(crate) fn attempt(call: &Call) -> Result<Response, Error> {
    let refuse = |reason| Error::Redirect { call: call.label(), reason };
    let (mut url, mut is_home, started) = (call.url.clone(), true, Instant::now());
    for _ in 0..=MOST_REDIRECTS {
        let left = call.timeout.saturating_sub(started.elapsed());
        let reply = exchange(call, &url, is_home, left).map_err(|error| explain(call, error))?;
        let location = reply.headers().get("location").and_then(|value| value.to_str().ok());
        let Some(location) = location.filter(|_| matches!(reply.status().as_u16(), 301..=303 | 307 | 308)) else {
            return read(call, reply);
        };
        let next = url.join(location).map_err(|_| refuse("to something that is no address"))?;
        is_home &= next.origin() == call.url.origin();
        if next.scheme() != "https" && next.scheme() != url.scheme() {
            return Err(refuse("to an address without TLS"));
        }
        if call.method != "GET" && !(is_home && matches!(reply.status().as_u16(), 307 | 308)) {
            return Err(refuse("a request that may go only to the address that was configured"));
        }
        url = next;
    }
    Err(refuse("more than five times"))
}

fn exchange(call: &Call, url: &Url, is_home: bool, left: Duration) -> Result<http::Response<Body>, ureq::Error> {
    let mut request = http::Request::builder().method(call.method).uri(url.as_str());
    if is_home {
        for (name, value) in &call.service.headers {
            request = request.header(name, value);
        }
        for (name, scheme, secret) in &call.service.credentials {
            request = request.header(name, format!("{scheme}{}", secret.expose()));
        }
    }
    match &call.body {
        Some(body) => run(request.body(body.as_slice())?, url, left),
        None => run(request.body(())?, url, left),
    }
}

fn run(
    request: http::Request<impl AsSendBody>,
    url: &Url,
    left: Duration,
) -> Result<http::Response<Body>, ureq::Error> {
    let settings = AGENT.configure_request(request).timeout_global(Some(left));
    // A proxy would reach its own loopback, not ours.
    AGENT.run(if is_loopback(url) { settings.proxy(None) } else { settings }.build())
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

fn read(call: &Call, reply: http::Response<Body>) -> Result<Response, Error> {
    let (parts, body) = reply.into_parts();
    let mut bytes = Vec::new();
    let mut reader = body.into_reader().take(call.largest_reply.saturating_add(1));
    if reader.read_to_end(&mut bytes).map_err(|error| explain(call, error.into()))? as u64 > call.largest_reply {
        return Err(Error::TooLarge { call: call.label(), limit: call.largest_reply });
    }
    let hide = |text| call.service.hide_secrets(text);
    let body = String::from_utf8(bytes).map_or_else(|binary| binary.into_bytes(), |text| hide(text).into_bytes());
    let headers = parts.headers.iter().filter(|(name, _)| *name != "set-cookie");
    let headers = headers.filter_map(|(name, value)| Some((name.to_string(), hide(value.to_str().ok()?.to_owned()))));
    Ok(Response { status: parts.status.as_u16(), body, headers: headers.collect(), call: call.label() })
}

fn explain(call: &Call, error: ureq::Error) -> Error {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
    let (reason, label) = (call.service.hide_secrets(error.to_string()), call.label());
    match error {
        ureq::Error::Timeout(Timeout::Connect | Timeout::Resolve) => Error::Unreachable { call: label, reason },
        ureq::Error::Timeout(_) => Error::TimedOut { call: label, seconds: call.timeout.as_secs_f64() },
        // The library's own words could quote a signed link or a header.
        ureq::Error::Http(_) | ureq::Error::BadUri(_) => Error::Address {
            service: call.service.name.clone(),
            reason: "it, a key or a header holds a character that HTTP forbids".to_owned(),
        },
        ureq::Error::Io(error)
            if matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | TimedOut | UnexpectedEof) =>
        {
            Error::Broken { call: label, reason }
        }
        ureq::Error::Protocol(_) | ureq::Error::LargeResponseHeader(..) => Error::Broken { call: label, reason },
        _ => Error::Unreachable { call: label, reason },
    }
}
