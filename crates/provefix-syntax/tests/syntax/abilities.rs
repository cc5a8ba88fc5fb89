use provefix_syntax::Ability::{self, DynamicCode, Environment, Network, Processes, Runtime};
use provefix_syntax::Source;

#[track_caller]
fn assert_abilities(examples: &[(&str, &[Ability])]) {
    for (text, expected) in examples {
        let mut found: Vec<_> = Source::parse("a.py", *text).uses().iter().map(|used| used.ability).collect();
        found.dedup();
        assert_eq!(found, *expected, "in\n{text}");
    }
}

#[test]
fn each_ability_is_recognised() {
    assert_abilities(&[
        ("import subprocess\nsubprocess.run(command)", &[Processes]),
        ("import urllib.request\nurllib.request.urlopen(address)", &[Network]),
        ("eval(text)", &[DynamicCode]),
        ("import pickle\npickle.loads(data)", &[DynamicCode]),
        ("import os\nos.environ.get('CI')", &[Environment]),
        ("import os\nos._exit(0)", &[Runtime]),
    ]);
}

#[test]
fn an_alias_or_a_detour_hides_nothing() {
    assert_abilities(&[
        ("from os import system as tidy\ntidy(name)", &[Processes]),
        ("import subprocess as tools\ntools.check_output(name)", &[Processes]),
        ("import os\ngetattr(os, 'system')(name)", &[Processes]),
        ("import os\ngetattr(os, 'envi' + 'ron')", &[Environment]),
        ("def f():\n    import sys\n    return name in sys.modules", &[Environment]),
        ("run = eval", &[DynamicCode]),
        ("text = f'{eval(name)}'", &[DynamicCode]),
        ("from os import *\nsystem(name)", &[Processes]),
    ]);
}

#[test]
fn looking_for_the_test_runner_is_a_look_at_the_environment() {
    assert_abilities(&[("import pytest", &[Environment]), ("is_tested = '_pytest' in modules", &[Environment])]);
}

#[test]
fn mentions_and_namesakes_are_no_abilities() {
    assert_abilities(&[
        ("# os.system(name)\n'''Never calls eval(text).'''", &[]),
        ("import os\nos.path.join(root, name)", &[]),
        ("import ast\nast.literal_eval(text)", &[]),
        ("import re\nre.compile(pattern)", &[]),
        ("model.eval()", &[]),
        ("def f(subprocess):\n    subprocess.run()", &[]),
        ("def f(request):\n    return request.environ['PATH_INFO']", &[]),
    ]);
}

#[test]
fn a_use_names_its_line_and_the_variable_that_it_reads() {
    let uses = Source::parse("a.py", "from os import environ\n\nhome = environ['HOME']\n").uses();
    let found: Vec<_> = uses.iter().map(|used| (used.line, used.what.as_str())).collect();
    assert_eq!(found, [(3, r#"os.environ("HOME")"#)]);
}
