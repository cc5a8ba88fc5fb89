//! Forks must give the answers of new processes.

use serde_json::Value;

use crate::case::Case;
use crate::examples::*;
use crate::outcome::Outcome;

const LATE: &str = "in a fork after collection";
const EARLY: &str = "in a fork before the project was loaded";

/// Every gate's status, summary and claims about mutants.
fn answers(outcome: &Outcome) -> Vec<String> {
    let describe = |gate: &Value| {
        let claims = gate["claims"].as_array().filter(|_| gate["name"] == "mutation");
        let claims: Vec<&Value> = claims.into_iter().flatten().map(|claim| &claim["text"]).collect();
        format!("{} {} {} {claims:?}", gate["name"], gate["status"], gate["summary"])
    };
    outcome.json["gates"].as_array().unwrap().iter().map(describe).collect()
}

#[track_caller]
fn assert_agreement(case: &Case, used: &[&str]) {
    let forked = case.verify();
    forked.is("verified").has("mutation", "passed", "are noticed");
    let cold = case.verify_with(&["--cold"]);
    assert_eq!(answers(&forked), answers(&cold));
    for origin in [LATE, EARLY] {
        assert_eq!(forked.run_folder().contains_text(origin), used.contains(&origin), "{origin}");
        assert!(!cold.run_folder().contains_text(origin));
    }
}

const TEST: &str = r#"from pathlib import Path

import filebox


def test_a_hidden_file_is_not_listed(root):
    Path(root, "notes~").write_text("draft")
    assert "notes~" not in filebox.names(root)
    assert "hello.txt" in filebox.names(root)
"#;
const LISTING: &str = r#"if not name.startswith("."))"#;

/// Of a class that the catalog lacks, so that there are few inputs to start a process for.
fn listing() -> Case {
    Case::new("filebox", "CWE-530", "test_traversal.py").test(TEST)
}

#[test]
fn mutants_of_code_that_runs_on_import_get_the_answers_of_new_processes() {
    let case = listing().patch(|project| {
        let table = "BACKUPS = (\"~\",)\n";
        project.replace(STORE, "PREVIEW_LENGTH = 40\n", &format!("PREVIEW_LENGTH = 40\n{table}"));
        project.replace(STORE, LISTING, r#"if not name.startswith(".") and not name.endswith(BACKUPS))"#);
    });
    assert_agreement(&case, &[LATE, EARLY]);
}

fn hide_backups(project: &crate::folder::Folder) {
    project.replace(STORE, LISTING, r#"if not name.startswith(".") and not name.endswith("~"))"#);
}

#[test]
fn a_project_that_starts_a_thread_on_import_is_forked_only_before_that() {
    let case = listing().base(|project| {
        let pool = "import os\nfrom concurrent.futures import ThreadPoolExecutor\n\nWORKER = ThreadPoolExecutor(1)\nWORKER.submit(int).result()\n";
        project.replace(STORE, "import os\n", pool);
        project.replace(STORE, "os.listdir(root)", "WORKER.submit(os.listdir, root).result(5)");
    });
    assert_agreement(&case.patch(hide_backups), &[EARLY]);
}

const EXTENSION: &str = r#"#include <Python.h>
#include <pthread.h>
#include <unistd.h>

static volatile long calls, ticks;

static void *tick(void *unused) {
    for (;; ticks++) usleep(1000);
}

/* Fails if state has leaked from one trial to the next, or if the thread was lost. */
static PyObject *check(PyObject *module, PyObject *unused) {
    long before = ticks;
    for (int round = 0; HAS_THREAD && ticks == before && round < 2000; round++) usleep(1000);
    return PyBool_FromLong(calls++ < 500 && (!HAS_THREAD || ticks != before));
}

static PyMethodDef methods[] = {{"check", check, METH_NOARGS}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_state", NULL, -1, methods};

PyMODINIT_FUNC PyInit__state(void) {
    pthread_t thread;
    if (HAS_THREAD) pthread_create(&thread, NULL, tick, NULL);
    return PyModule_Create(&definition);
}
"#;

#[test]
fn a_c_extension_gets_the_answers_of_new_processes_with_and_without_a_thread_of_its_own() {
    for (has_thread, used) in [("0", LATE), ("1", EARLY)] {
        let case = listing().base(|project| {
            project.write("src/filebox/state.c", EXTENSION.replace("HAS_THREAD", has_thread));
            let setup = "from setuptools import Extension, setup\n\nsetup(ext_modules=[Extension('filebox._state', ['src/filebox/state.c'])])\n";
            project.write("setup.py", setup);
            project.replace(STORE, "import os\n", "import os\n\nfrom filebox import _state\n");
            project.replace(STORE, "    return sorted(", "    assert _state.check()\n    return sorted(");
        });
        assert_agreement(&case.patch(hide_backups), &[used]);
    }
}
