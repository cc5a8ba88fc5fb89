use std::path::PathBuf;

use serde::Deserialize;

/// `[research]`. It says where to look, and so never comes from a repository and never bears on a digest.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResearchConfig {
    pub advisories: Vec<PathBuf>,
    pub osv_url: Option<String>,
    pub github_url: Option<String>,
    pub nvd_url: Option<String>,
    pub tavily_url: Option<String>,
}
