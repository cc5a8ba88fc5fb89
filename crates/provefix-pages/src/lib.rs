//! Every page of provefix. A run's `report.html`, the replay site and the dashboard share these templates.

mod chart;
pub mod dashboard;
mod document;
mod error;
mod form;
mod highlight;
mod overview;
mod results;
mod run;
mod site;
mod text;
mod widgets;

pub use document::Setting;
pub use error::Error;
pub use overview::{Part, Row, Tally};
pub use results::Results;
pub use run::report;
pub use site::write_site;
