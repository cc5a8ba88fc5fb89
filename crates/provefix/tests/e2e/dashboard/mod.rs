//! The pages, in headless Chromium.

use std::process::Command;

use crate::case::Case;
use crate::outcome::Outcome;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/dashboard");

#[test]
fn a_browser_starts_a_run_sees_it_finish_and_opens_its_evidence() {
    let case = Case::example("cwe-89-orders", "flawed");
    let provefix = case.command(&[]);
    let mut browser = Command::new(crate::python::with_requirements("browser", HERE));
    browser.arg(format!("{HERE}/browse.py")).arg(provefix.get_program()).current_dir(&case.folder.0);
    browser.envs(provefix.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let outcome = Outcome::of(browser.env_remove("PROVEFIX_TOKEN"));
    assert_eq!(outcome.code, Some(0), "{outcome}");
}
