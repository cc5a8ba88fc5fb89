//! Writes a class's probes and controls as a test file that runs without provefix.

use std::collections::BTreeSet;
use std::fmt::Write;

use provefix_catalog::{Class, Form, Member};
use provefix_project::{Role, test_folder};
use provefix_syntax::Source;
use provefix_syntax::python::{Module, quoted};
use regex::Regex;

use super::adapter::Adapter;
use super::codebase::Codebase;
use super::places::Place;

pub const CHECKS: &str = include_str!("checks.py");
const MOST_FILES_READ: usize = 30;

/// How the project writes its tests.
pub struct Style {
    /// Empty, or with a closing slash.
    pub folder: String,
    /// The name of a test file, with `{}` for its subject.
    pub file: String,
    /// What the name of a test function starts with.
    pub prefix: String,
    pub uses_pytest: bool,
}

impl Style {
    pub fn of(codebase: &Codebase<'_>) -> Self {
        let is_test = |path: &&str| codebase.layout.role(path) == Role::Test && path.ends_with(".py");
        let tests: Vec<&str> = codebase.tree.paths().filter(is_test).take(MOST_FILES_READ).collect();
        let any = |pattern: &str, text: &str| Regex::new(pattern).ok()?.captures(text).map(|found| found[1].to_owned());
        let files = ["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "requirements-test.txt"];
        let settings: String = files.map(|path| codebase.text(path)).concat();
        let sources: String = tests.iter().map(|path| codebase.text(path)).collect();
        let names = tests.join("\n");
        let start = any(r"(?m)(?:^|/)(tests?_)\w+\.py$", &names).map(|start| start + "{}.py");
        let end = || any(r"(?m)\w(_tests?\.py)$", &names).map(|end| format!("{{}}{end}"));
        Self {
            folder: test_folder(codebase.tree, codebase.layout).unwrap_or_else(|| "tests/".to_owned()),
            file: start.or_else(end).unwrap_or_else(|| "test_{}.py".to_owned()),
            prefix: any(r#"python_functions\s*=[\s\["']*([a-z]+)"#, &settings).unwrap_or_else(|| "test".to_owned())
                + "_",
            uses_pytest: !sources.contains("unittest") || sources.contains("pytest") || settings.contains("pytest]"),
        }
    }
}

/// One kind of input, made ready for one place.
pub struct Kit {
    /// By technique, as code.
    pub probes: Vec<(String, String)>,
    pub controls: Vec<String>,
    library: Source,
}

/// An adapter with the controls that work through it, and what each gave on the base.
pub struct Sender<'a> {
    pub adapter: &'a Adapter,
    pub is_attacked: bool,
    pub controls: Vec<(String, String)>,
}

pub fn reserved_names(class: &Class, forms: &[&Form]) -> BTreeSet<String> {
    let files = forms.iter().flat_map(|form| &form.checks).map(|name| class.file(name));
    let library = Source::parse("checks.py", files.chain([CHECKS]).collect::<String>());
    let own = ["value", "folder", "ATTACKS", "ORDINARY", "SENDERS", "CASES"].map(String::from);
    library.definitions().iter().flat_map(|own| own.names.clone()).chain(own).collect()
}

impl Kit {
    /// `module` is the name that the place's file is imported by, and `given` the text of the user's adapter.
    pub fn new(place: &Place<'_>, form: &'static Form, module: Option<&str>, given: &str) -> Self {
        let class = place.class;
        let texts =
            class.templates().filter(|(name, _)| form.techniques.as_ref().is_some_and(|own| own.0.is_match(name)));
        let archives = |table: &'static std::collections::BTreeMap<String, Vec<Member>>| {
            table.iter().filter(|_| form.archives).map(|(name, members)| (name.clone(), listed(members)))
        };
        let probes = texts.map(|(name, text)| (name.clone(), quoted(text))).chain(archives(&class.archive_probes));
        let words = form
            .control
            .iter()
            .flat_map(|around| class.controls.iter().map(|word| quoted(&around.replace("{}", word))));
        let controls =
            archives(&class.archive_controls).map(|(_, code)| code).chain(form.controls.iter().cloned()).chain(words);
        let constants = form.constants.iter().filter_map(|(name, template)| constant(place, module?, name, template));
        let files = form.checks.iter().map(|name| class.file(name).to_owned());
        let library: Vec<String> =
            [CHECKS.to_owned()].into_iter().chain(files).chain(constants).chain([given.to_owned()]).collect();
        Self {
            probes: probes.chain(form.probes.clone()).collect(),
            controls: controls.collect(),
            library: Source::parse("checks.py", library.join("\n")),
        }
    }

    /// One test for each case, under its index: an attack, or a control whose outcome is the failure's message.
    pub fn try_out(&self, style: &Style, adapters: &[&Adapter], cases: &[(usize, bool, &str)]) -> String {
        let names: Vec<String> = (0..adapters.len()).map(|index| format!("send_{index}")).collect();
        let rows: String = cases
            .iter()
            .map(|(adapter, is_attack, code)| format!("    (send_{adapter}, {}, {code}),\n", u8::from(*is_attack)))
            .collect();
        let tests = format!(
            "CASES = [\n{rows}]\n\n\n@pytest.mark.parametrize(\"case\", range(len(CASES)))\ndef {}case(case, tmp_path):\n    \
             send, is_attack, value = CASES[case]\n    if is_attack:\n        check_attack(send, value, str(tmp_path))\n    \
             else:\n        raise LookupError(json.dumps(outcome(send, value, str(tmp_path))[:200]))\n",
            style.prefix
        );
        self.file("Which adapters reach the flagged code?", adapters.iter().copied().zip(&names), &tests)
    }

