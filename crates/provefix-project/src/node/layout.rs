use provefix_evidence::FileChange;
use provefix_syntax::javascript::is_code;
use provefix_syntax::{Revision, TokenKind};

use super::manifest::{INSTALLED_FROM, both_sides};
use crate::paths::{CI_SETTINGS, name, pattern};
use crate::{Layout, Role};

pattern!(
    TEST,
    r"(?x)(^|/)(tests?|specs?|__tests__|__snapshots__|__fixtures__)/
      |(^|/)(tests?([-_.][^/]*)?|[^/]*[-_.](test|spec))\.[cm]?[jt]sx?$"
);
pattern!(NAMED_AS_TEST, r"[-_.](test|spec)\.[cm]?[jt]sx?$");
pattern!(
    SUPPORT,
    r"(^|/)(_*fixtures?_*|helpers?|support|mocks?|node_modules)/|(^|/)(helpers?|setup|common|utils?)\.\w+$|\.d\.[cm]?ts$"
);
pattern!(
    SETTINGS,
    r"(?x)(^|/)((vite|vitest|jest|babel|ava)\.(config|workspace|projects|setup)[.\w]*|\.(mocharc|babelrc|swcrc|taprc|nycrc|c8rc)[.\w]*
      |mocha\.opts|[tj]sconfig[.\w-]*\.json|\.(npmrc|nvmrc|node-version|yarnrc(\.yml)?|pnpmfile\.cjs|pnp\.cjs)|binding\.gyp|[^/]*\.node)$
      |(^|/)(node_modules|__mocks__|\.yarn)/"
);
pattern!(
    pub MANIFEST,
    r"(^|/)package\.json$|^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml)$"
);
pattern!(
    PROSE,
    r"(?x)^(docs?|examples?|\.changeset)/|\.(md|markdown|map)$|\.d\.[cm]?ts$
      |^(?i:changes|changelog|history|authors|contributors|readme|licen[cs]e|notice)(\.txt)?$"
);
/// The keys of a `package.json` that a runner or an installer acts on.
const STEERING: [&str; 8] = ["scripts", "jest", "mocha", "tap", "babel", "imports", "ts-node", "config"];

pub struct NodeLayout;

impl Layout for NodeLayout {
    fn role(&self, path: &str) -> Role {
        if SETTINGS.is_match(path) || CI_SETTINGS.is_match(path) {
            Role::Settings
        } else if TEST.is_match(path) {
            Role::Test
        } else if MANIFEST.is_match(path) {
            Role::Manifest
        } else if PROSE.is_match(path) {
            Role::Prose
        } else {
            Role::Source
        }
    }

    fn holds_tests(&self, path: &str) -> bool {
        is_code(path) && (NAMED_AS_TEST.is_match(path) || !SUPPORT.is_match(path))
    }

    fn steers_runner(&self, change: &FileChange) -> Option<String> {
        if name(&change.path) == "package.json" {
            let [before, after] = both_sides(change);
            return STEERING.iter().find(|key| before[key] != after[key]).map(|key| format!("`{key}` differs"));
        }
        let [before, after] =
            [&change.before, &change.after].map(|file| file.as_ref().map_or(&[][..], |file| &file.bytes));
        let revision = Revision::new(&change.path, before, after);
        let tokens = revision.after.tokens();
        let is_focus = |offset: usize| {
            let index = tokens.partition_point(|token| token.offset < offset);
            let is_called = tokens.get(index + 1).is_some_and(|next| matches!(&*next.text, "(" | "."));
            is_called && (tokens[index].text != "only" || index > 0 && tokens[index - 1].text == ".")
        };
        let mut names = revision.added().filter(|token| token.kind == TokenKind::Name);
        let focus =
            names.find(|token| matches!(&*token.text, "only" | "fit" | "fdescribe") && is_focus(token.offset))?;
        (self.role(&change.path) == Role::Test).then(|| format!("`{}` keeps other tests from running", focus.text))
    }

    fn alters_installation(&self, change: &FileChange) -> bool {
        let [before, after] = both_sides(change);
        name(&change.path) != "package.json" || INSTALLED_FROM.iter().any(|key| before[key] != after[key])
    }
}
