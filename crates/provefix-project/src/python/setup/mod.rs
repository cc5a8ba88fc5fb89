//! Makes a Python project runnable: finds its interpreter and requirements, and installs them in cached layers.

mod environment;
mod host;
mod index;
mod index_settings;
mod installer;
mod interpreter;
mod layers;
mod locks;
mod manifest;
mod packages;
mod plan;
mod poetry;
mod recipe;
mod release;
mod requirement;
mod requirement_set;
#[cfg(test)]
mod tests;

pub use environment::Environment;
pub use release::download_release;

fn strings<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).into()
}
