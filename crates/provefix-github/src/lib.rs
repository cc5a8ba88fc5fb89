//! GitHub's REST API, as far as it takes to open a draft pull request.

mod address;
mod client;
#[cfg(feature = "double")]
pub mod double;
mod error;
mod pulls;
mod push;

pub use address::{Place, Slug};
pub use client::{GitHub, Repository};
pub use error::Error;
pub use pulls::{Draft, LONGEST_BODY, PullRequest};
pub use push::Commit;
