use url::Url;

use crate::{Call, Error, Secret};

/// A base address, with the headers that each call to it carries.
#[derive(Clone, Debug)]
pub struct Service {
    /// Stands for the address in messages and recordings.
    pub(crate) name: String,
    pub(crate) base: Url,
    pub(crate) headers: Vec<(String, String)>,
    /// A header's name, the text before the secret, and the secret.
    pub(crate) credentials: Vec<(String, &'static str, Secret)>,
}

impl Service {
    pub fn new(name: &str, base: &str) -> Result<Self, Error> {
        let refuse = |reason: String| Error::Address { service: name.to_owned(), reason };
        let base = Url::parse(base.trim()).map_err(|error| refuse(error.to_string()))?;
        if !matches!(base.scheme(), "http" | "https") {
            return Err(refuse("it does not start with http:// or https://".to_owned()));
        }
        if !base.username().is_empty() || base.password().is_some() {
            return Err(refuse("it holds a user name or password".to_owned()));
        }
        Ok(Self { name: name.to_owned(), base, headers: Vec::new(), credentials: Vec::new() })
    }

    pub fn address(&self) -> &str {
        self.base.as_str()
    }

    pub fn is_loopback(&self) -> bool {
        crate::wire::is_loopback(&self.base)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn bearer(mut self, secret: Option<Secret>) -> Self {
        self.credentials.extend(secret.map(|secret| ("authorization".to_owned(), "Bearer ", secret)));
        self
    }

    pub fn secret_header(mut self, name: &str, secret: Option<Secret>) -> Self {
        self.credentials.extend(secret.map(|secret| (name.to_owned(), "", secret)));
        self
    }

    /// `path` follows the base address. Text from elsewhere belongs in [`Call::segment`] or [`Call::query`].
    pub fn call(&self, method: &'static str, path: &str) -> Call {
        Call::new(self.clone(), method, path)
    }

    pub fn get(&self, path: &str) -> Call {
        self.call("GET", path)
    }

    pub fn post(&self, path: &str) -> Call {
        self.call("POST", path)
    }

    pub(crate) fn hide_secrets(&self, text: String) -> String {
        self.credentials.iter().fold(text, |text, (.., secret)| secret.hide_in(text))
    }
}
