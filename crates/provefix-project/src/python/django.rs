//! Tells a project whose tests are run by `manage.py test`.

use provefix_sandbox::Tree;
use serde::Serialize;

use crate::Surroundings;
use crate::paths::pattern;

pattern!(SETTINGS, r#"DJANGO_SETTINGS_MODULE["']\s*(?:,|\]\s*=)\s*["']([\w.]+)["']"#);
pattern!(OWN_SETUP, r"\b(django\.setup|setup_test_environment|settings\.configure)\(");

#[derive(Clone, Serialize)]
pub struct Django {
    /// That of `manage.py`.
    folder: String,
    settings: String,
}

impl Django {
    /// `None` too where pytest-django or the tests themselves set Django up. `folder` is empty or ends in a slash.
    pub fn detect(
        tree: &Tree,
        folder: &str,
        test_modules: &[String],
        toolchain: &[String],
        surroundings: &Surroundings,
    ) -> Option<Self> {
        let text = |path: &str| Some(String::from_utf8_lossy(&tree.read(path).ok()??.bytes).into_owned());
        let script = text(&format!("{folder}manage.py"))?;
        let named = surroundings.variable("DJANGO_SETTINGS_MODULE").cloned();
        let settings = named.or_else(|| Some(SETTINGS.captures(&script)?[1].to_owned()))?;
        let has = |package: &str| toolchain.iter().any(|tool| tool.starts_with(&format!("{package}==")));
        let mut tests = test_modules.iter().filter(|path| path.starts_with(folder)).filter_map(|path| text(path));
        let is_ours = has("django") && !has("pytest-django") && !tests.any(|test| OWN_SETUP.is_match(&test));
        is_ours.then(|| Self { folder: folder.to_owned(), settings })
    }
}
