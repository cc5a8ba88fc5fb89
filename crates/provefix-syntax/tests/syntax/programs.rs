//! Random Python files, and the interpreter's word on them.

use std::fs;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const EXPRESSIONS: &[&str] = &[
    "name",
    "42",
    "'Büro'",
    "b'\\x00'",
    "r'[a-z]+\\d'",
    "f'{name!r:>{width}} {f(x)=}'",
    "'a' 'b'",
    "'''two\nlines'''",
    "os.environ['HOME']",
    "name[1:]",
    "(a, b)",
    "{'key': [name]}",
    "lambda x: x",
    "a if b else c",
    "not a and b < c",
    "(x := name)",
    "sum(x for x in name)",
];
const WRAPPERS: &[&str] =
    &["f(@)", "f(key=@)", "f(*(@), **options)", "a.b(\n    @,  # why\n    other,\n)", "(@) + 1", "[@]", "f(g(@).h)"];
const STATEMENTS: &[&str] = &[
    "@",
    "value = @",
    "self.value = @",
    "table[key]: int = @",
    "a.b = c.d = @",
    "assert (@), 'why'",
    "raise ValueError(@)",
    "total = 1 + \\\n    (@)",
    "import os  # a comment",
];
const BLOCKS: &[&str] = &[
    "def f(a, b=1):\n$",
    "@decorate('x')\nasync def g(name: str) -> None:\n    \"\"\"Says\n    more.\"\"\"\n$",
    "class C(Base, metaclass=Meta):\n$",
    "if name:\n$else:\n    pass\n",
    "for x in f(y):\n$",
    "try:\n$except (A, B) as error:\n    raise\n",
    "with open(path) as file:\n$",
];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn statement() -> impl Strategy<Value = String> {
    let fill = |(outer, inner): (&str, String)| outer.replace('@', &inner);
    let expression = select(EXPRESSIONS).prop_map(String::from);
    let expression = expression.prop_recursive(2, 4, 1, move |inner| (select(WRAPPERS), inner).prop_map(fill));
    let simple = (select(STATEMENTS), expression).prop_map(move |parts| fill(parts) + "\n");
    simple.prop_recursive(3, 8, 3, |inner| {
        (select(BLOCKS), prop::collection::vec(inner, 1..3)).prop_map(|(block, body)| {
            block.replace('$', &String::from_iter(body.concat().lines().map(|line| format!("    {line}\n"))))
        })
    })
}

/// The text with either line ending, and with or without the last one.
pub fn with_any_endings(text: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (text, any::<[bool; 2]>()).prop_map(|(text, [crlf, cut])| {
        let text = if cut { text.trim_end_matches('\n') } else { &text };
        if crlf { text.replace('\n', "\r\n") } else { text.to_owned() }
    })
}

pub fn program() -> impl Strategy<Value = String> {
    with_any_endings(prop::collection::vec(statement(), 0..6).prop_map(|statements| statements.concat()))
}

/// Two valid versions of a file, with some statements in common.
pub fn versions() -> impl Strategy<Value = (String, String)> {
    let part = prop_oneof![statement().prop_map(|both| (both.clone(), both)), (statement(), statement())];
    prop::collection::vec((part, 0..5), 0..6).prop_flat_map(|parts| {
        let before = parts.iter().filter(|(_, absent)| *absent != 0).map(|((before, _), _)| before.as_str());
        let after = parts.iter().filter(|(_, absent)| *absent != 1).map(|((_, after), _)| after.as_str());
        (with_any_endings(Just(before.collect())), with_any_endings(Just(after.collect())))
    })
}

pub fn samples<S: Strategy>(strategy: S, count: u32) -> Vec<S::Value> {
    let mut runner = TestRunner::new(seeded(count));
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// Starts Python once for all files.
#[track_caller]
pub fn assert_all_compile(files: impl IntoIterator<Item = Vec<u8>>) {
    let folder = tempfile::tempdir().unwrap();
    for (index, text) in files.into_iter().enumerate() {
        fs::write(folder.path().join(format!("file_{index}.py")), text).unwrap();
    }
    let mut python = Command::new("python3");
    let output = python.args(["-W", "ignore", "-m", "compileall", "-q"]).arg(folder.path()).output();
    let output = output.expect("this test needs python3");
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        panic!("files in {} do not compile:\n{errors}", folder.keep().display());
    }
}
