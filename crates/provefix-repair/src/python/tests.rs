use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use provefix_catalog::Class;
use provefix_project::{detect_layout, snapshot};
use provefix_sandbox::Store;

use super::codebase::Codebase;
use super::{places, rules};

/// The number of places in a module, and the module after each repair of the first.
fn repaired(cwe: u32, module: &str, oldest_python: &[u64]) -> (usize, Vec<String>) {
    let [cache, project] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    std::fs::write(project.path().join("app.py"), module).unwrap();
    let tree = snapshot(&Store::open(cache.path()).unwrap(), project.path()).unwrap();
    let layout = detect_layout(&tree, &Default::default()).unwrap();
    let codebase = Codebase::new(&tree, &*layout);
    let places = places::search(&codebase, Class::of(cwe).unwrap());
    let repairs = places.first().map(|place| rules::repairs(&codebase, place, oldest_python)).unwrap_or_default();
    let text = |repair: rules::Repair| repair.fix.files()[0].after.as_ref().unwrap().text().unwrap().to_owned();
    (places.len(), repairs.into_iter().map(text).collect())
}

fn printed_by(program: &str) -> String {
    let output = Command::new("python3").args(["-I", "-S", "-c", program]).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Each way to put `name` between two texts that have no double quote.
fn composed(style: usize, before: &str, after: &str) -> String {
    match style {
        0 => format!("f\"{before}{{name}}{after}\""),
        1 => format!("\"{before}\" + name + \"{after}\""),
        2 => format!("\"{}%s{}\" % name", before.replace('%', "%%"), after.replace('%', "%%")),
        3 => format!("\"{before}{{}}{after}\".format(name)"),
        4 => format!("\"{before}{{who}}{after}\".format(who=name)"),
        _ => format!("(\"{before}\"\n        f\"{{name}}{after}\")"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_repaired_query_takes_its_value_as_data(
        style in 0..6usize,
        (open, close) in select(&[("= '", "'"), ("LIKE '%", "%'"), ("= '", "' AND 'é' = 'é'")][..]),
        in_variable: bool,
    ) {
        let query = composed(style, &format!("SELECT name FROM people WHERE name {open}"), close);
        let (first, argument) = if in_variable { (format!("query = {query}"), "query") } else { ("pass".to_owned(), &*query) };
        let module = format!("import sqlite3\n\n\ndef find(db, name):\n    {first}\n    return db.execute({argument}).fetchall()\n");
        let (_, repairs) = repaired(89, &module, &[3, 8]);
        prop_assert_eq!(repairs.len(), 2);
        for repair in repairs {
            let driver = "db = sqlite3.connect(':memory:')\ndb.execute(\"CREATE TABLE people AS SELECT 'O''Brien' AS name\")\n\
                          print(find(db, \"O'Brien\"), find(db, \"' OR 'a' LIKE '%\"))";
            prop_assert_eq!(printed_by(&format!("{repair}\n{driver}")), "[(\"O'Brien\",)] []\n", "{}", repair);
        }
    }

    #[test]
    fn every_repaired_command_gets_its_value_as_one_word(
        style in 0..6usize,
        (open, close) in select(&[("", ""), ("'", "'"), ("'a b ", " c'"), ("--x=", ".txt")][..]),
        (import, call) in select(&[
            ("import subprocess", "subprocess.call"),
            ("import subprocess as sp", "sp.call"),
            ("from subprocess import call as start", "start"),
        ][..]),
    ) {
        let command = composed(style, &format!("/bin/echo {open}"), close);
        let (_, repairs) = repaired(78, &format!("{import}\n\n\ndef show(name):\n    {call}({command}, shell=True)\n"), &[3, 8]);
        prop_assert_eq!(repairs.len(), 3);
        let expected = format!("{}x'  $0; \"y{}\n", open.replace('\'', ""), close.replace('\'', ""));
        for repair in repairs {
            prop_assert_eq!(&printed_by(&format!("{repair}\nshow('x\\'  $0; \"y')")), &expected, "{}", repair);
        }
    }
}

#[test]
fn a_rule_is_not_used_on_a_python_that_lacks_what_it_needs() {
    let module = "import tarfile\n\n\ndef unpack(path):\n    tarfile.open(path).extractall(\"out\")\n";
    let uses_filter =
        |oldest: &[u64]| repaired(22, module, oldest).1.iter().any(|text| text.contains("filter=\"data\""));
    assert!(uses_filter(&[3, 12]) && !uses_filter(&[3, 11]));
}

#[test]
fn a_constant_or_a_namesake_is_no_sink() {
    assert_eq!(repaired(78, "import os\n\nLIST = \"ls\"\nos.system(f\"{LIST} -l\")\n", &[3]).0, 0);
    assert_eq!(repaired(502, "import json as yaml\n\n\ndef read(file):\n    return yaml.load(file)\n", &[3]).0, 0);
    assert_eq!(repaired(502, "from yaml import load as read\n\n\ndef f(file):\n    return read(file)\n", &[3]).0, 1);
}
