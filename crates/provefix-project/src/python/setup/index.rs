//! The user's package index, proxy and certificate settings, read from pip's and uv's places and handed to either.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use provefix_evidence::File;
use provefix_sandbox::Trial;
use url::Url;

use super::index_settings::{SETTINGS, pip_settings, uv_settings};
use crate::host::Host;

const DEFAULT_INDEX: &str = "https://pypi.org/simple";
const PROXY_VARIABLES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
const SYSTEM_CERTIFICATES: [&str; 2] = ["ssl/certs/ca-certificates.crt", "pki/tls/certs/ca-bundle.crt"];

/// It holds credentials, so it is neither `Debug` nor `Serialize`.
#[derive(Clone)]
pub struct Index {
    /// By pip's names, with lists separated by spaces.
    settings: BTreeMap<String, String>,
    /// Passed on as they are.
    variables: BTreeMap<String, String>,
    /// Host, login and password, for the index hosts alone.
    logins: Vec<[String; 3]>,
}

impl Index {
    pub fn read(host: &Host) -> Self {
        let mut settings = pip_settings(host);
        let searches_all = settings.contains_key("extra-index-url") || settings.contains_key("find-links");
        settings.extend(uv_settings(host));
        if !settings.contains_key("cert") {
            let system = SYSTEM_CERTIFICATES.iter().map(|file| host.etc.join(file)).find(|file| file.exists());
            let named = ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"].iter().find_map(|name| host.variable(name));
            let bundle = named.map(PathBuf::from).or(system);
            settings.extend(bundle.map(|bundle| ("cert".to_owned(), bundle.display().to_string())));
        }

        let mut variables = BTreeMap::new();
        for name in PROXY_VARIABLES.into_iter().chain(["NO_PROXY"]) {
            let of_pip = settings.get("proxy").map(String::as_str).filter(|_| name != "NO_PROXY");
            if let Some(value) = of_pip.or(host.variable(&name.to_lowercase())).or(host.variable(name)) {
                variables.extend([(name.to_owned(), value.to_owned()), (name.to_lowercase(), value.to_owned())]);
            }
        }
        // pip takes the best version of all its indexes, and uv stops at the first index that has the package.
        let strategy = host.variable("UV_INDEX_STRATEGY").or(searches_all.then_some("unsafe-best-match"));
        for (name, value) in [("UV_INDEX_STRATEGY", strategy), ("SSL_CERT_DIR", host.variable("SSL_CERT_DIR"))] {
            variables.extend(value.map(|value| (name.to_owned(), value.to_owned())));
        }

        let mut index = Self { settings, variables, logins: Vec::new() };
        let netrc = std::fs::read_to_string(host.folder("NETRC", ".netrc")).unwrap_or_default();
        let hosts = index.hosts();
        index.logins = netrc_logins(&netrc).into_iter().filter(|[machine, ..]| hosts.contains(machine)).collect();
        index
    }

    pub fn list(&self, setting: &str) -> Vec<&str> {
        self.settings.get(setting).into_iter().flat_map(|value| value.split_whitespace()).collect()
    }

