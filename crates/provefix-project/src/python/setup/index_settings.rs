//! Reads the user's pip and uv settings, by pip's names. Files of the project are never among them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::Value;
use url::Url;

use super::manifest::{parse_ini, string_list};
use crate::host::Host;

/// Each of pip's settings that is passed on, with the variables that set it for uv. The first is the one uv is given.
pub const SETTINGS: [(&str, &[&str]); 8] = [
    ("index-url", &["UV_INDEX_URL", "UV_DEFAULT_INDEX"]),
    ("extra-index-url", &["UV_EXTRA_INDEX_URL", "UV_INDEX"]),
    ("find-links", &["UV_FIND_LINKS"]),
    ("no-index", &["UV_NO_INDEX"]),
    ("trusted-host", &["UV_INSECURE_HOST"]),
    ("cert", &["SSL_CERT_FILE"]),
    ("client-cert", &["SSL_CLIENT_CERT"]),
    ("timeout", &["UV_HTTP_TIMEOUT"]),
];

pub fn pip_settings(host: &Host) -> BTreeMap<String, String> {
    let mut files = vec![
        host.etc.join("xdg/pip/pip.conf"),
        host.etc.join("pip.conf"),
        host.home().join(".pip/pip.conf"),
        host.folder("XDG_CONFIG_HOME", ".config").join("pip/pip.conf"),
    ];
    match host.variable("PIP_CONFIG_FILE") {
        Some("/dev/null") => files.clear(),
        named => files.extend(named.map(PathBuf::from)),
    }
    let mut found = Vec::new();
    for file in files {
        let ini = parse_ini(read(&file));
        let entries = ["global", "install"].into_iter().filter_map(|section| ini.get_map_ref().get(section)).flatten();
        found.extend(entries.filter_map(|(name, value)| Some((name.clone(), value.clone()?))));
    }
    let variables = host.variables.iter();
    found.extend(variables.filter_map(|(name, value)| Some((name.strip_prefix("PIP_")?.to_owned(), value.clone()))));
    let setting = |name: &str| name.to_lowercase().replace('_', "-").replace("default-timeout", "timeout");
    let found = found.into_iter().filter(|(_, value)| !value.trim().is_empty());
    found.map(|(name, value)| (setting(&name), value.trim().to_owned())).collect()
}

pub fn uv_settings(host: &Host) -> BTreeMap<String, String> {
    let files = match host.variable("UV_CONFIG_FILE") {
        Some(named) => vec![named.into()],
        None if host.variable("UV_NO_CONFIG").is_some() => Vec::new(),
        None => vec![host.etc.join("uv/uv.toml"), host.folder("XDG_CONFIG_HOME", ".config").join("uv/uv.toml")],
    };
    let mut settings = BTreeMap::new();
    for file in files.iter().filter_map(|file| read(file).parse().ok()).map(Value::Table) {
        for table in [Some(&file), file.get("pip")].into_iter().flatten() {
            settings.extend(uv_table(host, table));
        }
    }
    // The certificate variable is not uv's own, and ranks below pip's setting.
    for (setting, variables) in SETTINGS.into_iter().filter(|(setting, _)| *setting != "cert") {
        let values = variables.iter().filter_map(|name| host.variable(name));
        let values =
            values.map(|value| if setting == "find-links" { value.replace(',', " ") } else { value.to_owned() });
        let values: Vec<_> = values.collect();
        let named = |word: &str| match word.split_once('=').filter(|(name, _)| !name.contains('/')) {
            Some((name, url)) => with_login(host, name, url),
            None => word.to_owned(),
        };
        let words: Vec<_> = values.iter().flat_map(|value| value.split_whitespace()).map(named).collect();
        settings.extend((!words.is_empty()).then(|| (setting.to_owned(), words.join(" "))));
    }
    settings
}

fn uv_table(host: &Host, table: &Value) -> BTreeMap<String, String> {
    let mut settings: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (setting, _) in SETTINGS {
        let words = match table.get(setting.replace("trusted-host", "allow-insecure-host")) {
            Some(Value::String(text)) => vec![text.clone()],
            Some(Value::Boolean(flag)) => vec![flag.to_string()],
            Some(list) => string_list(list),
            None => continue,
        };
        settings.insert(setting.to_owned(), words);
    }
    for index in table.get("index").and_then(Value::as_array).into_iter().flatten() {
        let text = |key| index.get(key).and_then(Value::as_str).unwrap_or_default();
        let flag = |key| index.get(key).and_then(Value::as_bool) == Some(true);
        if !flag("explicit") {
            let setting = if flag("default") { "index-url" } else { "extra-index-url" };
            settings.entry(setting.to_owned()).or_default().push(with_login(host, text("name"), text("url")));
        }
    }
    settings.into_iter().map(|(setting, words)| (setting, words.join(" "))).collect()
}

/// uv takes the login of a named index from two variables.
fn with_login(host: &Host, name: &str, url: &str) -> String {
    let variable = |part| host.variable(&format!("UV_INDEX_{}_{part}", name.to_uppercase().replace(['-', '.'], "_")));
    let with_login = || {
        let mut url = Url::parse(url).ok()?;
        url.set_password(Some(variable("PASSWORD")?)).ok()?;
        url.set_username(variable("USERNAME").unwrap_or_default()).ok()?;
        Some(url.into())
    };
    with_login().unwrap_or_else(|| url.to_owned())
}

fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}