    pub fn regression_test(&self, place: &Place<'_>, style: &Style, senders: &[Sender<'_>]) -> String {
        let mut names: Vec<String> = Vec::new();
        for sender in senders {
            let name = format!("send_{}", identifier(&sender.adapter.slot));
            let count = names
                .iter()
                .filter(|known| known.trim_end_matches(char::is_numeric).trim_end_matches('_') == name)
                .count();
            names.push(if count == 0 { name } else { format!("{name}_{}", count + 1) });
        }
        let attacked: Vec<&str> =
            senders.iter().zip(&names).filter(|(own, _)| own.is_attacked).map(|(_, name)| name.as_str()).collect();
        // Writing to a string cannot fail.
        let mut tests = format!("SENDERS = [{}]\nATTACKS = {{\n", attacked.join(", "));
        for (technique, code) in &self.probes {
            let _ = writeln!(tests, "    {}: {code},", quoted(technique));
        }
        tests += "}\n# Each with the start of what came of it before the fix.\nORDINARY = [\n";
        for (sender, name) in senders.iter().zip(&names) {
            for (code, expected) in &sender.controls {
                let _ = writeln!(tests, "    ({name}, {code}, {}),", quoted(expected));
            }
        }
        let frame = if style.uses_pytest { include_str!("with_pytest.py") } else { include_str!("with_unittest.py") };
        let prefix = if style.uses_pytest { &style.prefix } else { "test_" };
        tests += &format!("]\n\n\n{}", frame.replace("def test_", &format!("def {prefix}")));
        let title = format!("Regression test for {}: {}.", place.location().path, place.class.name);
        self.file(&title, senders.iter().map(|sender| sender.adapter).zip(&names), &tests)
    }

    fn file<'a>(&self, title: &str, adapters: impl Iterator<Item = (&'a Adapter, &'a String)>, tests: &str) -> String {
        let (mut own_imports, mut senders) = (BTreeSet::new(), String::new());
        for (adapter, name) in adapters {
            own_imports.extend(adapter.imports.iter().cloned());
            senders += &format!("def {name}(value, folder):\n    return {}\n\n\n", adapter.code);
        }
        let body = Source::parse("test.py", format!("{senders}{tests}"));
        let used = Module::new(&body).map(|module| module.whole().variables()).unwrap_or_default();
        let (imports, definitions) =
            Module::new(&self.library).map(|own| own.needed_for(used, &|_| false)).unwrap_or_default();
        let is_standard = |line: &String| CHECKS.contains(&format!("\n{line}\n")) || line.starts_with("import ");
        let (standard, others): (BTreeSet<String>, BTreeSet<String>) =
            imports.into_iter().chain(own_imports).partition(|line| is_standard(line) && line != "import pytest");
        let block = |lines: BTreeSet<String>| {
            let (plain, from): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.starts_with("import "));
            [plain, from].concat().join("\n")
        };
        let (code, constants): (Vec<String>, Vec<String>) =
            definitions.into_iter().partition(|own| own.contains(":\n    "));
        let heading = [format!("\"\"\"{title}\"\"\""), block(standard), block(others), constants.join("\n")];
        let heading: Vec<String> = heading.into_iter().filter(|part| !part.is_empty()).collect();
        format!("{}\n\n\n{senders}{}\n\n\n{tests}", heading.join("\n\n"), code.join("\n\n\n"))
    }
}

/// A constant's definition, if the test can import all that it uses from the place's module.
fn constant(place: &Place<'_>, module: &str, name: &str, template: &str) -> Option<String> {
    let code = place.sites.iter().find_map(|site| site.fill(template, &[("module", module.to_owned())]))?;
    let variables = Module::new(&Source::parse("constant.py", code.as_str()))?.whole().variables();
    let mut renamed = code.clone();
    let mut lines = String::new();
    for variable in variables {
        place.module().defines(&variable).then_some(())?;
        lines += &format!("from {module} import {variable} as OWN_{variable}\n");
        renamed =
            Regex::new(&format!(r"\b{variable}\b")).ok()?.replace(&renamed, format!("OWN_{variable}")).into_owned();
    }
    Some(format!("{lines}{name} = {renamed}"))
}

fn listed(members: &[Member]) -> String {
    let spell = |member: &Member| match (&member.link, &member.hard_link) {
        (Some(target), _) => format!("({}, \"symlink\", {})", quoted(&member.name), quoted(target)),
        (_, Some(target)) => format!("({}, \"hardlink\", {})", quoted(&member.name), quoted(target)),
        _ => format!("({},)", quoted(&member.name)),
    };
    format!("[{}]", members.iter().map(spell).collect::<Vec<_>>().join(", "))
}

pub fn identifier(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}