    pub fn is_disabled(&self) -> bool {
        self.list("no-index").iter().any(|value| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str()))
    }

    /// In the order of asking.
    pub fn indexes(&self) -> Vec<&str> {
        let main = self.list("index-url").pop().unwrap_or(DEFAULT_INDEX);
        self.list("extra-index-url").into_iter().chain([main]).filter(|_| !self.is_disabled()).collect()
    }

    /// Where packages come from, without credentials.
    pub fn identity(&self) -> String {
        let places = self.indexes().into_iter().chain(self.list("find-links"));
        places.map(without_login).collect::<Vec<_>>().join(" ")
    }

    /// Without the indexes and find-links that are not among `places`, and without their logins.
    pub fn only_those_in(&self, places: &BTreeSet<String>) -> Self {
        let address = |place: &str| {
            let place = without_login(place);
            place.split_once("://").map_or(place, |(_, address)| address).trim_end_matches('/').to_owned()
        };
        let mut index = self.clone();
        for setting in ["index-url", "extra-index-url", "find-links"] {
            let mut kept = self.list(setting);
            kept.retain(|own| places.iter().any(|place| address(place) == address(own)));
            index.settings.insert(setting.to_owned(), kept.join(" "));
        }
        index.settings.remove("no-index");
        let hosts = index.hosts();
        index.logins.retain(|[machine, ..]| hosts.contains(machine));
        index
    }

    pub fn secrets(&self) -> Vec<String> {
        let proxies = PROXY_VARIABLES.iter().filter_map(|name| Url::parse(self.variables.get(*name)?).ok());
        let in_urls = self.urls().chain(proxies).map(|url| url.password().unwrap_or(url.username()).to_owned());
        let secrets = in_urls.chain(self.logins.iter().map(|[.., password]| password.clone()));
        secrets.filter(|secret| !secret.is_empty()).collect()
    }

    pub fn has_credentials(&self) -> bool {
        !self.secrets().is_empty() || self.settings.contains_key("client-cert")
    }

    /// Gives `trial` the network and these settings. Secrets go to variables and to `tmp`, which no layer keeps.
    pub fn connect(&self, trial: &mut Trial, root: &str) {
        let mut environment = self.variables.clone();
        let mut local: Vec<PathBuf> = environment.get("SSL_CERT_DIR").map(Into::into).into_iter().collect();
        for (setting, uv_variables) in SETTINGS {
            let Some(mut value) = self.settings.get(setting).cloned() else { continue };
            if setting.ends_with("cert") {
                let Ok(bytes) = std::fs::read(&value) else { continue };
                trial.files.insert(format!("tmp/{setting}.pem"), Some(File::new(bytes)));
                value = format!("{root}/tmp/{setting}.pem");
            }
            let mut for_uv = value.clone();
            if setting.ends_with("url") || setting == "find-links" {
                let mut places = self.list(setting);
                places.retain(|place| local_path(place).is_none_or(|path| path.exists()));
                local.extend(places.iter().filter_map(|place| local_path(place)));
                (value, for_uv) = (places.join(" "), places.join(if setting == "find-links" { "," } else { " " }));
            }
            if !value.is_empty() {
                environment.insert(format!("PIP_{}", setting.to_uppercase().replace('-', "_")), value);
                environment.insert(uv_variables[0].to_owned(), for_uv);
            }
        }
        if !self.logins.is_empty() {
            let entry = |[machine, login, password]: &[String; 3]| {
                format!("machine {machine} login {login} password {password}\n")
            };
            let netrc: String = self.logins.iter().map(entry).collect();
            trial.files.insert("tmp/netrc".to_owned(), Some(File::new(netrc)));
            environment.insert("NETRC".to_owned(), format!("{root}/tmp/netrc"));
        }
        trial.access.network = true;
        trial.access.read_only.extend(local.into_iter().filter(|path| path.is_absolute() && path.exists()));
        for step in &mut trial.steps {
            step.environment.extend(environment.clone());
        }
    }

    fn hosts(&self) -> BTreeSet<String> {
        self.urls().filter_map(|url| url.host_str().map(str::to_owned)).collect()
    }

    fn urls(&self) -> impl Iterator<Item = Url> {
        self.indexes().into_iter().chain(self.list("find-links")).filter_map(|place| Url::parse(place).ok())
    }
}

fn without_login(place: &str) -> &str {
    place.rsplit_once('@').map_or(place, |(_, address)| address)
}

fn local_path(place: &str) -> Option<PathBuf> {
    Url::parse(place)
        .map_or_else(|_| Some(place.into()), |url| url.to_file_path().ok().filter(|_| url.scheme() == "file"))
}

fn netrc_logins(text: &str) -> Vec<[String; 3]> {
    let mut logins: Vec<[String; 3]> = Vec::new();
    let mut words = text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
    while let Some(word) = words.next() {
        if word == "machine" || word == "default" {
            logins.push(Default::default());
        }
        let field = ["machine", "login", "password"].iter().position(|field| *field == word);
        if let (Some(field), Some(login)) = (field, logins.last_mut()) {
            login[field] = words.next().unwrap_or_default().to_owned();
        }
    }
    logins
}
