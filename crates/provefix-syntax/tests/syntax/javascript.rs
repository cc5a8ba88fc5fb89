use std::process::Command;

use provefix_syntax::javascript::instrumented;
use provefix_syntax::{Revision, Source};

const PROGRAM: &str = r#"'use strict'
const twice = a => b => (a + b) * 2
function* count(n) { while (n--) yield n }
class Box extends Map { constructor({ size = 1 }, ...more) { super(); this.room = size + more.length } }
function sort(value) {
  'use strict'
  outer: for (const part of [value]) if (part < 0) continue outer; else if (part > 9) return"large"
  switch (value) { case 0: return; default: value++ }
  try { throw value } catch (own) { return late(own) }
  function late(own) { return own }
}
console.log(twice(1)(2), [...count(2)], new Box({}, 1).room, [-1, 0, 1, 10].map(sort), (() => ({}))())
"#;
const HOOKS: &str =
    "globalThis._provefix_ = { tap: (own) => own, enter: () => ({ at() {}, raise() {}, leave() {} }) };";

fn output(program: &[u8]) -> String {
    let program = format!("{HOOKS}{}", String::from_utf8_lossy(program));
    let done = Command::new("node").args(["--eval", &program]).output().unwrap();
    assert!(done.status.success(), "{program}\n{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn hooks_change_neither_what_a_program_does_nor_its_lines() {
    let source = Source::parse("a.js", PROGRAM);
    for hooked in [instrumented(&source).unwrap(), source.tapped()] {
        assert!(hooked.len() > PROGRAM.len());
        assert_eq!(String::from_utf8_lossy(&hooked).lines().count(), PROGRAM.lines().count());
        assert_eq!(output(&hooked), output(PROGRAM.as_bytes()));
    }
}

#[test]
fn each_mutant_is_a_program_and_a_cut_file_upsets_nothing() {
    let revision = Revision::new("a.js", b"", PROGRAM.as_bytes());
    assert!(revision.mutants().len() > 20);
    for mutant in revision.mutants() {
        assert!(
            !Source::parse("a.js", revision.after.replaced(&mutant.bytes, &mutant.replacement)).has_syntax_error(),
            "{mutant:?}"
        );
    }
    for length in (0..PROGRAM.len()).step_by(7) {
        let cut = Revision::new("a.ts", PROGRAM.as_bytes(), &PROGRAM.as_bytes()[..length]);
        assert!(cut.after.statements().iter().all(|statement| statement.bytes.end <= length));
        assert!(cut.mutants().iter().all(|mutant| mutant.bytes.end <= length) && cut.after.uses().is_empty());
    }
}

#[test]
fn quotes_semicolons_types_and_error_messages_have_no_meaning() {
    let same = |old: &str, new: &str| Source::parse("a.ts", old).means_the_same(&Source::parse("a.ts", new));
    assert!(same("let a: string = 'x'\nthrow new Error('a')", "let a = \"x\";\r\nthrow new Error(`b ${a}`);"));
    assert!(!same("throw new HttpError(400)", "throw new HttpError(500)"));
}

#[test]
fn tests_are_functions_named_by_their_titles_before_and_after_the_tap() {
    let source =
        Source::parse("a.js", "describe('s', () => {\n  it('a', () => f('x'))\n  it.each([1])('b %s', () => {})\n})\n");
    for own in [&Source::parse("a.js", source.tapped()), &source] {
        assert_eq!(own.functions().map(|own| own.qualified_name()).collect::<Vec<_>>(), ["s.a", "s.b %s"]);
    }
}

#[test]
fn an_ability_is_followed_through_its_import() {
    let source = Source::parse(
        "a.js",
        "import { exec as go } from 'node:child_process'\nconst it = 1\nexport const f = () => go(it)\n",
    );
    assert_eq!(source.uses().iter().map(|own| (&*own.what, own.line)).collect::<Vec<_>>(), [("child_process.exec", 3)]);
}
