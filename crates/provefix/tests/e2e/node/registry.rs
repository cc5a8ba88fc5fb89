//! Real runners, package managers and packages, from the registry.

use std::process::Command;

use serde_json::json;

use super::{CODE, SUITE, fix, preferences, skip_when, verify};
use crate::case::Case;
use crate::folder::Folder;
use crate::outcome::Outcome;

const NODE_TEST: &str = "const { test } = require('node:test');\n";

/// The example, with its tests in the style of another runner.
fn under(script: &str, packages: serde_json::Value, header: &str) -> Case {
    let manifest = json!({ "name": "preferences", "scripts": { "test": script }, "devDependencies": packages });
    let case = preferences().base(|project| project.write("package.json", manifest.to_string()));
    case.project.replace(SUITE, NODE_TEST, header);
    case.folder.replace("flaw.test.js", NODE_TEST, header);
    case
}

fn is_judged(case: impl Fn() -> Case) {
    verify(case(), fix).is("verified").has("tests", "passed", "1 test passed");
    verify(case(), |project| skip_when(project, CODE, "key !== 'admin' || true")).is("rejected");
}

#[test]
#[ignore = "downloads; see scripts/node-projects"]
fn mocha() {
    is_judged(|| under("mocha --bail", json!({ "mocha": "10.8.2" }), "const test = it;\n"));
}

#[test]
#[ignore = "downloads; see scripts/node-projects"]
fn jest() {
    is_judged(|| under("jest --coverage", json!({ "jest": "29.7.0" }), ""));
}

#[test]
#[ignore = "downloads; see scripts/node-projects"]
fn tape() {
    let header = "const tape = require('tape');\nconst test = (name, body) => tape(name, (t) => t.end(body()));\n";
    is_judged(|| under("tape test/*.js", json!({ "tape": "5.9.0" }), header));
}

#[test]
#[ignore = "downloads; see scripts/node-projects"]
fn vitest_with_typescript() {
    let case = under("vitest run", json!({ "vitest": "3.2.4" }), "import { test } from 'vitest';\n");
    let as_module = |folder: &Folder, file: &str| {
        folder.replace(file, "const assert = require('node:assert')", "import assert from 'node:assert'");
        folder.replace(
            file,
            "const { merge } = require('../preferences.js')",
            "import { merge } from '../preferences'",
        );
    };
    as_module(&case.project, SUITE);
    as_module(&case.folder, "flaw.test.js");
    case.project.replace(
        CODE,
        "function merge(target, changes)",
        "export function merge(target: any, changes: any): object",
    );
    case.project.replace(CODE, "module.exports = { merge };", "");
    std::fs::rename(case.project.0.join(CODE), case.project.0.join("preferences.ts")).unwrap();
    verify(case, |project| skip_when(project, "preferences.ts", "key === '__proto__' || key === 'constructor'"))
        .is("verified");
}

/// A workspace that parses its options with a flawed release of minimist, and a second one that tests it.
fn upgrades_with(lock: &str, manager: &[&str]) {
    let case = Case::empty("CWE-1321").base(|project| {
        let options = json!({ "name": "options", "version": "1.0.0", "dependencies": { "minimist": "1.2.5" } });
        let range = if lock.contains("pnpm") { "workspace:*" } else { "1.0.0" };
        let tool = json!({ "name": "tool", "version": "1.0.0", "dependencies": { "options": range }, "scripts": { "test": "node --test" } });
        project.write("package.json", r#"{ "private": true, "workspaces": ["packages/*"] }"#);
        project.write(".gitignore", "node_modules\n");
        project.write("packages/options/package.json", format!("{options:#}\n"));
        project.write("packages/options/index.js", "exports.read = (words) => require('minimist')(words);\n");
        project.write("packages/tool/package.json", format!("{tool:#}\n"));
        let test = "test('reads', () => require('assert').equal(require('options').read(['--a=b']).a, 'b'));";
        project.write("packages/tool/test/read.js", format!("{NODE_TEST}{test}"));
        if lock.contains("pnpm") {
            project.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n");
        }
        let installed = Command::new("npx").arg("--yes").args(manager).arg("--ignore-scripts").current_dir(&project.0).output().unwrap();
        assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));
    });
    let attack = "test('stays inside', () => {\n  require('options').read(['--_.constructor.constructor.prototype.a=1']);\n  \
        const { a } = Function.prototype;\n  delete Function.prototype.a;\n  require('assert').equal(a, undefined);\n});\n";
    case.folder.write("flaw.js", format!("{NODE_TEST}{attack}"));
    let range = json!({ "type": "SEMVER", "events": [{ "introduced": "0" }, { "fixed": "1.2.6" }] });
    let affected = json!([{ "package": { "ecosystem": "npm", "name": "minimist" }, "ranges": [range] }]);
    case.folder.write(
        "advisory.json",
        json!({ "id": "EXAMPLE-1", "modified": "2024-01-01T00:00:00Z", "affected": affected }).to_string(),
    );
    let words = [
        "fix",
        "advisory.json",
        "--json",
        "--offline",
        "--output",
        "fix.patch",
        "--test",
        "flaw.js:packages/tool/test/flaw.js",
    ];
    Outcome::of(&mut case.job(&words)).has("build", "passed", "the patch has 1.2.6").has(
        "reproducer",
        "passed",
        "stays inside",
    );
    assert!(case.folder.read("fix.patch").contains(lock));
}

#[test]
#[ignore = "downloads; see scripts/node-projects"]
fn npm_workspaces_are_upgraded() {
    upgrades_with("package-lock.json", &["npm@10", "install"]);
}

#[test]
#[ignore = "downloads; see scripts/node-projects"]
fn pnpm_workspaces_are_upgraded() {
    upgrades_with("pnpm-lock.yaml", &["pnpm@9", "install"]);
}

#[test]
#[ignore = "downloads; see scripts/node-projects"]
fn yarn_workspaces_are_upgraded() {
    upgrades_with("yarn.lock", &["yarn@1", "install", "--registry", &registry()]);
}

fn registry() -> String {
    let answer = Command::new("npm").args(["config", "get", "registry"]).output().unwrap();
    String::from_utf8(answer.stdout).unwrap().trim().to_owned()
}
