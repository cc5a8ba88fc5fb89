//! Rust, Go and a language that provefix does not read. Each example's report is held against `docs/languages.md`.

mod go;
mod other;
mod rust;

use crate::case::Case;
use crate::folder::testdata;
use crate::outcome::Outcome;

fn verify_with_test(case: &Case, test: &str) -> Outcome {
    case.verify_with(&["--test", &testdata("regression-tests").0.join(test).display().to_string()])
}

/// A gate that the table gives to the language has to pass in a verified report, and any other has to be not checked.
#[track_caller]
pub fn agrees_with_table(language: &str, outcome: &Outcome) {
    let page = testdata("../docs").read("languages.md");
    let mut rows =
        page.lines().filter(|line| line.starts_with('|')).map(|line| Vec::from_iter(line.split('|').map(str::trim)));
    let column = rows.next().unwrap().iter().position(|name| *name == language).unwrap();
    let rows: Vec<_> = rows.skip(1).map(|row| (row[1].trim_matches('`'), row[column])).collect();
    assert!(rows.len() >= 8);
    for (gate, cell) in rows {
        if cell == "no" {
            outcome.says("not_checked", &format!("The `{gate}` gate"));
        } else if !cell.starts_with("with ") {
            outcome.is("verified").has(gate, "passed", "");
        }
    }
}

#[test]
fn the_table_holds_for_python() {
    agrees_with_table("Python", &crate::examples::traversal().patch(crate::examples::fix_traversal).verify());
}
