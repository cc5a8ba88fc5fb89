//! Node projects, in JavaScript or TypeScript.

mod dependencies;
mod installation;
mod layout;
mod manifest;
mod project;
mod report;
mod review;
mod script;
mod suite;
mod toolchain;

pub use self::installation::download_release;
pub use self::layout::NodeLayout;
pub use self::project::NodeProject;
pub use self::suite::{Runner, runner_of};
