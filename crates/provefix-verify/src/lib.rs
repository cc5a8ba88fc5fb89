//! The gates and the verdict. Nothing here knows a language.

mod baseline;
mod bench;
mod compare;
mod cut;
mod error;
mod experiment;
mod gates;
mod installation;
mod judge;
mod memory;
mod parallel;
mod pool;
mod session;
mod study;
mod subject;
mod wording;

pub use cut::{Cut, cut_fix};
pub use error::Error;
pub use judge::Judgement;
pub use session::{ALLOWANCES, Session, Settings};
pub use subject::split_candidate;
