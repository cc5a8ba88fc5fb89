//! From an artifact's URI to a path in the repository, and back.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::format::{Artifact, ArtifactLocation, Run, parse};
use crate::Repository;
use crate::repository::{Place, is_absolute};

const LONGEST_CHAIN: usize = 16;
const LONGEST_PATH: usize = 4096;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A path with its bases in front: those that are relative, and the absolute one at the end of the chain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    root: String,
    path: String,
}

impl Address {
    /// `None` for what is no file, such as a web page.
    pub fn of(location: &ArtifactLocation<'_>, run: &Run<'_>) -> Option<Self> {
        let listed = || parse::<Artifact<'_>>(run.artifacts.items().get(location.index?.number::<usize>()?)?);
        let listed = if location.uri.is_none() { Some(listed()?.location) } else { None };
        let location = listed.as_ref().unwrap_or(location);
        let mut path = decode(location.uri.as_deref()?)?;
        let defined = |name: &Option<String>| run.original_uri_base_ids.0.as_ref()?.get(name.as_ref()?)?.0.as_ref();
        let chain = std::iter::successors(defined(&location.uri_base_id), |base| defined(&base.uri_base_id));
        let chain: Vec<_> = chain.take(LONGEST_CHAIN).collect();
        // A chain that long is a circle, which defines nothing.
        let chain = if chain.len() == LONGEST_CHAIN || is_absolute(&path) { &[] } else { &chain[..] };
        for base in chain.iter().filter_map(|base| decode(base.uri.as_deref()?)) {
            let folder = base.trim_end_matches(['/', '\\']);
            if is_absolute(&base) {
                return Some(Self { root: folder.to_owned(), path });
            } else if !folder.is_empty() {
                path = format!("{folder}/{path}");
            }
        }
        Some(Self { root: String::new(), path })
    }

    fn whole(&self) -> String {
        if self.root.is_empty() { self.path.clone() } else { format!("{}/{}", self.root, self.path) }
    }
}

/// The path in the repository for each address that has one.
pub fn resolve(addresses: BTreeSet<Address>, repository: &Repository) -> BTreeMap<Address, String> {
    let wholes: Vec<String> = addresses.iter().map(Address::whole).collect();
    let places = repository.places(wholes.iter().map(String::as_str));
    let below_root = addresses.iter().filter(|address| !address.root.is_empty());
    let below_root = repository.places(below_root.map(|address| address.path.as_str()));
    // If no path is in the repository, it is not the one that was scanned, and says nothing about them.
    let is_known = places.values().any(|place| matches!(place, Place::Inside(_)));
    let resolved = addresses.into_iter().zip(&wholes).filter_map(|(address, whole)| {
        let path = match (&places[whole], below_root.get(&address.path).filter(|_| !address.root.is_empty())) {
            (Place::Inside(path) | Place::Missing(path), _) => path,
            (Place::Elsewhere(_), Some(Place::Inside(path) | Place::Missing(path))) => path,
            (Place::Elsewhere(path), None) if !is_known && is_absolute(whole) => path,
            _ => return None,
        };
        Some((address, path.clone()))
    });
    resolved.collect()
}

fn decode(uri: &str) -> Option<String> {
    let path = match uri.split_once(':') {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => {
            path.strip_prefix("//localhost/").map_or_else(|| path.to_owned(), |path| format!("/{path}"))
        }
        Some((scheme, rest)) if scheme.len() > 1 && rest.starts_with("//") => return None,
        _ => uri.to_owned(),
    };
    (path.len() <= LONGEST_PATH).then(|| percent_decode_str(&path).decode_utf8_lossy().into_owned())
}

pub fn encode(path: &str) -> String {
    utf8_percent_encode(path, RESERVED).to_string()
}
