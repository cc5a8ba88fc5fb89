//! Every call to an outside service goes through this crate, so that limits, retries, secrecy and replay hold for all.
//!
//! ```no_run
//! # use provefix_http::{Client, Error, Secret, Service};
//! let service = Service::new("search", "https://example.org/v1")?.bearer(Secret::from_variable("SEARCH_KEY"));
//! let call = service.post("/search").json(&serde_json::json!({"query": "text"}));
//! let reply: serde_json::Value = Client::default().send(&call)?.success()?.json()?;
//! # Ok::<(), Error>(())
//! ```

mod call;
mod client;
#[cfg(feature = "double")]
pub mod double;
mod error;
mod recording;
mod response;
mod retry;
mod secret;
mod service;
mod wire;

pub use call::Call;
pub use client::{Client, Mode};
pub use error::Error;
pub use response::Response;
pub use retry::Retry;
pub use secret::Secret;
pub use service::Service;
