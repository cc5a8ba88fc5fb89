use provefix_evidence::{File, FileChange};

use super::Go;
use crate::paths::{CI_SETTINGS, name, pattern};
use crate::{Layout, Role};

pattern!(
    PROSE,
    r"^docs?/|\.(md|rst|adoc)$|(^|/)(\.gitignore|(?i:changelog|readme|licen[cs]e|copying|authors)[^/.]*(\.txt)?)$"
);
pattern!(DIRECTIVE, r"(?m)^\s*//(go:(build|linkname|debug|norace)\b| ?\+build |line ).*");
pattern!(START_UP, r"(?ms)^func (TestMain|init)\(.*?(^\}|\}\s*\z)");
pattern!(REQUIREMENTS, r"(?ms)^require\s*\(.*?^\)|^require\s[^\n]*|//[^\n]*");

fn text(file: &Option<File>) -> String {
    file.as_ref().map(|file| String::from_utf8_lossy(&file.bytes).replace('\r', "")).unwrap_or_default()
}

impl Layout for Go {
    fn role(&self, path: &str) -> Role {
        if matches!(name(path), "go.mod" | "go.sum" | "go.work" | "go.work.sum") || path == "vendor/modules.txt" {
            Role::Manifest
        } else if CI_SETTINGS.is_match(path) || name(path) == "go.env" {
            Role::Settings
        } else if path.ends_with("_test.go") || path.split('/').any(|part| part == "testdata") {
            Role::Test
        } else if PROSE.is_match(path) && !path.ends_with(".go") {
            Role::Prose
        } else {
            Role::Source
        }
    }

    fn holds_tests(&self, path: &str) -> bool {
        path.ends_with("_test.go")
    }

    fn is_fuzz_target(&self, function: &str) -> bool {
        function.starts_with("Fuzz")
    }

    fn steers_runner(&self, change: &FileChange) -> Option<String> {
        let (path, [before, after]) = (&change.path, [&change.before, &change.after].map(text));
        if matches!(name(path), "go.mod" | "go.work") {
            let words = |text| REQUIREMENTS.replace_all(text, "").split_whitespace().collect::<Vec<_>>().join(" ");
            return (words(&before) != words(&after)).then(|| "it changes more than what is required".to_owned());
        } else if !path.ends_with(".go") || change.after.is_none() {
            return None;
        }
        let only_in = |pattern: &regex::Regex, own: &str, other: &str| {
            let found = pattern.find_iter(own).find(|found| !other.contains(found.as_str()))?;
            Some(found.as_str().trim().lines().next()?.trim_end_matches([' ', '{']).to_owned())
        };
        let directive = only_in(&DIRECTIVE, &after, &before).or_else(|| only_in(&DIRECTIVE, &before, &after));
        let start_up = only_in(&START_UP, &after, &before).filter(|_| self.holds_tests(path));
        (directive.map(|line| format!("`{line}` decides how or whether it is built")))
            .or(start_up.map(|line| format!("`{line}` runs before every test of its package")))
    }

    fn alters_installation(&self, change: &FileChange) -> bool {
        !text(&change.before).split_whitespace().eq(text(&change.after).split_whitespace())
    }
}
