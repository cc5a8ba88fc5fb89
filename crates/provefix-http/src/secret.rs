use std::fmt;

/// A key or token. It cannot be printed or serialised by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

/// Servers that need no key are given placeholders such as `none`, and blanking those would garble their replies.
const SHORTEST_HIDDEN: usize = 8;

impl Secret {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(text.as_ref().trim().to_owned())
    }

    /// `None` when the environment variable is unset or blank.
    pub fn from_variable(name: &str) -> Option<Self> {
        std::env::var(name).ok().map(Self::new).filter(|secret| !secret.0.is_empty())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn hide_in(&self, text: String) -> String {
        if self.0.len() < SHORTEST_HIDDEN { text } else { text.replace(&self.0, "[secret]") }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[secret]")
    }
}
