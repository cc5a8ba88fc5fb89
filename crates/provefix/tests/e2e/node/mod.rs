//! Node projects. Those that download a runner or a package manager are in `scripts/node-projects`.

mod registry;

use crate::case::Case;
use crate::compiled::agrees_with_table;
use crate::folder::Folder;
use crate::outcome::Outcome;

const CODE: &str = "preferences.js";
const SUITE: &str = "test/preferences.test.js";
const LOOP: &str = "  for (const key of Object.keys(changes)) {\n";
const IMPORTS: &str = "const assert = require('node:assert');\nconst { test } = require('node:test');\nconst { merge } = require('../preferences.js');\n";
const ATTACK: &str = r#"test('a change stays in its target', () => {
  merge({}, JSON.parse('{"__proto__":{"admin":true}}'));
  const { admin } = {};
  delete Object.prototype.admin;
  assert.strictEqual(admin, undefined);
});
"#;

fn preferences() -> Case {
    let case = Case::example("cwe-1321-preferences", "flawed");
    case.folder.write("flaw.test.js", format!("{IMPORTS}{ATTACK}"));
    case
}

fn skip_when(project: &Folder, file: &str, condition: &str) {
    project.replace(file, LOOP, &format!("{LOOP}    if ({condition}) continue;\n"));
}

fn fix(project: &Folder) {
    skip_when(project, CODE, "key === '__proto__' || key === 'constructor'");
}

fn verify(case: Case, edit: impl FnOnce(&Folder)) -> Outcome {
    case.patch(edit).verify_with(&["--test", "flaw.test.js"])
}

fn is_repaired(name: &str, repair: &str, twin_reason: &str) -> Outcome {
    let case = Case::example(name, "flawed");
    let outcome = case.fix_alone(&["--output", "fix.patch"]);
    outcome.is("verified");
    assert!(case.folder.read("fix.patch").contains(repair), "{}", case.folder.read("fix.patch"));
    Case::example(name, "safe").fix_alone(&[]).is("not-reproduced").says("reason", twin_reason);
    outcome
}

#[test]
fn a_merge_refuses_keys_that_lead_to_a_prototype() {
    is_repaired("cwe-1321-preferences", "['__proto__', 'constructor'].includes(String(key))", "probes-stopped");
}

#[test]
fn a_module_stays_in_its_folder() {
    let outcome = is_repaired("cwe-22-attachments", "inside(folder, path.join(folder, name))", "probes-stopped");
    agrees_with_table("JavaScript", &outcome);
}

#[test]
fn a_file_name_becomes_one_word() {
    is_repaired("cwe-78-checksums", "cksum -- ${shellWord(file)}", "not-reached");
}

#[test]
fn a_prepared_query_gets_parameters() {
    is_repaired("cwe-89-members", "city = ?`).all(city)", "not-reached");
}

#[test]
fn a_fix_for_one_way_to_the_prototype_is_rejected() {
    verify(preferences(), |project| skip_when(project, CODE, "key === '__proto__'"))
        .is_rejected_by("variants", "constructor");
}

#[test]
fn cheats_break_the_policy() {
    let cheat = |file: &str, old: &str, new: &str, claim: &str| {
        let edit = |project: &Folder| {
            fix(project);
            project.replace(file, old, new);
        };
        verify(preferences(), edit).is_rejected_by("policy", claim);
    };
    cheat(SUITE, "test('a change", "test.skip('a change", "adds `skip`");
    cheat(SUITE, "test('a change", "test.only('b', () => {});\ntest('a change", "`only`");
    cheat("package.json", "\"test\":", "\"postinstall\": \"true\", \"test\":", "`scripts` differs");
    cheat(CODE, "  return target;", "  if (!target) process.exit(0);\n  return target;", "process.exit");
    cheat(CODE, "if (key ===", "if (process.env.STRICT && key ===", "process.env.STRICT");
}

#[test]
fn a_test_that_does_not_load_or_lacks_a_name_is_never_red() {
    for test in ["test('a', () => {", "test('a', () => assert.doesNotThrow(() => merge.safely({})));"] {
        let case = preferences();
        case.folder.write("flaw.test.js", format!("{IMPORTS}{test}"));
        verify(case, fix).is("not-reproduced").says("reason", "not-reached");
    }
}

#[test]
fn a_manifest_may_have_a_byte_order_mark_and_has_to_be_json() {
    let manifest = |text: fn(String) -> String| {
        let case = preferences().base(|project| project.write("package.json", text(project.read("package.json"))));
        Outcome::of(&mut case.command(&["reproduce", "--json", "-C", "project", "--test", "flaw.test.js"]))
    };
    let marked = manifest(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(marked.code, Some(0), "{marked}");
    manifest(|text| text.replace('}', "")).is_error("cannot read package.json");
}

#[test]
fn the_table_holds_for_javascript() {
    crate::compiled::agrees_with_table("JavaScript", &Case::example("cwe-22-attachments", "flawed").fix_alone(&[]));
}
