use std::collections::BTreeSet;
use std::sync::Arc;

use provefix_evidence::Location;
use serde::{Deserialize, Serialize};

/// A set of functions, by their first lines. A large suite has millions of members, so sets share them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Functions(Vec<Arc<Location>>);

impl Functions {
    pub fn iter(&self) -> impl Iterator<Item = &Location> {
        self.0.iter().map(|location| &**location)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn among<'a>(&self, others: &'a BTreeSet<Location>) -> impl Iterator<Item = &'a Location> {
        others.iter().filter(|other| self.0.binary_search_by(|own| (**own).cmp(other)).is_ok())
    }

    pub fn is_disjoint(&self, others: &BTreeSet<Location>) -> bool {
        self.among(others).next().is_none()
    }
}

impl FromIterator<Arc<Location>> for Functions {
    fn from_iter<I: IntoIterator<Item = Arc<Location>>>(locations: I) -> Self {
        let mut locations = Vec::from_iter(locations);
        locations.sort();
        locations.dedup();
        Self(locations)
    }
}
