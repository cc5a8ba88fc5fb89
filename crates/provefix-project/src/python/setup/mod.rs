//! Makes a Python project runnable: finds its interpreter and requirements, and installs them in cached layers.

mod declared;
mod environment;
mod graph;
mod index;
mod index_settings;
mod installation;
mod installer;
mod interpreter;
mod layers;
mod locks;
mod manifest;
mod monorepo;
mod oldest;
mod packages;
mod plan;
mod poetry;
mod recipe;
mod registry;
mod release;
mod requirement;
mod requirement_set;
mod review;
#[cfg(test)]
mod tests;
mod upgrade;

use provefix_evidence::FileChange;

pub use environment::Environment;
pub use oldest::oldest_python;
pub use release::{Release, download_release, download_source};

/// Whether a manifest asks for anything else after this change, comments and the project's own version aside.
pub fn alters_installation(change: &FileChange) -> bool {
    let [before, after] =
        [&change.before, &change.after].map(|file| declared::Declared::read(&change.path, file.as_ref()));
    !before.asks_the_same(&after)
}

fn strings<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).into()
}
