//! C and C++ projects.

mod layout;
mod recipe;
mod sources;

use std::collections::BTreeSet;

use provefix_evidence::Edits;
use provefix_sandbox::Tree;

use self::layout::CLayout;
pub use self::layout::is_code;
pub(crate) use self::sources::include_flags;
use crate::command::{Ecosystem, Recipe};
use crate::{Config, Error, Layout, Sample};

pub(crate) struct C;

impl Ecosystem for C {
    fn layout(&self, tree: &Tree, config: &Config) -> Box<dyn Layout> {
        Box::new(CLayout::new(tree, config))
    }

    fn recipe(&self, tree: &Tree, config: &Config, root: &str) -> Result<Recipe, Error> {
        recipe::recipe(tree, config, root)
    }

    fn dependents(&self, tree: &Tree, changed: &[&str]) -> Vec<String> {
        sources::includers(tree, changed)
    }

    fn tap(&self, tree: &Tree, root: &str) -> Edits {
        sources::tapped_harnesses(tree, root)
    }

    fn samples(&self, tree: &Tree, built: &BTreeSet<String>) -> Vec<Sample> {
        sources::samples(tree, built)
    }
}
