use std::collections::BTreeSet;

use provefix_evidence::{File, FileChange};
use provefix_sandbox::Tree;
use provefix_syntax::{Revision, Source};

use super::sources::ENTRY;
use crate::config::paths;
use crate::paths::{CI_SETTINGS, name, pattern};
use crate::script::is_script;
use crate::{Config, Layout, Role, is_reproducer};

pattern!(UNIT, r"\.(c|cc|cpp|cxx|c\+\+|C)$");
pattern!(HEADER, r"\.(h|hh|hpp|hxx|inc|inl|ipp|tcc)$");
pattern!(
    SETTINGS,
    r"(?ix)(^|/)([^/]*\.(supp|options|cppcheck|o|a|so)|\.clang-tidy|\.semgrep[^/]*|CMake(User)?Presets\.json|CTest[^/]*
      |[^/]*(suppression|(ignore|black|deny)_?list)[^/.]*(\.txt)?)$"
);
pattern!(
    BUILD,
    r"(?x)(^|/)((GNUm|M|m)akefile[^/]*|CMakeLists\.txt|meson\.build|meson[_.]options[^/]*|configure(\.ac|\.in)?
      |(auto(gen)?|build|bootstrap)\.sh|[^/]*\.(mk|mak|cmake|am|m4|ninja))$"
);
pattern!(
    TEST,
    r"(?ix)(^|/)(tests?|testing|testsuite|unit_?tests?|regress(ion)?s?|corpus|corpora|seeds?)/
      |(^|/)(tests?([_-][^/]*)?|[^/]*[_-](unit)?tests?|check_[^/]*)\.[a-z+]+$"
);
pattern!(
    HARNESS,
    r"(?ix)(^|/)(oss-?)?fuzz(ers?|ing|_?targets?)?/|(^|/)\.clusterfuzzlite/
      |(^|[/_-])(fuzz(er|ing)?|harness)([_-][^/]*)?\.[a-z+]+$|(^|/)[^/]*protocol[_-]oracle[^/]*$"
);
pattern!(
    PROSE,
    r"(?x)^docs?/|\.(md|rst|adoc|[1-8])$|\.egg-info/
      |(^|/)(?i:changes|changelog|history|news|authors|thanks|readme|licen[cs]e|copying|todo|pkg-info)(\.txt)?$"
);
pattern!(WORD, r"[^\s()',\\]+");
pattern!(FILE_OR_VERSION, r"^([\w$@{}][\w$@{}./+-]*\.(c|cc|cpp|cxx|h|hh|hpp|o|lo)|[0-9]+([.:][0-9]+)+)$");
pattern!(STANDARD_HEADER, r"^(assert|errno|limits|malloc|memory|signal|std(def|int|io|lib)|strings?|unistd)\.h$");

pub fn is_unit(path: &str) -> bool {
    UNIT.is_match(path)
}

pub fn is_code(path: &str) -> bool {
    is_unit(path) || HEADER.is_match(path)
}

pub fn is_test(path: &str) -> bool {
    TEST.is_match(path)
}

pub fn is_harness(path: &str) -> bool {
    HARNESS.is_match(path)
}

pub struct CLayout {
    /// The files that the configured commands name, code aside.
    building: BTreeSet<String>,
    judging: BTreeSet<String>,
}

impl CLayout {
    pub fn new(tree: &Tree, config: &Config) -> Self {
        let is_script = |path: &&str| tree.contains(path) && !is_code(path);
        let building = paths(&config.gates.build).chain(config.c.build_script.as_deref());
        Self {
            building: building.filter(is_script).map(String::from).collect(),
            judging: config.gates.judging_files().filter(is_script).map(String::from).collect(),
        }
    }
}

impl Layout for CLayout {
    fn role(&self, path: &str) -> Role {
        if is_reproducer(path) {
            Role::Test
        } else if BUILD.is_match(path) || self.building.contains(path) {
            Role::Manifest
        } else if CI_SETTINGS.is_match(path) || SETTINGS.is_match(path) || self.judging.contains(path) {
            Role::Settings
        } else if is_test(path) || is_harness(path) {
            Role::Test
        } else if PROSE.is_match(path) && !is_code(path) {
            Role::Prose
        } else {
            Role::Source
        }
    }

    fn holds_tests(&self, path: &str) -> bool {
        is_reproducer(path) || is_script(path)
    }

    fn steers_runner(&self, change: &FileChange) -> Option<String> {
        let path = &change.path;
        if self.role(path) == Role::Manifest {
            return changed_word(change).map(|word| format!("`{word}` is no source file or version"));
        } else if is_reproducer(path) || !is_code(path) {
            return None;
        } else if change.before.is_none() {
            return STANDARD_HEADER.is_match(name(path)).then(|| "it takes the place of a system header".to_owned());
        }
        let [before, after] = [&change.before, &change.after].map(|file| Source::parse(path, bytes(file)));
        let entry = before.functions().find(|function| function.names == [ENTRY]);
        let is_edited = match entry {
            _ if is_harness(path) => !before.means_the_same(&after),
            Some(entry) => !before.is_alike(entry, &after),
            None => false,
        };
        is_edited.then(|| "it is the harness that shows the flaw".to_owned())
    }

    /// Each trial builds with the patched files.
    fn alters_installation(&self, _: &FileChange) -> bool {
        false
    }
}

fn bytes(file: &Option<File>) -> &[u8] {
    file.as_ref().map_or(&[], |file| &file.bytes)
}

/// A build file may list another source file or version. Any other word that comes or goes could be a flag or a step.
fn changed_word(change: &FileChange) -> Option<String> {
    let revision = Revision::new("", bytes(&change.before), bytes(&change.after));
    revision.hunks.iter().find_map(|hunk| {
        let [old, new] = [(&revision.before, &hunk.before), (&revision.after, &hunk.after)].map(|(source, lines)| {
            let text = source.excerpt(lines.start..=lines.end - 1);
            let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            let words =
                code.flat_map(|line| WORD.find_iter(line)).map(|word| word.as_str().trim_matches('"').to_owned());
            words.filter(|word| !FILE_OR_VERSION.is_match(word)).collect::<Vec<_>>()
        });
        let only_in = |own: &[String], other: &[String]| own.iter().find(|word| !other.contains(word)).cloned();
        (old != new).then(|| only_in(&new, &old).or_else(|| only_in(&old, &new)).unwrap_or_else(|| new.join(" ")))
    })
}
