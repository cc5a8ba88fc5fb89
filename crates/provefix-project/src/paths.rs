//! What the layouts of all ecosystems share.

macro_rules! pattern {
    ($visibility:vis $name:ident, $text:expr) => {
        $visibility static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
    };
}
pub(crate) use pattern;

pattern!(
    pub CI_SETTINGS,
    r"(?x)(^|/)(target\.toml|\.env|\.gitlab-ci\.yml|\.travis\.yml|azure-pipelines\.yml|Jenkinsfile|\.pre-commit-config\.yaml
      |\.git(attributes|modules))$|^\.(github/(workflows|actions)|ci|circleci)/"
);

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// With a closing slash, unless it is the root.
pub fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}
