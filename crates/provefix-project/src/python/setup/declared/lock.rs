//! The pins of a lock file, and the places that it downloads from.

use std::collections::BTreeSet;

use serde_json::Value;
use url::Url;

use super::{Content, Form, Mention, hashes_in};
use crate::paths::pattern;
use crate::python::setup::locks::{LOCKS, packages};

pattern!(ARCHIVE, r"\.(whl|egg|zip|tgz|tar\.\w+)(\#.*)?$");
const PLACE_KEYS: [&str; 7] = ["path", "directory", "editable", "git", "vcs", "registry", "index"];

pub fn is_lock(path: &str) -> bool {
    LOCKS.contains(&path)
}

pub fn read(path: &str, text: &str) -> Option<Content> {
    let (lock, packages) = packages(path, text).ok()?;
    let mut content = Content::default();
    add_sources(&mut content.sources, "", &lock);
    for package in packages {
        let Some(mention) = Mention::parse(&package.pin, 0, Form::Lock) else {
            content.sources.insert(package.pin);
            continue;
        };
        let name = package.pin.split('=').next().unwrap_or_default();
        let headings = [format!("\nname = \"{name}\""), format!(" \"{name}\": {{")];
        let start = headings.iter().find_map(|heading| text.find(heading)).map_or(0, |start| start + 1);
        let (entry, hashes) = (start..start, hashes_in(&package.entry.to_string()));
        let mut mention = Mention { version: entry.clone(), hash_options: entry.clone(), entry, hashes, ..mention };
        mention.requirement.marker = package.entry.get("resolution-markers").map(Value::to_string);
        content.mentions.push(mention);
    }
    Some(content)
}

fn add_sources(sources: &mut BTreeSet<String>, key: &str, value: &Value) {
    match value {
        // What a package is not installed from, such as its description, may hold any address.
        _ if ["description", "extras", "requires-dist"].contains(&key) => {}
        Value::Object(entries) if key == "source" || key == "archive" => {
            sources.extend(entries.values().filter_map(Value::as_str).map(str::to_owned));
        }
        Value::Object(entries) => entries.iter().for_each(|(key, value)| add_sources(sources, key, value)),
        Value::Array(items) => items.iter().for_each(|item| add_sources(sources, key, item)),
        Value::String(text) => match Url::parse(text).ok().filter(Url::has_host) {
            Some(url) if key == "url" && ARCHIVE.is_match(text) => {
                sources.insert(url[..url::Position::BeforePath].to_owned());
            }
            url if url.is_some() || PLACE_KEYS.contains(&key) || text.contains("://") => {
                sources.insert(text.clone());
            }
            _ => {}
        },
        _ => {}
    }
}
