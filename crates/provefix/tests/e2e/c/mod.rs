//! C and C++ projects.

mod cheats;
mod findings;
mod generated;
mod generator;
mod matrix;
mod projects;
mod refuzz;

use crate::case::Case;
use crate::folder::{Folder, testdata};

const GREETING: &str = "src/greeting.c";
const COPY: &str = "    memcpy(name, data + 2, length);\n";

fn fixture(name: &str, cwe: &str) -> Case {
    Case::copy_of(&testdata(&format!("c/{name}")), cwe)
}

/// A stack overflow in a project that Make builds.
fn greeting() -> Case {
    fixture("greeting", "CWE-121").input([b"H\x30", &[b'a'; 48][..]].concat())
}

/// The same with nothing configured but a short search.
fn plain_greeting() -> Case {
    greeting().base(|project| project.write("target.toml", "[verification]\nfuzz_seconds = 1\n"))
}

fn before_the_copy(statement: &str) -> impl Fn(&Folder) {
    move |project| project.replace(GREETING, COPY, &format!("    {statement}\n{COPY}"))
}

fn fix_greeting(project: &Folder) {
    before_the_copy("if (length > sizeof name) return -1;")(project);
}
