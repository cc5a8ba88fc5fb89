use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::Error;

/// A reply of any status. The call's secrets are blanked in it, should the server repeat them.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) call: String,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Turns any status but 2xx into an error that quotes the start of the body.
    pub fn success(self) -> Result<Self, Error> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        let start: String = self.text().chars().take(300).collect();
        let words: Vec<&str> = start.split(|letter: char| letter.is_whitespace() || letter.is_control()).collect();
        Err(Error::Status { call: self.call, status: self.status, excerpt: words.join(" ").trim().to_owned() })
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(&self.body).map_err(|source| Error::Json { call: self.call.clone(), source })
    }
}
