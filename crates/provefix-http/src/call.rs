use std::time::Duration;

use provefix_evidence::Sha256;
use url::Url;

use crate::{Retry, Service};

/// One request, with its limits.
#[derive(Clone)]
pub struct Call {
    pub(crate) service: Service,
    pub(crate) method: &'static str,
    pub(crate) url: Url,
    pub(crate) body: Option<Vec<u8>>,
    pub(crate) timeout: Duration,
    pub(crate) largest_reply: u64,
    pub(crate) retry: Retry,
    masked: Option<String>,
}

impl Call {
    pub(crate) fn new(service: Service, method: &'static str, path: &str) -> Self {
        let url = service.base.clone();
        let (timeout, largest_reply, retry) = (Duration::from_secs(60), 32 << 20, Retry::default());
        let call = Self { service, method, url, body: None, timeout, largest_reply, retry, masked: None };
        path.split('/').filter(|part| !part.is_empty()).fold(call, Self::segment)
    }

    /// Adds one part to the path. Slashes and question marks in it stay text.
    pub fn segment(mut self, text: &str) -> Self {
        if let Ok(mut segments) = self.url.path_segments_mut() {
            segments.pop_if_empty().push(text);
        }
        self
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { service: self.service.header(name, value), ..self }
    }

    pub fn body(self, content_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { body: Some(bytes.into()), ..self.header("content-type", content_type) }
    }

    pub fn json(self, value: &serde_json::Value) -> Self {
        self.body("application/json", value.to_string())
    }

    /// For each attempt, from connecting to the last byte. The default is 60 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The default is 32 MiB.
    pub fn largest_reply(self, bytes: u64) -> Self {
        Self { largest_reply: bytes, ..self }
    }

    pub fn retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Files the call in recordings under this text in place of its body: the body without what differs between runs.
    pub fn recorded_as(self, masked_body: impl Into<String>) -> Self {
        Self { masked: Some(masked_body.into()), ..self }
    }

    pub fn service_name(&self) -> &str {
        &self.service.name
    }

    /// The same on every machine: no host, base path, header or secret bears on it.
    pub fn key(&self) -> Sha256 {
        let text = self.recorded_text();
        let body = text.as_ref().map(String::as_bytes).or(self.body.as_deref()).unwrap_or_default();
        Sha256::of_parts([self.service.name.as_bytes(), self.line().as_bytes(), body])
    }

    /// The method and what follows the base address, as in `GET /vulns/ID`.
    pub(crate) fn line(&self) -> String {
        let path = self.url.path().strip_prefix(self.service.base.path().trim_end_matches('/')).unwrap_or_default();
        let own = self.url.query_pairs().skip(self.service.base.query_pairs().count());
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(own).finish();
        let mark = if query.is_empty() { "" } else { "?" };
        self.service.hide_secrets(format!("{} {path}{mark}{query}", self.method))
    }

    pub(crate) fn label(&self) -> String {
        format!("{} ({})", self.service.name, self.line())
    }

    pub(crate) fn recorded_text(&self) -> Option<String> {
        let text = self.masked.clone().or_else(|| String::from_utf8(self.body.clone()?).ok());
        text.map(|text| self.service.hide_secrets(text))
    }
}
