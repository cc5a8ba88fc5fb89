//! The listeners of provefix. Those on a socket bind to loopback, and want a token if they can run code.

pub mod error;
mod guard;
mod listener;
mod log;
pub mod mcp;
pub mod patches;
mod refusal;
pub mod service;

pub use error::Error;
pub use guard::with_token;
pub use listener::Listener;
pub use refusal::Refusal;
