//! The releases of a package that an advisory is about.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Affected {
    /// As OSV names it. NVD names only products, so its entries have none.
    pub ecosystem: Option<String>,
    pub package: String,
    /// The bounds of a range may be in any order, since only the ecosystem can sort them.
    pub ranges: Vec<Vec<Bound>>,
    pub versions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    /// `0` comes before every version.
    Introduced(String),
    IntroducedAfter(String),
    Fixed(String),
    LastAffected(String),
}

impl Bound {
    pub fn version(&self) -> &str {
        self.parts().0
    }

    /// Its version, whether it takes effect only above that version, and whether what follows is affected.
    fn parts(&self) -> (&str, bool, bool) {
        match self {
            Self::Introduced(version) => (version, false, true),
            Self::IntroducedAfter(version) => (version, true, true),
            Self::Fixed(version) => (version, false, false),
            Self::LastAffected(version) => (version, true, false),
        }
    }
}

impl Affected {
    /// `None` when the advisory gives no versions, or a bound that `parse` cannot place.
    pub fn contains<V: Ord>(&self, version: &V, parse: impl Fn(&str) -> Option<V>) -> Option<bool> {
        let in_range = |range: &Vec<Bound>| {
            let mut passed = Vec::new();
            for (text, above, opens) in range.iter().map(Bound::parts) {
                let bound = if text == "0" && opens && !above { None } else { Some(parse(text)?) };
                if bound.as_ref().is_none_or(|bound| bound < version || (bound == version && !above)) {
                    passed.push((bound, above, opens));
                }
            }
            Some(passed.into_iter().max().is_some_and(|(.., opens)| opens))
        };
        let listed = (!self.versions.is_empty())
            .then(|| Some(self.versions.iter().any(|listed| parse(listed).as_ref() == Some(version))));
        let answers: Vec<Option<bool>> = self.ranges.iter().map(in_range).chain(listed).collect();
        if answers.contains(&Some(true)) {
            Some(true)
        } else {
            (!answers.is_empty() && !answers.contains(&None)).then_some(false)
        }
    }

    pub fn names_a_fix(&self) -> bool {
        self.ranges.iter().flatten().any(|bound| matches!(bound, Bound::Fixed(_)))
    }
}

impl fmt::Display for Affected {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |bound: &Bound| match bound {
            Bound::Introduced(version) => format!(">={version}"),
            Bound::IntroducedAfter(version) => format!(">{version}"),
            Bound::Fixed(version) => format!("<{version}"),
            Bound::LastAffected(version) => format!("<={version}"),
        };
        let ranges = self.ranges.iter().map(|range| range.iter().map(bound).collect::<Vec<_>>().join(" "));
        let parts = if self.ranges.is_empty() { self.versions.clone() } else { ranges.collect() };
        write!(formatter, "{} {}", self.package, parts.join(", "))
    }
}
