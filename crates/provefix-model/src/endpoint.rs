//! The one address that the user configured.

use provefix_http::{Call, Mode, Response, Secret, Service};
use serde_json::Value;

use crate::{Error, Server, Settings, wire};

pub struct Endpoint {
    pub url: String,
    pub service: Service,
    pub http: provefix_http::Client,
}

impl Endpoint {
    pub fn new(settings: &Settings, http: provefix_http::Client) -> Result<Self, Error> {
        let url = settings.url.as_deref().or(settings.server.map(Server::url)).ok_or(Error::NoEndpoint)?;
        let variable = settings.key_variable.as_deref().or_else(|| settings.server?.key_variable());
        let key = variable.and_then(Secret::from_variable);
        if let Some(variable) = variable.filter(|_| key.is_none() && !matches!(http.mode(), Mode::Replay(_))) {
            return Err(Error::NoKey(variable.to_owned()));
        }
        Ok(Self { url: url.to_owned(), service: Service::new("models", url)?.bearer(key), http })
    }

    pub fn send(&self, call: &Call) -> Result<Value, Error> {
        let response: Response = self.http.send(call)?;
        match response.status {
            200..300 => Ok(response.json()?),
            status => Err(Error::Refused { status, message: wire::complaint(&response.body) }),
        }
    }
}
