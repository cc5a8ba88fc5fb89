//! The gates and the verdict. Nothing here knows a language.

mod advised;
mod application;
mod attack;
mod baseline;
mod bench;
mod compare;
mod cut;
mod error;
mod experiment;
mod feeder;
mod gates;
mod installation;
mod judge;
mod memory;
mod near_miss;
pub mod parallel;
mod pool;
mod red;
mod scout;
mod session;
mod study;
mod subject;
mod wording;

pub use advised::Advised;
pub use bench::Logged;
pub use cut::{Cut, cut_fix};
pub use error::Error;
pub use gates::audit::Auditor;
pub use judge::Judgement;
pub use red::Showing;
pub use session::{ALLOWANCES, Session, Settings};
pub use subject::{revision, split_candidate};
