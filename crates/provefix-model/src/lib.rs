//! Asks models on an OpenAI-compatible endpoint. Whatever they answer is untrusted text.

mod budget;
mod client;
mod consultant;
mod endpoint;
mod error;
mod journal;
mod message;
mod server;
mod settings;
mod tuning;
mod wire;

pub use client::Client;
pub use consultant::{Answer, Consultant, Silence};
pub use error::Error;
pub use message::{Message, Question, Speaker, json_in};
pub use server::Server;
pub use settings::{Dollars, Role, Settings};
pub use tuning::{Tuner, TuningJob};
