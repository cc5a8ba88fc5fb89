//! Which files may load which, read from their text. In doubt, one does.

use std::collections::{BTreeMap, BTreeSet};

use provefix_sandbox::Tree;

use crate::paths::pattern;
use crate::{Layout, Reach, Role};

pattern!(FROM, r"\bfrom\s+(\.*)\s*([\w.]*)\s+import\s*(\([^)]*\)|(?:.*\\\r?\n)*.*)");
pattern!(IMPORT, r"(?m)(?:^\W*|[;:]\s*)import\s+((?:.*\\\r?\n)*.*)");
pattern!(QUOTED, r#"["'](\w+(?:\.\w+)+)(?::[\w.]+)?["']"#);
pattern!(NAME, r"[\w.]+");
pattern!(
    LOADS_BY_NAME,
    r"\b(django\.test|rest_framework\.test|django_db|import_module|__import__|importorskip|runpy)\b"
);
pattern!(STARTS_PROCESS, r"\b(subprocess|multiprocessing|pexpect|os\.system|pytester)\b");

pub fn reach(tree: &Tree, layout: &dyn Layout, changed: &BTreeSet<String>) -> Reach {
    let files: Vec<&str> = tree.paths().filter(|path| path.ends_with(".py")).collect();
    let mut modules: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for path in &files {
        module_names(tree, path).into_iter().for_each(|name| modules.entry(name).or_default().push(path));
    }
    let mut loaders: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let (mut loading, mut opaque) = (changed.clone(), BTreeSet::new());
    for path in files {
        let bytes = tree.read(path).ok().flatten().map(|file| file.bytes).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let names = imported_names(path, &text);
        let with_packages = names.iter().flat_map(|name| starts(name, '.').chain([name.as_str()]));
        let mut loaded: Vec<String> =
            with_packages.filter_map(|name| modules.get(name)).flatten().map(|own| (*own).to_owned()).collect();
        loaded.extend(starts(path, '/').map(|folder| format!("{folder}/__init__.py")));
        if layout.role(path) == Role::Test {
            loaded.extend(starts(path, '/').map(|folder| format!("{folder}/conftest.py")));
            loaded.push("conftest.py".to_owned());
            loading.extend(LOADS_BY_NAME.is_match(&text).then(|| path.to_owned()));
            opaque.extend(STARTS_PROCESS.is_match(&text).then(|| path.to_owned()));
        }
        loaded.into_iter().for_each(|own| loaders.entry(own).or_default().push(path));
    }
    let with_loaders = |mut found: BTreeSet<String>| {
        let mut open = Vec::from_iter(found.clone());
        while let Some(path) = open.pop() {
            let next = loaders.get(&path).into_iter().flatten().map(|loader| (*loader).to_owned());
            open.extend(next.filter(|loader| found.insert(loader.clone())));
        }
        found
    };
    Reach { loading: with_loaders(loading), opaque: with_loaders(opaque) }
}

fn starts(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.match_indices(separator).map(|(end, _)| &text[..end])
}

/// Any folder that is no package may be on the module path.
fn module_names(tree: &Tree, path: &str) -> Vec<String> {
    let stem = path.trim_end_matches(".py").trim_end_matches("/__init__");
    let roots = starts(stem, '/').filter(|folder| !tree.contains(&format!("{folder}/__init__.py")));
    roots.map(|folder| &stem[folder.len() + 1..]).chain([stem]).map(|name| name.replace('/', ".")).collect()
}

fn imported_names(path: &str, text: &str) -> BTreeSet<String> {
    let words = |list: &str| NAME.find_iter(list).map(|word| word.as_str().to_owned()).collect::<Vec<_>>();
    let mut names: BTreeSet<String> = QUOTED.captures_iter(text).map(|found| found[1].to_owned()).collect();
    names.extend(IMPORT.captures_iter(text).flat_map(|found| words(&found[1])));
    for found in FROM.captures_iter(text) {
        let mut module: Vec<&str> = path.split('/').filter(|_| !found[1].is_empty()).collect();
        module.truncate(module.len().saturating_sub(found[1].len()));
        module.extend(Some(&found[2]).filter(|name| !name.is_empty()));
        names.insert(module.join("."));
        names.extend(words(&found[3]).iter().map(|word| [module.as_slice(), &[word]].concat().join(".")));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_import_names_its_module() {
        for text in [
            "import os, app.core.store as store",
            "\u{feff}import app.core.store\r\n",
            "if True: import app.core.store",
            "from app.core import (\n    other,\n    store,\n)",
            "from app.core import other, \\\r\n    store",
            "from ..core import store",
            "from ..core.store import *",
            "patch('app.core.store')",
        ] {
            assert!(imported_names("app/web/views.py", text).contains("app.core.store"), "{text}");
        }
        assert!(!imported_names("app/web/views.py", "from . import store").contains("app.core.store"));
    }
}
