//! The user's Node, and their registry settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use provefix_evidence::File;
use provefix_sandbox::{Access, Step, Tree, Trial};

use crate::host::{Host, trusted_program};
use crate::paths::pattern;
use crate::{Error, Result};

pattern!(
    REGISTRY_SETTING,
    r"^(//.*|@.*:registry|registry|(https-|no)?proxy|strict-ssl|ca(\[\]|file)?|_auth\w*|omit-lockfile-registry-resolved)$"
);
pattern!(VARIABLE, r"\$\{(\w+)\??\}");

#[derive(Clone)]
pub struct Toolchain {
    node: PathBuf,
    root: String,
}

impl Toolchain {
    pub fn find(tree: &Tree, root: &str) -> Result<Self> {
        let node = Host::current().path().iter().find_map(|folder| trusted_program(&folder.join("node"), tree));
        Ok(Self { node: node.ok_or(Error::NoNode)?, root: root.to_owned() })
    }

    fn programs(&self) -> &Path {
        self.node.parent().unwrap_or(&self.node)
    }

    /// Node's own folders, and not all that lies beside them, which may be a home folder.
    pub fn access(&self, network: bool) -> Access {
        let prefix = self.programs().parent().unwrap_or(self.programs());
        let folders = ["bin", "lib", "include"].map(|name| prefix.join(name));
        Access {
            read_only: folders.into_iter().chain([self.node.clone()]).filter(|own| !own.starts_with("/usr")).collect(),
            network,
        }
    }

    /// Changes when Node is replaced.
    pub fn stamp(&self) -> String {
        format!("{:?}", self.node.metadata().ok().map(|own| (&self.node, own.len(), own.modified().ok())))
    }

    pub fn step(&self, directory: &str, command: &[&str]) -> Step {
        let path = format!(
            "{}:{}/project/node_modules/.bin:/usr/local/bin:/usr/bin:/bin",
            self.programs().display(),
            self.root
        );
        let environment = [("PATH", &*path), ("NO_COLOR", "1"), ("npm_config_update_notifier", "false")];
        Step {
            command: command.iter().map(|word| (*word).to_owned()).collect(),
            directory: directory.trim_end_matches('/').to_owned(),
            environment: environment.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            may_fail: false,
        }
    }
}

/// It holds credentials, so it is neither `Debug` nor `Serialize`.
pub struct Registry {
    settings: Vec<(String, String)>,
    variables: BTreeMap<String, String>,
}

impl Registry {
    pub fn read(host: &Host) -> Self {
        let own = |name: &str| {
            host.variable(&format!("npm_config_{name}"))
                .or(host.variable(&format!("NPM_CONFIG_{}", name.to_uppercase())))
        };
        let file = own("userconfig").map_or_else(|| host.home().join(".npmrc"), PathBuf::from);
        let text = String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned();
        let expand = |text: &str| {
            VARIABLE
                .replace_all(text.trim(), |name: &regex::Captures<'_>| {
                    host.variable(&name[1]).unwrap_or_default().to_owned()
                })
                .into_owned()
        };
        let lines = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split_once('='));
        let mut settings: Vec<_> = lines
            .map(|(key, value)| (expand(key), expand(value)))
            .filter(|(key, _)| REGISTRY_SETTING.is_match(key))
            .collect();
        settings
            .extend(["registry", "cafile"].iter().filter_map(|key| Some(((*key).to_owned(), own(key)?.to_owned()))));
        let mut variables = host.connection();
        variables.extend(
            host.variable("NODE_EXTRA_CA_CERTS").map(|file| ("NODE_EXTRA_CA_CERTS".to_owned(), file.to_owned())),
        );
        Self { settings, variables }
    }

    /// Where packages come from, without credentials.
    pub fn identity(&self) -> String {
        let registries = self.settings.iter().filter(|(key, _)| key.ends_with("registry"));
        registries.map(|(key, place)| format!("{key} {} ", place.rsplit('@').next().unwrap_or(place))).collect()
    }

    /// Gives `trial` the network and these settings. Secrets go to variables and to `home`, which no layer keeps.
    pub fn connect(&self, trial: &mut Trial) {
        let text: String = self.settings.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
        trial.files.insert("home/.npmrc".to_owned(), Some(File::new(text)));
        let of_settings = self.settings.iter().filter(|(key, _)| key.ends_with("file")).map(|(_, path)| path);
        let of_variables = self.variables.iter().filter(|(name, _)| name.contains("CERT")).map(|(_, path)| path);
        trial
            .access
            .read_only
            .extend(of_settings.chain(of_variables).map(PathBuf::from).filter(|path| path.is_absolute()));
        trial.access.network = true;
        trial.steps.iter_mut().for_each(|step| step.environment.extend(self.variables.clone()));
    }
}
