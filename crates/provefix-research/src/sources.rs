use std::path::PathBuf;

use provefix_github::GitHub;
use provefix_http::{Client, Error, Secret, Service};

/// Base addresses from the user's own configuration.
#[derive(Clone, Debug, Default)]
pub struct Addresses {
    pub osv: Option<String>,
    pub github: Option<String>,
    pub nvd: Option<String>,
    pub tavily: Option<String>,
}

/// Where to look.
#[derive(Clone, Debug)]
pub struct Sources {
    /// Files, folders and zip files of records.
    pub dumps: Vec<PathBuf>,
    pub osv: Service,
    pub github: Service,
    pub nvd: Service,
    /// Only with a key.
    pub tavily: Option<Service>,
}

impl Sources {
    /// The environment wins over the configuration, and alone gives the keys.
    pub fn new(mut dumps: Vec<PathBuf>, addresses: Addresses) -> Result<Self, Error> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let service = |name: &str, configured: Option<String>, default: &str| {
            let chosen = variable(&format!("PROVEFIX_{}_URL", name.to_uppercase())).or(configured);
            Service::new(name, chosen.as_deref().unwrap_or(default))
        };
        dumps.extend(variable("PROVEFIX_ADVISORIES").iter().flat_map(std::env::split_paths));
        let tavily =
            |key| Ok::<_, Error>(service("Tavily", addresses.tavily, "https://api.tavily.com")?.bearer(Some(key)));
        Ok(Self {
            dumps,
            osv: service("OSV", addresses.osv, "https://api.osv.dev/v1")?,
            github: GitHub::from_environment(addresses.github, Client::default())?.service().clone(),
            nvd: service("NVD", addresses.nvd, "https://services.nvd.nist.gov/rest/json")?
                .secret_header("apiKey", Secret::from_variable("NVD_API_KEY")),
            tavily: Secret::from_variable("TAVILY_API_KEY").map(tavily).transpose()?,
        })
    }
}
